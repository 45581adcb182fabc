package identity_test

import (
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/trace/identity"
	"github.com/plangate/plangate/internal/trace/tracetest"
)

const surroundings = `
variable "open" {}
resource "aws_eks_cluster" "own" { name = "prod" }
resource "terraform_data" "api" { input = aws_eks_cluster.own.endpoint }
data "aws_eks_cluster" "referring" { name = aws_eks_cluster.own.name }
data "aws_eks_cluster" "named" { name = "prod" }
data "aws_eks_cluster" "hub" { name = "hub" }
data "aws_eks_cluster" "open" { name = var.open }
data "aws_eks_cluster_auth" "named" { name = "prod" }
data "aws_eks_cluster_auth" "hub" { name = "hub" }
data "google_container_cluster" "named" { name = "prod" }
data "terraform_remote_state" "other" { backend = "local" }
`

func link(t *testing.T, certainOnly bool, lines ...string) identity.Reach {
	t.Helper()
	main := surroundings + tracetest.Kubernetes(lines...)
	stages := tracetest.FromSource(t, tracetest.Source{Main: main, CertainOnly: certainOnly})
	return stages.Linker.Link(stages.Arguments(t))
}

func TestLink(t *testing.T) {
	tunnel := func(name string) string {
		return `"https://127.0.0.1:8443"` + "\n" + tracetest.Block("exec", `args = ["--cluster-name=`+name+`"]`)
	}
	for _, test := range []struct {
		name, host string
		// want is empty for a provider that reaches another cluster.
		want identity.Evidence
	}{
		{"reference", "aws_eks_cluster.own.endpoint", identity.ByReference},
		{"reference through terraform_data", "terraform_data.api.output", identity.ByReference},
		{"reference through a lookup", "data.aws_eks_cluster.referring.endpoint", identity.ByReference},
		{"lookup of the same name", "data.aws_eks_cluster.named.endpoint", identity.ByName},
		{"lookup of a hub", "data.aws_eks_cluster.hub.endpoint", ""},
		{"same name in another cloud", "data.google_container_cluster.named.endpoint", ""},
		{"another state", "data.terraform_remote_state.other.outputs.host", ""},
		{"tunnel to the cluster", tunnel("prod"), identity.ByName},
		{"tunnel to a hub", tunnel("hub"), ""},
		{"lookup of an unknown name", "data.aws_eks_cluster.open.endpoint", identity.Presumed},
		{"unknown host", "var.open", identity.Presumed},
	} {
		t.Run(test.name, func(t *testing.T) {
			for _, certainOnly := range []bool{false, true} {
				var got, want []string
				for _, found := range link(t, certainOnly, "host = "+test.host).Links {
					got = append(got, found.Cluster+" "+string(found.Evidence))
				}
				leftOut := certainOnly && test.want == identity.Presumed
				if test.want != "" && !leftOut {
					want = []string{"aws_eks_cluster.own " + string(test.want)}
				}
				if !slices.Equal(got, want) {
					t.Errorf("certain only: %t: got %q, want %q", certainOnly, got, want)
				}
			}
		})
	}
}

func TestCrossing(t *testing.T) {
	const host = "host = aws_eks_cluster.own.endpoint"
	want := identity.Crossing{Host: "aws_eks_cluster.own", Credential: "data.aws_eks_cluster_auth.hub"}
	if got := link(t, false, host, "token = data.aws_eks_cluster_auth.hub.token").Crossed; got == nil || *got != want {
		t.Errorf("the hub's token: got %+v, want %+v", got, want)
	}
	if got := link(t, false, host, "token = data.aws_eks_cluster_auth.named.token").Crossed; got != nil {
		t.Errorf("the cluster's own token: got %+v, want no crossing", got)
	}
}
