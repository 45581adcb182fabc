package access_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/trace/access"
	"github.com/plangate/plangate/internal/trace/tracetest"
)

var block = tracetest.Block

const surroundings = `
data "aws_caller_identity" "runner" {}
resource "aws_security_group" "api" {}
resource "aws_security_group" "other" {}
resource "aws_eks_cluster" "a" {
  name = "prod"
  vpc_config {
    endpoint_public_access = %t
    security_group_ids     = [aws_security_group.api.id]
  }
}
`

func rule(direction, group string, port int) string {
	return block(`resource "aws_security_group_rule" "a"`,
		fmt.Sprintf("type = %q", direction),
		fmt.Sprintf("security_group_id = aws_security_group.%s.id", group),
		fmt.Sprintf("from_port = %d", port),
		fmt.Sprintf("to_port = %d", port))
}

func grant(cluster, principal string) string {
	return block(`resource "aws_eks_access_entry" "a"`, "cluster_name = "+cluster, "principal_arn = "+principal)
}

func TestUnordered(t *testing.T) {
	const runner = "data.aws_caller_identity.runner.arn"
	const afterRule = "depends_on = [aws_security_group_rule.a]"
	https := rule("ingress", "api", 443)
	gated := https + block(`resource "terraform_data" "gate"`, afterRule)
	theRule := []string{"aws_security_group_rule.a"}
	theGrant := []string{"aws_eks_access_entry.a"}

	for _, test := range []struct {
		name, rules, workload, provider string
		public                          bool
		want                            []string
	}{
		{name: "rule of a private cluster", rules: https, want: theRule},
		{name: "rule of a public cluster", rules: https, public: true},
		{name: "lower port", rules: rule("ingress", "api", 22)},
		{name: "higher port", rules: rule("ingress", "api", 8443)},
		{name: "egress", rules: rule("egress", "api", 443)},
		{name: "another group", rules: rule("ingress", "other", 443)},
		{name: "workload waits for the rule", rules: https, workload: afterRule},
		{name: "workload waits indirectly", rules: gated, workload: "depends_on = [terraform_data.gate]"},
		{name: "workload waits for less", rules: https, workload: "depends_on = [aws_eks_cluster.a]", want: theRule},
		{name: "provider waits for the rule", rules: gated, provider: "host = terraform_data.gate.output"},
		{name: "runner's grant", rules: grant("aws_eks_cluster.a.name", runner), public: true, want: theGrant},
		{name: "grant by name", rules: grant(`"prod"`, runner), want: theGrant},
		{name: "grant on another cluster", rules: grant(`"hub"`, runner)},
		{name: "another role's grant", rules: grant(`"prod"`, `"arn:aws:iam::111111111111:role/dev"`)},
	} {
		t.Run(test.name, func(t *testing.T) {
			main := fmt.Sprintf(surroundings, test.public) + test.rules +
				block(`provider "kubernetes"`, test.provider) +
				block(`resource "kubernetes_namespace" "app"`, test.workload)
			stages := tracetest.FromSource(t, tracetest.Source{Main: main})
			references := stages.Root.Nodes(stages.Config(t).Block.Body)
			order := access.NewOrder(stages.Inventory, stages.Linker, catalog.Builtin())

			var got []string
			for _, found := range order.Unordered(stages.Workload(t).Object, stages.Inventory.Clusters[0], references) {
				got = append(got, found.Address)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
