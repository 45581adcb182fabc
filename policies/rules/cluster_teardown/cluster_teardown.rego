# METADATA
# title: One plan must not delete workloads together with their cluster
# custom:
#   level: fail
#   rank: 5
#   needs_plan: true
#   impact: >-
#     This often works. When the API or the runner's access goes first, the destroy stops halfway and strands the
#     workloads in the state, or deletes their namesakes on another cluster.
#   fix: >-
#     Use two runs. First forget the workloads with `removed` blocks and `destroy = false`, or delete them with
#     `terraform destroy -target`. Destroy the cluster in the next run.
package plangate.rules.cluster_teardown

import data.plangate.lib

violations contains lib.about_cluster(path, message) if {
	some path in lib.paths
	input.groups[path.group].deleted

	cluster := input.clusters[path.link.cluster]
	true in {cluster.deleted, cluster.replaced}

	message := sprintf("this plan deletes %s together with workloads on it", [lib.code(path.link.cluster)])
}
