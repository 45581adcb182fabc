# METADATA
# title: A plan must not replace a cluster by accident
# custom:
#   level: fail
#   rank: 9
#   needs_plan: true
#   impact: >-
#     The cluster is deleted with all that runs on it, and an empty one takes its place. Other states go on holding
#     objects that no longer exist.
#   fix: >-
#     Take the change back, or add the `moved` block that is missing. If you mean to replace the cluster, plan with
#     `-replace`.
package plangate.rules.cluster_replacement

import data.plangate.lib
import data.plangate.rules.cluster_teardown
import data.plangate.rules.unstable_connection

violations contains {
	"address": address,
	"position": cluster.position,
	"message": sprintf("this plan replaces %s, because %s", [lib.code(address), _cause(cluster.replacement)]),
	"fix": _how_to_replace(address),
	"never_fails": true in {_speculative, cluster.replacement.reason == "triggered"},
	"notes": [_speculative_note | _speculative],
} if {
	some address, cluster in input.clusters
	cluster.cloud
	cluster.replacement.reason != "requested"
	not address in _reported
}

violations contains {
	"address": address,
	"position": input.clusters[successor.cluster].position,
	"message": sprintf("this plan deletes %s, and %s takes its name", [lib.code(address), lib.code(successor.cluster)]),
	"fix": concat(" ", [
		"Do not apply this plan.",
		_how_to_keep(successor),
		"If you mean to delete the cluster and make another, use two runs: delete in one, and create in the next.",
	]),
	"never_fails": _speculative,
	"notes": [_speculative_note | _speculative],
} if {
	some address, cluster in input.clusters
	cluster.cloud
	successor := cluster.successor
	count({address, successor.cluster} & _reported) == 0
}

_speculative := object.get(input, "speculative", false)

_speculative_note := "This only warns in a speculative run. The run that can be applied decides."

# The clusters for which a rule about their workloads already stops this plan.
_reported contains violation.address if {
	some violation in (cluster_teardown.violations | unstable_connection.violations)
}

_reported contains link.cluster if {
	some violation in unstable_connection.violations
	some link in input.connections[violation.address].links
}

_cause(replacement) := "of its `replace_triggered_by`" if {
	replacement.reason == "triggered"
} else := sprintf("%s cannot be changed in place", [lib.codes(replacement.arguments)]) if {
	replacement.arguments
} else := "an argument cannot be changed in place"

_how_to_replace(address) := concat(" ", [
	"Take the change back.",
	sprintf("If you mean to replace the cluster, plan with %s.", [lib.code(lib.flag("-replace", address))]),
	"In Atlantis, put that after `atlantis plan --`.",
	"In HCP Terraform, start a new run and choose the cluster under \"Replace resources\".",
])

_how_to_keep(successor) := sprintf(
	"To keep the cluster, add a `moved` block with %s and %s.",
	[lib.code(sprintf("from = %s", [successor.from])), lib.code(sprintf("to = %s", [successor.to]))],
) if {
	successor.from
} else := concat(" ", [
	"To keep the cluster, forget the old address with a `removed` block and `destroy = false`,",
	"and import the cluster at the new one.",
])
