# METADATA
# title: A cluster and its Kubernetes resources must not share a state
# custom:
#   level: fail
#   rank: 1
#   impact: >-
#     Any pending change to the cluster, even a tag, can leave the provider without an endpoint. It then dials
#     localhost, the current kubeconfig context or the runner's own cluster, and plans break or hit the wrong cluster.
#   fix: >-
#     Move the workloads to a state of their own. `plangate split ROOT --out DIR` writes the patch, and
#     `plangate migrate DIR` moves them without touching the cluster. Do not just take them out of the configuration:
#     that deletes them.
package plangate.rules.same_state_cluster

import data.plangate.lib

violations contains object.union(lib.about_cluster(path, message), {"existing": existing}) if {
	some path in lib.paths
	input.clusters[path.link.cluster].remains
	input.groups[path.group].remains
	not path.link.cluster in _emptied

	existing := path.link.cluster in _already_mixed
	message := sprintf("%s shares its state with Kubernetes resources that run on it", [lib.code(path.link.cluster)])
}

# A data source does not keep a state mixed through a destroy that deletes its last managed workloads.
_emptied contains path.link.cluster if {
	input.destroy
	some path in lib.paths
	input.groups[path.group].deleted
	not path.link.cluster in _keeping_managed
}

_keeping_managed contains path.link.cluster if {
	some path in lib.paths
	input.groups[path.group].remains
	not input.groups[path.group].reads
}

_already_mixed contains path.link.cluster if {
	some path in lib.paths
	input.clusters[path.link.cluster].held
	input.groups[path.group].held
}

# Source has no prior state, so the plan is left to decide.
_already_mixed contains address if {
	not input.planned
	some address, _ in input.clusters
}
