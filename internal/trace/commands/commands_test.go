package commands_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/trace/commands"
	"github.com/plangate/plangate/internal/trace/tracetest"
)

var (
	block     = tracetest.Block
	kubectl   = []commands.Use{{Tool: "kubectl"}}
	helm      = []commands.Use{{Tool: "helm"}}
	fileWrite = []commands.Use{{Tool: "a write to ~/.kube/config", Rewrites: true}}
)

func uses(t *testing.T, main string) []commands.Use {
	t.Helper()
	held := tracetest.FromSource(t, tracetest.Source{Main: main}).Inventory
	var all []commands.Use
	for _, command := range commands.Find(held, catalog.Builtin()) {
		all = append(all, command.Use)
	}
	return all
}

func provisioner(kind string, lines ...string) string {
	return block(`resource "terraform_data" "a"`, block(fmt.Sprintf("provisioner %q", kind), lines...))
}

func TestScripts(t *testing.T) {
	rewrites := func(tool string) []commands.Use { return []commands.Use{{Tool: tool, Rewrites: true}} }
	update := rewrites("aws eks update-kubeconfig")
	for _, test := range []struct {
		script string
		want   []commands.Use
	}{
		{"kubectl apply -f a.yaml", kubectl},
		{"kubectl kustomize .", nil},
		{"aws eks update-kubeconfig --name a --kubeconfig ~/.kube/config", update},
		{"aws eks update-kubeconfig --name a --kubeconfig=own.yaml", nil},
		{"oci ce cluster create-kubeconfig --file $HOME/.kube/config", rewrites("oci ce cluster create-kubeconfig")},
		{"civo kubernetes config shop --save", rewrites("civo config --save")},
		{"civo kubernetes config shop", nil},
		{"gcloud container clusters create shop", rewrites("gcloud container clusters create")},
		{"talosctl --nodes a kubeconfig --force", rewrites("talosctl kubeconfig")},
		{"talosctl kubeconfig --nodes a --force own.yaml", nil},
		{"upctl kubernetes config a --write own.yaml", nil},
		{"upctl kubernetes config a --write ~/.kube/config", rewrites("upctl config --write")},
		{"helm --namespace apps upgrade a ./a", helm},
		{"helm --namespace apps template a ./a", nil},
		{"aws --region eu-west-1 eks update-kubeconfig --name a", update},
		{"aws --region eu-west-1 eks describe-cluster --name a", nil},
		{`"/usr/bin/kubectl" get pods`, kubectl},
		{`bash -c 'kubectl get pods'`, kubectl},
		{`echo "done; kubectl get pods"`, nil},
		{`echo "$(kubectl get pods)"`, kubectl},
		{`echo '$(kubectl get pods)'`, nil},
		{"cat a.yaml | kubectl apply -f -", kubectl},
		{"cat a.log | grep kubectl", nil},
		{"true # kubectl get pods", nil},
		{"# first\nkubectl get pods", kubectl},
		{"kubectl --kubeconfig own get pods", nil},
		{"kubectl get pods --kubeconfig=own", nil},
		{"kubectl exec a -- tool --kubeconfig own", kubectl},
		{"KUBECONFIG=own kubectl get pods; helm list", helm},
		{"export KUBECONFIG=own; kubectl get pods; helm list", nil},
		{"KUBECONFIG=~/.kube/config kubectl get pods", kubectl},
		{"cat own > ~/.kube/config", fileWrite},
		{"cp own ~/.kube/config", fileWrite},
		{"cp ~/.kube/config own", nil},
	} {
		got := uses(t, provisioner("local-exec", fmt.Sprintf("command = %q", test.script)))
		if !slices.Equal(got, test.want) {
			t.Errorf("%q: got %+v, want %+v", test.script, got, test.want)
		}
	}
}

func TestBlocks(t *testing.T) {
	const command = `command = "kubectl get pods"`
	for _, test := range []struct {
		name, main string
		want       []commands.Use
	}{
		{"own kubeconfig", provisioner("local-exec", command, `environment = { KUBECONFIG = "own" }`), nil},
		{"another variable", provisioner("local-exec", command, `environment = { REGION = "a" }`), kubectl},
		{"another machine", provisioner("remote-exec", `inline = ["kubectl get pods"]`), nil},
		{"default file", block(`resource "local_file" "a"`, `filename = pathexpand("~/.kube/config")`), fileWrite},
		{"another file", block(`resource "local_file" "a"`, `filename = pathexpand("~/.kube/prod")`), nil},
	} {
		if got := uses(t, test.main); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %+v, want %+v", test.name, got, test.want)
		}
	}
}
