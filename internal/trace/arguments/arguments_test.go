package arguments_test

import (
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/trace/arguments"
	"github.com/plangate/plangate/internal/trace/tracetest"
)

var (
	block      = tracetest.Block
	kubernetes = tracetest.Kubernetes
)

func read(t *testing.T, main string) arguments.Config {
	t.Helper()
	main += block(`variable "open"`) + block(`variable "blank"`, `default = ""`)
	return tracetest.FromSource(t, tracetest.Source{Main: main}).Arguments(t)
}

func TestRoles(t *testing.T) {
	helm := func(line string) string { return block(`provider "helm"`, line) + block(`resource "helm_release" "a"`) }
	dynamicExec := func(each string) string {
		return kubernetes(block(`dynamic "exec"`, "for_each = "+each, block("content", `command = "aws"`)))
	}
	for _, test := range []struct {
		name, main string
		role       catalog.RoleName
		want       arguments.State
	}{
		{"constant", kubernetes(`host = "https://a"`), catalog.Endpoint, arguments.Set},
		{"another role", kubernetes(`token = "a"`), catalog.Endpoint, arguments.Unset},
		{"null", kubernetes(`host = null`), catalog.Endpoint, arguments.Unset},
		{"empty default", kubernetes(`host = var.blank`), catalog.Endpoint, arguments.Unset},
		{"unknown is not unset", kubernetes(`host = var.open`), catalog.Endpoint, arguments.Set},
		{"null branch", kubernetes(`token = var.blank == "" ? null : "a"`), catalog.Token, arguments.Unset},
		{"open choice", kubernetes(`token = var.open ? null : "a"`), catalog.Token, arguments.Set},
		{"list of paths", kubernetes(`config_paths = ["a"]`), catalog.Kubeconfig, arguments.Set},
		{"no paths", kubernetes(`config_paths = []`), catalog.Kubeconfig, arguments.Unset},
		{"null device", kubernetes(`config_path = "/dev/null"`), catalog.Kubeconfig, arguments.Off},
		{"dynamic block", dynamicExec("[1]"), catalog.Exec, arguments.Set},
		{"dynamic block over nothing", dynamicExec("[]"), catalog.Exec, arguments.Unset},
		{"dynamic block over an unknown", dynamicExec("var.open"), catalog.Exec, arguments.Set},
		{"helm 2 block", helm(`kubernetes { host = "https://a" }`), catalog.Endpoint, arguments.Set},
		{"helm 3 object", helm(`kubernetes = { host = "https://a" }`), catalog.Endpoint, arguments.Set},
		{"helm 3 object without the key", helm(`kubernetes = { token = "a" }`), catalog.Endpoint, arguments.Unset},
		{"helm 3 unknown object", helm(`kubernetes = var.open`), catalog.Endpoint, arguments.Hidden},
		{"switch on", helm(`kubernetes { in_cluster = true }`), catalog.InCluster, arguments.Set},
		{"switch off", helm(`kubernetes { in_cluster = false }`), catalog.InCluster, arguments.Off},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := read(t, test.main).Roles[test.role].State; got != test.want {
				t.Errorf("%s is %s, want %s", test.role, got, test.want)
			}
		})
	}
}

func TestExecNames(t *testing.T) {
	for args, want := range map[string][]string{
		`["eks", "get-token", "--cluster-name", "prod"]`:  {"prod"},
		`["eks", "get-token", "--cluster-name=prod"]`:     {"prod"},
		`["-c", "aws eks get-token --cluster-name prod"]`: {"prod"},
		`["--profile", "prod"]`:                           nil,
		`["--cluster-name", var.open, "--output=json"]`:   nil,
	} {
		if got := read(t, kubernetes(block("exec", "args = "+args))).Exec.Names; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestReadByHand(t *testing.T) {
	for line, want := range map[string][]string{
		`host = yamldecode(file("~/.kube/config")).clusters[0].cluster.server`: {"host"},
		`host = yamldecode(file("/etc/settings.yaml")).host`:                   nil,
		`cluster_ca_certificate = file("~/.kube/ca.pem")`:                      nil,
	} {
		if got := read(t, kubernetes(line)).ReadByHand; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
