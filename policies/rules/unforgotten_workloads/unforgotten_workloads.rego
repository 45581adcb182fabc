# METADATA
# title: Workloads that leave a mixed state must be forgotten, not deleted
# custom:
#   level: fail
#   rank: 6
#   needs_plan: true
#   impact: >-
#     The cluster stays, and loses what ran on it. Without `aws-auth`, its nodes and its users are locked out.
#   fix: >-
#     Do not apply this plan. To move the workloads, put them back and run `plangate split ROOT --out DIR`, or forget
#     them with `removed` blocks and `destroy = false`. If you mean to delete them, say so with `removed` blocks and
#     `destroy = true`, or with a targeted destroy.
package plangate.rules.unforgotten_workloads

import data.plangate.lib

violations contains _about(path, "this plan deletes `aws-auth` from %s, which stays") if {
	some path in _to_staying_cluster
	_drops_auth_map(path)
}

violations contains _about(path, "this plan deletes the last workloads from %s, which stays") if {
	some path in _to_staying_cluster
	input.groups[path.group].dropped
	not path.link.cluster in _keeping_workloads
}

_to_staying_cluster contains path if {
	some path in lib.paths
	input.groups[path.group].deleted

	cluster := input.clusters[path.link.cluster]
	cluster.held
	cluster.remains
	not cluster.replaced
}

_drops_auth_map(path) if {
	input.groups[path.group].drops_auth_map
	not input.clusters[path.link.cluster].ignores_auth_map
}

_keeping_workloads contains path.link.cluster if {
	some path in lib.paths
	input.groups[path.group].remains
}

_about(path, format) := object.union(violation, {"notes": notes}) if {
	violation := lib.about_cluster(path, sprintf(format, [lib.code(path.link.cluster)]))
	notes := array.flatten([violation.notes, _source_note(path), _module_note(path)])
}

_source_note(path) := [lib.removed_needs_source | input.connections[path.connection].from_plan]

_module_note(path) := [lib.removed_in_module | startswith(input.groups[path.group].workloads[0], "module.")]
