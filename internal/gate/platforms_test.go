package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/plangate/plangate/internal/catalog"
)

// block is a type of resource or data source, and the argument by which it names a cluster.
type block struct{ kind, nameArgument string }

type platform struct {
	clusters []block
	// byName are the lookups that take a cluster's name, and byID those that take only its ID.
	byName, byID []block
	bySecrets    []string
}

// platforms repeats the catalogue on purpose: a table derived from it would shrink with it, and still pass.
var platforms = map[string]platform{
	"eks": {
		clusters: []block{{"aws_eks_cluster", "name"}, {"awscc_eks_cluster", "name"}},
		byName: []block{
			{"data.aws_eks_cluster", "name"},
			{"data.aws_eks_cluster_auth", "name"},
			{"data.awscc_eks_cluster", "id"},
		},
	},
	"gke": {
		clusters: []block{{"google_container_cluster", "name"}},
		byName:   []block{{"data.google_container_cluster", "name"}},
	},
	"gke-attached": {
		clusters: []block{
			{"google_container_aws_cluster", "name"},
			{"google_container_azure_cluster", "name"},
			{"google_edgecontainer_cluster", "name"},
			{"google_gkeonprem_bare_metal_admin_cluster", "name"},
			{"google_gkeonprem_bare_metal_cluster", "name"},
			{"google_gkeonprem_vmware_admin_cluster", "name"},
			{"google_gkeonprem_vmware_cluster", "name"},
		},
	},
	"aks": {
		clusters: []block{
			{"azurerm_kubernetes_cluster", "name"},
			{"azurerm_kubernetes_automatic_cluster", "name"},
			{"azapi_resource", "name"},
		},
		byName: []block{
			{"data.azurerm_kubernetes_cluster", "name"},
			{"data.azurerm_kubernetes_automatic_cluster", "name"},
		},
		byID: []block{{"azapi_resource_action", "resource_id"}, {"data.azapi_resource_action", "resource_id"}},
	},
	"aro": {
		clusters: []block{{"azurerm_redhat_openshift_cluster", "name"}},
	},
	"digitalocean": {
		clusters: []block{{"digitalocean_kubernetes_cluster", "name"}},
		byName:   []block{{"data.digitalocean_kubernetes_cluster", "name"}},
	},
	"linode": {
		clusters: []block{{"linode_lke_cluster", "label"}},
		byID:     []block{{"data.linode_lke_cluster", "id"}},
	},
	"oke": {
		clusters: []block{{"oci_containerengine_cluster", "name"}},
		byName:   []block{{"data.oci_containerengine_clusters", "name"}},
		byID:     []block{{"data.oci_containerengine_cluster_kube_config", "cluster_id"}},
	},
	"alibaba": {
		clusters: []block{
			{"alicloud_cs_managed_kubernetes", "name"},
			{"alicloud_cs_edge_kubernetes", "name"},
			{"alicloud_cs_kubernetes", "name"},
			{"alicloud_cs_serverless_kubernetes", "name"},
		},
		byID: []block{{"data.alicloud_cs_cluster_credential", "cluster_id"}},
	},
	"ibm": {
		clusters: []block{
			{"ibm_container_cluster", "name"},
			{"ibm_container_vpc_cluster", "name"},
			{"ibm_satellite_cluster", "name"},
		},
		byName: []block{
			{"data.ibm_container_cluster", "name"},
			{"data.ibm_container_cluster_config", "cluster_name_id"},
			{"data.ibm_container_vpc_cluster", "name"},
			{"data.ibm_satellite_cluster", "name"},
		},
	},
	"scaleway": {
		clusters: []block{{"scaleway_k8s_cluster", "name"}},
		byName:   []block{{"data.scaleway_k8s_cluster", "name"}},
	},
	"ovh": {
		clusters: []block{{"ovh_cloud_project_kube", "name"}},
		byID:     []block{{"data.ovh_cloud_project_kube", "kube_id"}},
	},
	"civo": {
		clusters: []block{{"civo_kubernetes_cluster", "name"}},
		byName:   []block{{"data.civo_kubernetes_cluster", "name"}},
	},
	"vultr": {
		clusters: []block{{"vultr_kubernetes", "label"}},
		byName:   []block{{"data.vultr_kubernetes", "filter.values"}},
	},
	"exoscale": {
		clusters: []block{{"exoscale_sks_cluster", "name"}},
		byName:   []block{{"data.exoscale_sks_cluster", "name"}},
		byID:     []block{{"exoscale_sks_kubeconfig", "cluster_id"}},
	},
	"tencent": {
		clusters: []block{{"tencentcloud_kubernetes_cluster", "cluster_name"}},
		byName:   []block{{"data.tencentcloud_kubernetes_clusters", "cluster_name"}},
		byID:     []block{{"tencentcloud_kubernetes_cluster_endpoint", "cluster_id"}},
	},
	"huawei": {
		clusters: []block{{"huaweicloud_cce_cluster", "name"}, {"huaweicloud_cce_autopilot_cluster", "name"}},
		byName:   []block{{"data.huaweicloud_cce_cluster", "name"}},
		byID: []block{
			{"data.huaweicloud_cce_autopilot_cluster_certificate", "cluster_id"},
			{"data.huaweicloud_cce_cluster_certificate", "cluster_id"},
		},
	},
	"yandex": {
		clusters: []block{{"yandex_kubernetes_cluster", "name"}},
		byName:   []block{{"data.yandex_kubernetes_cluster", "name"}},
	},
	"openstack": {
		clusters: []block{{"openstack_containerinfra_cluster_v1", "name"}},
		byName:   []block{{"data.openstack_containerinfra_cluster_v1", "name"}},
	},
	"upcloud": {
		clusters: []block{{"upcloud_kubernetes_cluster", "name"}},
		byID:     []block{{"data.upcloud_kubernetes_cluster", "id"}},
	},
	"ionos": {
		clusters: []block{{"ionoscloud_k8s_cluster", "name"}},
		byName:   []block{{"data.ionoscloud_k8s_cluster", "name"}},
	},
	"stackit": {
		clusters: []block{{"stackit_ske_cluster", "name"}},
		byName: []block{
			{"data.stackit_ske_cluster", "name"},
			{"data.stackit_ske_kubeconfig", "cluster_name"},
			{"stackit_ske_kubeconfig", "cluster_name"},
		},
	},
	"rancher": {
		clusters: []block{{"rancher2_cluster_v2", "name"}, {"rancher2_cluster", "name"}},
		byName:   []block{{"data.rancher2_cluster", "name"}, {"data.rancher2_cluster_v2", "name"}},
		byID:     []block{{"rancher2_cluster_sync", "cluster_id"}},
	},
	"rke": {
		clusters: []block{{"rke_cluster", "cluster_name"}},
	},
	// Talos has no names. Its lookups go by the secrets that they share with the cluster.
	"talos": {
		clusters:  []block{{kind: "talos_machine_bootstrap"}, {kind: "talos_cluster"}},
		bySecrets: []string{"data.talos_cluster_kubeconfig", "talos_cluster_kubeconfig"},
	},
	"rosa": {
		clusters: []block{
			{"rhcs_cluster_rosa_hcp", "name"},
			{"rhcs_cluster", "name"},
			{"rhcs_cluster_rosa_classic", "name"},
		},
		byID: []block{
			{"data.rhcs_cluster_rosa_classic", "id"},
			{"data.rhcs_cluster_rosa_hcp", "id"},
			{"rhcs_cluster_wait", "cluster"},
		},
	},
	"kops": {
		clusters: []block{{"kops_cluster", "name"}},
		byName:   []block{{"data.kops_kube_config", "cluster_name"}},
	},
	"kind": {
		clusters: []block{{"kind_cluster", "name"}},
	},
	"k3d": {
		clusters: []block{{"k3d_cluster", "name"}},
		byName:   []block{{"data.k3d_cluster", "name"}},
	},
	"minikube": {
		clusters: []block{{"minikube_cluster", "cluster_name"}},
	},
	"eksctl": {
		clusters: []block{{"eksctl_cluster", "name"}},
	},
}

// clusterArguments makes a cluster of each type that can also be something else.
var clusterArguments = map[string]string{
	"azapi_resource":   `type = "Microsoft.ContainerService/managedClusters@2024-09-01"`,
	"rancher2_cluster": `rke_config { kubernetes_version = "1" }`,
}

func TestPlatformTableCoversTheCatalogue(t *testing.T) {
	for _, entry := range catalog.Builtin().Platforms {
		row := platforms[entry.Name]
		tested := slices.Clone(row.bySecrets)
		for _, b := range slices.Concat(row.clusters, row.byName, row.byID) {
			tested = append(tested, b.kind)
		}
		if len(row.clusters) == 0 {
			t.Errorf("the table lacks the platform %s", entry.Name)
		}
		for _, kind := range slices.Concat(entry.Clusters, entry.Lookups) {
			if !slices.Contains(tested, kind) {
				t.Errorf("the table lacks %s of the platform %s", kind, entry.Name)
			}
		}
	}
}

func TestPlatformsTellTheirOwnClusterFromAHub(t *testing.T) {
	for name, p := range platforms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, cluster := range p.clusters {
				own := cluster.declare(`"orchard"`)
				expect(t, own, cluster.endpoint(), sameState("reference", cluster))
				// A reference makes a cluster of any resource, so only the presumption proves that the type is listed.
				expect(t, own, "var.endpoint", sameState("presumed", cluster))
				for _, lookup := range p.byName {
					expect(t, own+lookup.declare(`"orchard"`), lookup.endpoint(), sameState("name", lookup, cluster))
					expect(t, own+lookup.declare(`"hub"`), lookup.endpoint())
				}
				for _, lookup := range p.byID {
					asksOwn := lookup.declare(cluster.address() + ".id")
					expect(t, own+asksOwn, lookup.endpoint(), sameState("reference", lookup, cluster))
					expect(t, own+lookup.declare(`"hub"`), lookup.endpoint())
				}
				for _, kind := range p.bySecrets {
					expectBySecrets(t, cluster.kind, kind)
				}
			}
		})
	}
}

func expectBySecrets(t *testing.T, clusterKind, lookupKind string) {
	t.Helper()
	cluster := block{clusterKind, "client_configuration"}
	lookup := block{lookupKind, "client_configuration"}
	secrets := block{kind: "talos_machine_secrets"}
	ownKeys := secrets.address() + ".client_configuration"
	own := secrets.declare("") + cluster.declare(ownKeys)
	expect(t, own+lookup.declare(ownKeys), lookup.endpoint(), sameState("reference", lookup, secrets, cluster))

	hub := block{kind: "data.terraform_remote_state"}
	expect(t, own+hub.declare("")+lookup.declare(hub.address()+".outputs.keys"), lookup.endpoint())
}

func (b block) address() string { return b.kind + ".main" }

func (b block) endpoint() string { return b.address() + ".endpoint" }

// declare writes the block with an expression for its cluster's name.
func (b block) declare(name string) string {
	mode := "resource"
	kind, isData := strings.CutPrefix(b.kind, "data.")
	if isData {
		mode = "data"
	}
	argument := ""
	switch outer, inner, isNested := strings.Cut(b.nameArgument, "."); {
	case isNested:
		argument = fmt.Sprintf("%s { %s = [%s] }", outer, inner, name)
	case outer != "":
		argument = outer + " = " + name
	}
	return fmt.Sprintf("%s %q \"main\" {\n%s\n%s\n}\n", mode, kind, argument, clusterArguments[b.kind])
}

// sameState is the finding for a chain that ends in the cluster, in the form of a shape's header.
func sameState(evidence string, chain ...block) string {
	steps := []string{"kubernetes_namespace_v1.apps", "provider kubernetes"}
	for _, b := range chain {
		steps = append(steps, b.address())
	}
	cluster := steps[len(steps)-1]
	return fmt.Sprintf("fail same-state-cluster %s\n  by %s: %s", cluster, evidence, strings.Join(steps, " → "))
}

// expect scans the blocks beside a workload whose provider has this host.
func expect(t *testing.T, blocks, host string, want ...string) {
	t.Helper()
	root := blocks + fmt.Sprintf(`
variable "endpoint" {}
provider "kubernetes" { host = %s }
resource "kubernetes_namespace_v1" "apps" {}
`, host)
	archive := &txtar.Archive{Files: []txtar.File{{Name: "main.tf", Data: []byte(root)}}}
	got, errors := shape{}.scan(t, checkOut(t, archive))
	for i := range got {
		got[i], _, _ = strings.Cut(got[i], "\n  note ")
	}
	if len(errors) > 0 || !slices.Equal(got, want) {
		t.Errorf("%s\ngot  %q, errors %q\nwant %q", root, got, errors, want)
	}
}
