package inherit_test

import (
	"testing"

	"github.com/plangate/plangate/internal/trace/tracetest"
)

var block = tracetest.Block

func TestUses(t *testing.T) {
	byDefault := block(`provider "kubernetes"`, `host = "https://default"`)
	edge := block(`provider "kubernetes"`, `alias = "edge"`, `host = "https://edge"`)
	proxy := block(`provider "kubernetes"`)
	call := block(`module "m"`, `source = "./child"`)
	passEdge := block(`module "m"`, `source = "./child"`, `providers = { kubernetes = kubernetes.edge }`)
	workload := block(`resource "kubernetes_namespace" "app"`)
	choosing := func(name string) string { return block(`resource "kubernetes_namespace" "app"`, "provider = "+name) }
	requires := func(entry string) string { return block("terraform", block("required_providers", entry)) }
	official := requires(`kubernetes = { source = "hashicorp/kubernetes" }`)
	fork := requires(`kubernetes = { source = "acme/kubernetes" }`)
	renamed := requires(`kube = { source = "hashicorp/kubernetes" }`)

	for _, test := range []struct {
		name, main, child, want string
		empty                   bool
	}{
		{"default beside an alias", byDefault + edge + workload, "", "provider.kubernetes", false},
		{"chosen alias", byDefault + edge + choosing("kubernetes.edge"), "", "provider.kubernetes.edge", false},
		{"no block implies an empty one", workload, "", "provider.kubernetes", true},
		{"default is inherited", byDefault + edge + call, workload, "provider.kubernetes", false},
		{"alias is not inherited", edge + call, workload, "provider.kubernetes", true},
		{"passed alias", byDefault + edge + passEdge, workload, "provider.kubernetes.edge", false},
		{"child's own block", byDefault + call, byDefault + workload, "module.m.provider.kubernetes", false},
		{"filled proxy block", byDefault + edge + passEdge, proxy + workload, "provider.kubernetes.edge", false},
		{"unfilled proxy block", byDefault + call, proxy + workload, "module.m.provider.kubernetes", true},
		{"same source inherits", official + byDefault + call, official + workload, "provider.kubernetes", false},
		{"fork does not inherit", official + byDefault + call, fork + workload, "provider.acme/kubernetes", true},
		{"another local name inherits", byDefault + call, renamed + choosing("kube"), "provider.kubernetes", false},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := tracetest.FromSource(t, tracetest.Source{Main: test.main, Child: test.child}).Config(t)
			if got.Address() != test.want || got.IsEmpty() != test.empty {
				t.Errorf("got %s (empty: %t), want %s (empty: %t)", got.Address(), got.IsEmpty(), test.want, test.empty)
			}
		})
	}
}
