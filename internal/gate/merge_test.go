package gate_test

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/runtask/fakehcp"
)

const (
	plannedSource = `
variable "host" {}
provider "kubernetes" {
  host        = data.aws_eks_cluster.main.endpoint
  token       = ephemeral.vault_token.a.token
  config_path = "/k"
  exec { command = "aws" }
  experiments {}
}
resource "aws_eks_cluster" "main" {}
data "aws_eks_cluster" "main" { name = aws_eks_cluster.main.name }
data "terraform_remote_state" "hub" {}
resource "kubernetes_namespace" "a" {}
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "kubectl apply" }
}
output "host" { value = var.host }
module "m" {
  source = "./m"
  name   = "a"
}
`
	planOfSource = `{"format_version": "1.2", "resource_changes": [
  {"address": "aws_eks_cluster.main", "change": {"actions": ["create"]}},
  {"address": "data.aws_eks_cluster.main", "change": {"actions": ["read"], "after_unknown": {"name": true, "endpoint": true}}},
  {"address": "kubernetes_namespace.a", "change": {"actions": ["create"]}},
  {"address": "terraform_data.a", "change": {"actions": ["create"]}}
], "configuration": {
  "provider_config": {"kubernetes": {"expressions": {
    "host": {"references": ["data.aws_eks_cluster.main.endpoint", "data.aws_eks_cluster.main"]},
    "token": {"references": ["ephemeral.vault_token.a"]},
    "config_path": {"constant_value": "/k"}, "exec": [{"command": {"constant_value": "aws"}}], "experiments": {}
  }}},
  "root_module": {
    "resources": [
      {"address": "aws_eks_cluster.main"}, {"address": "data.terraform_remote_state.hub"},
      {"address": "data.aws_eks_cluster.main", "expressions": {"name": {"references": ["aws_eks_cluster.main.name"]}}},
      {"address": "kubernetes_namespace.a"},
      {"address": "terraform_data.a", "provisioners": [{"type": "local-exec", "expressions": {"command": {"constant_value": "kubectl apply"}}}]}
    ],
    "outputs": {"host": {"expression": {"references": ["var.host"]}}},
    "module_calls": {"m": {"source": "./m", "expressions": {"name": {"constant_value": "a"}}, "module": {}}}
  }
}}`
)

func checkWithSource(t *testing.T, plan, main string) finding.Result {
	t.Helper()
	archive, err := fakehcp.Pack(fstest.MapFS{"main.tf": {Data: []byte(main)}, "m/main.tf": {Data: []byte(`variable "name" {}`)}})
	if err != nil {
		t.Fatal(err)
	}
	g := gate.Gate{Settings: &settings.Settings{}}
	results, err := g.Check(t.Context(), gate.Subject{Plan: strings.NewReader(plan), Source: g.Archive(func() (io.Reader, error) { return bytes.NewReader(archive), nil }, "")})
	if err != nil {
		t.Fatal(err)
	}
	return results[0]
}

func TestSourceThatChangedAfterThePlanUndoesNoFinding(t *testing.T) {
	const differs = "does not match the plan: the root module"
	for _, c := range []struct{ what, from, to, notice string }{
		{"nothing", "", "", ""},
		{"a constant", `"/k"`, `""`, differs},
		{"a constant made a variable", `"/k"`, `true ? "/k" : var.host`, differs},
		{"an argument removed", `config_path = "/k"`, "", differs},
		{"an argument added", "experiments {}", "experiments {}\nload_config_file = false", differs},
		{"a block added", "experiments {}", "experiments {}\nproxy {}", differs},
		{"a nested argument", `"aws"`, `"gcloud"`, differs},
		{"another data source", "data.aws_eks_cluster.main.", "data.aws_eks_cluster.other.", differs},
		{"another ephemeral resource", "vault_token.a", "vault_token.b", differs},
		{"a provider added", "output", `provider "helm" { debug = true }` + "\noutput", differs},
		{"a resource added", "output", `resource "a_b" "c" {}` + "\noutput", differs},
		{"a resource removed", `resource "kubernetes_namespace" "a" {}`, "", differs},
		{"an output removed", `output "host"`, `output "other"`, differs},
		{"an output changed", "value = var.host", `value = "x"`, differs},
		{"a module's input", `name   = "a"`, `name = "b"`, differs},
		{"a module gone", `"./m"`, `"acme/m/aws"`, "is not there: `module.m`"},
		// The plan reshapes these, so its version is kept in silence.
		{"a lookup's name", "aws_eks_cluster.main.name", "data.terraform_remote_state.hub.outputs.name", ""},
		{"a command", "kubectl apply", "true", ""},
	} {
		result := checkWithSource(t, planOfSource, strings.Replace(plannedSource, c.from, c.to, 1))
		var found []finding.Rule
		for _, f := range result.Findings {
			found = append(found, f.Rule)
		}
		for _, rule := range []finding.Rule{"kubeconfig-provider", "same-state-cluster", "ambient-kubectl"} {
			if !slices.Contains(found, rule) {
				t.Errorf("%s: %s is not among %v", c.what, rule, found)
			}
		}
		if notices := strings.Join(result.Notices, " "); !strings.Contains(notices, c.notice) || c.notice == "" && notices != "" {
			t.Errorf("%s: the notices are %q", c.what, notices)
		}
	}
}

func TestAPlanWithoutItsConfigurationTakesNoneFromSource(t *testing.T) {
	stripped, _, _ := strings.Cut(planOfSource, `, "configuration"`)
	result := checkWithSource(t, stripped+"}", plannedSource)
	if len(result.Notices) != 1 || !strings.Contains(result.Notices[0], "does not match") {
		t.Error(result.Notices)
	}
}
