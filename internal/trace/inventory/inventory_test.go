package inventory_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/trace/inventory"
	"github.com/plangate/plangate/internal/trace/tracetest"
)

var block = tracetest.Block

func list(held *inventory.Inventory) []string {
	var all []string
	for _, workload := range held.Workloads {
		all = append(all, "workload "+workload.Address)
	}
	for _, cluster := range held.Clusters {
		all = append(all, cluster.Platform.Name+" "+cluster.Address)
	}
	for _, module := range held.Unread {
		all = append(all, "unread "+string(module.Path))
	}
	return all
}

func TestTake(t *testing.T) {
	const release = `resource "helm_release" "a"`
	const template = `data "helm_template" "a"`
	azure := func(kind string) string {
		return block(`resource "azapi_resource" "a"`, fmt.Sprintf("type = %q", kind))
	}
	call := func(count string) string { return block(`module "m"`, `source = "./child"`, "count = "+count) }

	for _, test := range []struct {
		name, main string
		want       []string
	}{
		{"cluster", block(`resource "aws_eks_cluster" "a"`), []string{"eks aws_eks_cluster.a"}},
		{"lookup", block(`data "aws_eks_cluster" "a"`), nil},
		{"node group", block(`resource "aws_eks_node_group" "a"`), nil},
		{"cluster with count 0", block(`resource "aws_eks_cluster" "a"`, "count = 0"), nil},
		{
			"generic cluster", azure("Microsoft.ContainerService/managedClusters@2024-01-01"),
			[]string{"aks azapi_resource.a"},
		},
		{"generic network", azure("Microsoft.Network/virtualNetworks@2024-01-01"), nil},
		{"instances are one workload", block(release, "count = 2"), []string{"workload helm_release.a"}},
		{"count 0", block(release, "count = 0"), nil},
		{"empty for_each", block(release, "for_each = {}"), nil},
		{"data source", block(`data "kubernetes_secret" "a"`), []string{"workload data.kubernetes_secret.a"}},
		{"offline type", block(template), nil},
		{"offline type that validates", block(template, "validate = true"), []string{"workload data.helm_template.a"}},
		{"offline type that does not validate", block(template, "validate = false"), nil},
		{"module", call("1"), []string{"workload module.m.helm_release.a"}},
		{"module with count 0", call("0"), nil},
		{"remote module", block(`module "m"`, `source = "acme/apps/aws"`), []string{"unread module.m"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			stages := tracetest.FromSource(t, tracetest.Source{Main: test.main, Child: block(release)})
			if got := list(stages.Inventory); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestUnknownCountIsPossibleButNotCertain(t *testing.T) {
	main := block(`variable "copies"`) + block(`resource "helm_release" "a"`, "count = var.copies")
	if got := tracetest.FromSource(t, tracetest.Source{Main: main}).Workload(t).UndecidedBy; got != "var.copies" {
		t.Errorf("undecided by %q, want var.copies", got)
	}
	certain := tracetest.FromSource(t, tracetest.Source{Main: main, CertainOnly: true})
	if got := list(certain.Inventory); len(got) > 0 {
		t.Errorf("got %q, want nothing certain", got)
	}
}

func TestFate(t *testing.T) {
	const plan = `{"format_version": "1.2", "terraform_version": "1.9.0", "planned_values": {}, "resource_changes": [{
		"address": "helm_release.a", "mode": "managed", "type": "helm_release", "name": "a",
		"provider_name": "registry.terraform.io/hashicorp/helm", "action_reason": %q, "change": {"actions": [%q]}}]}`

	for _, test := range []struct {
		name, action, reason string
		want                 inventory.Outcome
	}{
		{"created", "create", "", inventory.Outcome{Remains: true, Added: true}},
		{"updated", "update", "", inventory.Outcome{Remains: true, Exists: true, Stays: true, Held: true}},
		{"destroyed", "delete", "", inventory.Outcome{Exists: true, Deleted: true, Held: true}},
		{
			"block removed", "delete", "delete_because_no_resource_config",
			inventory.Outcome{Exists: true, Deleted: true, Held: true, Dropped: true},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := tracetest.FromPlan(t, fmt.Sprintf(plan, test.reason, test.action)).Workload(t).Outcome
			if got != test.want {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}
