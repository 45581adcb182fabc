# METADATA
# title: A plan must not lock nodes and people out of a cluster
# custom:
#   level: fail
#   rank: 8
#   needs_plan: true
#   impact: >-
#     Whoever has no other way into the cluster loses it. That can include its nodes, and the runner that would have
#     to put the access back.
#   fix: >-
#     Do not apply this plan. To rename `aws-auth` or to stop managing it, forget it with a `removed` block and
#     `destroy = false`. Delete it only once the cluster uses access entries alone.
package plangate.rules.cluster_lockout

import data.plangate.lib
import data.plangate.rules.unforgotten_workloads

violations contains object.union(lib.about_connection(use, message), details) if {
	some use in lib.uses
	group := input.groups[use.group]
	verb := _verb(group)

	connection := input.connections[use.address]
	not _can_do_without(connection)
	not _is_unforgotten(use.group)

	message := sprintf("this plan %s `aws-auth`, which %s holds", [verb, lib.code(group.workloads[0])])
	details := {
		"address": group.workloads[0],
		"position": group.position,
		"fix": _fixes[verb],
		"notes": array.concat(
			[_unknown_mode | not _uses_auth_map(connection)],
			[lib.removed_needs_source | verb == "deletes"; connection.from_plan],
		),
	}
}

violations contains {
	"address": address,
	"position": cluster.position,
	"message": sprintf("this plan takes %s over to access entries alone, which cannot be undone", [lib.code(address)]),
	"fix": concat(" ", [
		"Before you apply, check that each role and user in `aws-auth` has an access entry, the nodes' roles and the",
		"runner included. Create them in an earlier run, in the mode `API_AND_CONFIG_MAP`.",
	]),
	"never_fails": true,
} if {
	some address, cluster in input.clusters
	cluster.leaves_auth_map
}

violations contains {
	"address": entries.deleted[0],
	"position": entries.position,
	"message": sprintf("this plan deletes or replaces every access entry that this state has for %s", [name]),
	"fix": "Add the new entry in one run, check that it works, and delete the old one in the next.",
	"never_fails": true,
} if {
	some entries in input.access_entries
	entries.staying == 0
	name := _staying_cluster(entries)
}

_verb(group) := "deletes" if {
	group.drops_auth_map
} else := "replaces" if {
	group.replaces_auth_map
}

_is_unforgotten(group) if {
	some violation in unforgotten_workloads.violations
	violation.group == group
}

# A cluster that goes with it is left to cluster-teardown and unstable-connection.
_can_do_without(connection) if {
	every link in connection.links {
		_needs_no_auth_map(input.clusters[link.cluster])
	}
}

_can_do_without(connection) if {
	not connection.links
	connection.ignores_auth_map
}

_needs_no_auth_map(cluster) if cluster.ignores_auth_map

_needs_no_auth_map(cluster) if lib.is_lost(cluster)

_uses_auth_map(connection) if connection.uses_auth_map

_uses_auth_map(connection) if {
	some link in connection.links
	input.clusters[link.cluster].uses_auth_map
}

_staying_cluster(entries) := lib.code(entries.cluster) if not lib.is_lost(input.clusters[entries.cluster])

# A destroy means to delete all that its state holds.
_staying_cluster(entries) := "a cluster in another state" if {
	not entries.cluster
	not input.destroy
}

_unknown_mode := concat(" ", [
	"The plan does not show the cluster's authentication mode. If that is `API`, take the provider's endpoint from",
	"`data.aws_eks_cluster`, which shows it. Or say that you mean the deletion, with a `removed` block and",
	"`destroy = true`, or with a targeted destroy.",
])

_fixes := {
	"deletes": concat(" ", [
		"Do not apply this plan. To give it another address, add a `moved` block. To stop managing it, forget it with",
		"a `removed` block and `destroy = false`. To give it another type, do that and add an `import` block.",
		lib.removed_in_module,
		"If you mean to delete it, first take the cluster over to access entries alone, or say so with a `removed`",
		"block and `destroy = true`, or with a targeted destroy.",
	]),
	"replaces": concat(" ", [
		"Do not apply this plan, since the runner may be locked out between the delete and the create.",
		"Take back the change that forces it, or plan without `-replace`. If it is tainted, run `terraform untaint`.",
		"Or forget it with a `removed` block and `destroy = false`, and import it at a new address.",
	]),
}
