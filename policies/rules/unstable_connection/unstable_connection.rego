# METADATA
# title: A plan must not cut existing workloads off from their cluster
# custom:
#   level: fail
#   rank: 4
#   needs_plan: true
#   impact: >-
#     With its inputs unknown, the provider falls back to localhost, a kubeconfig or the runner's own cluster. With
#     the cluster gone, the state keeps objects that no longer exist.
#   fix: >-
#     Do not apply this plan. Take the change back for now, and give the workloads a state of their own with
#     `plangate split ROOT --out DIR`. Then make the change in the cluster's state.
package plangate.rules.unstable_connection

import data.plangate.connection as connect
import data.plangate.lib

violations contains object.union(violation, _fix(connection)) if {
	some use in lib.certain_uses(connect.unknown)
	input.groups[use.group].exists
	not use.address in _losing_cluster

	connection := input.connections[use.address]
	unknown := connection.unknown[0]
	causes := object.get(unknown, "causes", [])
	way := array.concat([unknown.source], [causes[0] | not startswith(causes[0], unknown.source)])
	message := sprintf(
		"this plan leaves the endpoint or credentials of %s unknown while its workloads exist, %s",
		[lib.code(use.address), _because(unknown.source, causes)],
	)
	chain := array.concat(lib.chain(use.group, use.address), way)
	violation := object.union(lib.about_connection(use, message), {"chain": chain})
}

violations contains lib.about_cluster(path, message) if {
	some path in _stranded
	message := sprintf(
		"this plan %s %s while workloads on it stay in the state",
		[_verb(input.clusters[path.link.cluster]), lib.code(path.link.cluster)],
	)
}

_stranded contains path if {
	some path in lib.paths
	input.groups[path.group].stays
	_verb(input.clusters[path.link.cluster])
}

# Losing the cluster is the cause, and is reported once.
_losing_cluster contains path.connection if some path in _stranded

_verb(cluster) := "replaces" if cluster.replaced

_verb(cluster) := "deletes" if cluster.deleted

_because(source, []) := sprintf("because %s is not read until the apply", [lib.code(source)])

_because(_, causes) := sprintf("because of the pending change to %s", [lib.codes(causes)]) if causes != []

# A targeted run passes only where the cluster is in another state.
_fix(connection) := {} if {
	connection.links
} else := {"fix": concat(" ", [
	"Do not apply this plan. Apply the pending change alone with `-target`, and plan again.",
	"To keep this from coming back, let the provider's inputs depend on nothing that this state manages.",
])}
