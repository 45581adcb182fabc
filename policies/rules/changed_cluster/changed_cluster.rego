# METADATA
# title: A plan must not change objects on another cluster than the state's
# custom:
#   level: fail
#   rank: 7
#   needs_plan: true
#   impact: >-
#     The provider reaches another cluster than the one that this state was applied to, or the cluster was rebuilt.
#     On another cluster, the apply creates this state's objects there, and overwrites or deletes their namesakes.
#   fix: >-
#     Do not apply this plan. First check which cluster the provider reaches: its arguments, the workspace's
#     variables, and the runner's account, kubeconfig and `KUBE_*` variables. Correct that and plan again. Only if you
#     know that the cluster was rebuilt, record that with `terraform apply -refresh-only`, with
#     `atlantis plan -- -refresh-only` and an apply, or with a "Refresh state" run in HCP Terraform. On the wrong
#     cluster, that run makes the state forget the real objects.
package plangate.rules.changed_cluster

import data.plangate.lib

violations contains object.union(lib.about_connection(use, message), {"never_fails": only_warns}) if {
	some use in _lost
	found := _found[use.address]
	found.same_uid == 0

	message := sprintf(_format(input.connections[use.address], found), [lib.code(use.address)])
	only_warns := _only_warns(input.groups[use.group], found)
}

_lost contains use if {
	some use in lib.uses
	input.groups[use.group].lost
}

# What the refresh found of each connection's workloads. One that may belong to
# another connection does not vouch for this one.
_found[address] := {
	"same_uid": _total([group | some group in groups; count(group.connections) == 1], "same_uid"),
	"other_uid": _total(groups, "other_uid"),
	"vanished_uid": _total(groups, "vanished_uid"),
	"found": _total(groups, "found"),
} if {
	some address in {use.address | some use in _lost}
	groups := [group | some group in input.groups; address in group.connections]
}

_total(groups, key) := sum([group.refresh[key] | some group in groups])

_format(_, found) := "%s may reach another cluster: none of its workloads has the UID that the state holds" if {
	found.other_uid > 0
}

# A provider with no endpoint finds nothing, which unstable-connection reports.
_format(connection, found) := "%s may reach another cluster: its workloads have vanished" if {
	found.other_uid == 0
	not connection.unknown
	true in {found.vanished_uid > 0, found.found == 0}
}

# A single object may have been made again by hand, but too much hangs on aws-auth to assume that.
_only_warns(group, found) := false if {
	group.overwrites
	found.other_uid + found.vanished_uid > 1
} else := false if {
	group.overwrites
	group.other_auth_map
} else := true
