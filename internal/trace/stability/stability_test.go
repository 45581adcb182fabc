package stability_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/trace/stability"
	"github.com/plangate/plangate/internal/trace/tracetest"
)

func assess(t *testing.T, stages tracetest.Stages) stability.Risks {
	t.Helper()
	config := stages.Arguments(t)
	return stability.Assess(catalog.Builtin(), config, stages.Linker.Link(config).Links)
}

func TestShortLived(t *testing.T) {
	const surroundings = `
data "aws_eks_cluster_auth" "a" { name = "prod" }
ephemeral "aws_eks_cluster_auth" "a" { name = "prod" }
data "google_client_config" "a" {}
resource "terraform_data" "a" { input = data.aws_eks_cluster_auth.a.token }
`
	for token, want := range map[string][]string{
		"data.aws_eks_cluster_auth.a.token":        {"data.aws_eks_cluster_auth.a"},
		"terraform_data.a.output":                  {"data.aws_eks_cluster_auth.a"},
		"ephemeral.aws_eks_cluster_auth.a.token":   nil,
		"data.google_client_config.a.access_token": {"data.google_client_config.a"},
		"data.google_client_config.a.project":      nil,
	} {
		stages := tracetest.FromSource(t, tracetest.Source{Main: surroundings + tracetest.Kubernetes("token = "+token)})
		if got := assess(t, stages).ShortLived; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", token, got, want)
		}
	}
}

func TestDeferred(t *testing.T) {
	const surroundings = `
resource "aws_eks_cluster" "a" { name = "prod" }
data "aws_region" "a" {}
locals {
  written  = aws_eks_cluster.a.name
  computed = aws_eks_cluster.a.id
}
`
	provider := tracetest.Kubernetes("host = data.aws_eks_cluster.a.endpoint")
	cluster := []string{"aws_eks_cluster.a"}
	for body, want := range map[string][]string{
		`name = "prod"`:                    nil,
		"name = aws_eks_cluster.a.name":    cluster,
		"name = local.written":             nil,
		"name = local.computed":            cluster,
		"depends_on = [aws_eks_cluster.a]": cluster,
		"depends_on = [data.aws_region.a]": nil,
	} {
		main := surroundings + provider + tracetest.Block(`data "aws_eks_cluster" "a"`, body)
		var got []string
		for _, deferral := range assess(t, tracetest.FromSource(t, tracetest.Source{Main: main})).Deferred {
			got = append(got, deferral.WaitsFor)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: waits for %q, want %q", body, got, want)
		}
	}
}

func TestUnknown(t *testing.T) {
	const plan = `{"format_version": "1.2", "terraform_version": "1.9.0", "planned_values": {},
"resource_changes": [
  {"address": "aws_eks_cluster.a", "mode": "managed", "type": "aws_eks_cluster", "name": "a", "change": %s},
  {"address": "kubernetes_namespace.a", "mode": "managed", "type": "kubernetes_namespace", "name": "a",
   "change": {"actions": ["no-op"]}}],
"configuration": {
  "provider_config": {"kubernetes": {"name": "kubernetes",
    "expressions": {"host": {"references": ["aws_eks_cluster.a.endpoint", "aws_eks_cluster.a"]}}}},
  "root_module": {"resources": [
    {"address": "aws_eks_cluster.a", "mode": "managed", "type": "aws_eks_cluster", "name": "a",
     "provider_config_key": "aws"},
    {"address": "kubernetes_namespace.a", "mode": "managed", "type": "kubernetes_namespace", "name": "a",
     "provider_config_key": "kubernetes"}]}}}`

	for _, test := range []struct {
		name, change string
		want         []stability.Unknown
	}{
		{
			"replacement", `{"actions": ["delete", "create"], "after": {}, "after_unknown": {"endpoint": true}}`,
			[]stability.Unknown{{Source: "aws_eks_cluster.a", Causes: []string{"aws_eks_cluster.a"}}},
		},
		{
			"update of another attribute",
			`{"actions": ["update"], "after": {"endpoint": "https://a"}, "after_unknown": {"status": true}}`, nil,
		},
	} {
		got := assess(t, tracetest.FromPlan(t, fmt.Sprintf(plan, test.change))).Unknown
		if !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %+v, want %+v", test.name, got, test.want)
		}
	}
}
