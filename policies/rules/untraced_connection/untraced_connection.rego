# METADATA
# title: Every connection should be traceable
# custom:
#   impact: The other rules may have missed a hazard here.
#   fix: >-
#     Supply the missing link. With a plan, pass its source with `--source`. For a module, run `terraform init`
#     first, or describe it in the settings file's catalogue.
package plangate.rules.untraced_connection

import data.plangate.lib

violations contains object.union(lib.about_connection(use, message), {"blocks": input.source_unreadable}) if {
	some use in lib.uses
	gap := input.connections[use.address].gaps[0]
	not _reported_as_module(gap)

	message := sprintf("the endpoint of %s cannot be traced: %s", [lib.code(use.address), _missing(gap)])
}

# Unreadable source must not be a way to hide a kubeconfig in an object.
violations contains object.union(lib.about_connection(use, message), {"blocks": true}) if {
	input.source_unreadable
	some use in lib.uses
	connection := input.connections[use.address]
	connection.arguments.kubeconfig.state == "hidden"
	not connection.gaps

	message := sprintf("the plan hides the arguments of %s, and its source could not be read", [lib.code(use.address)])
}

violations contains {
	"address": group.workloads[0],
	"position": group.position,
	"message": sprintf("the plan does not say which of %s these workloads use", [lib.codes(group.connections)]),
	"group": i,
	"blocks": input.source_unreadable,
} if {
	some i, group in input.groups
	some faulty in [lib.uses_kubeconfig, lib.unconfigured, lib.unknown]

	some bad in group.connections
	bad in faulty

	some good in group.connections
	not good in faulty
}

violations contains {"address": module.address, "position": module.position, "message": message} if {
	some module in input.unseen_modules
	name := lib.code(module.address)
	message := sprintf("%s is not downloaded or not known, and could hold a cluster or workloads", [name])
}

_reported_as_module(gap) if {
	some module in input.unseen_modules
	module.address == gap.name
}

_missing(gap) := sprintf(_reasons[gap.kind], [lib.code(gap.name)]) if gap.name

_missing(gap) := "the plan has no configuration for it" if gap.kind == "configuration"

_reasons := {
	"local": "a plan omits the definition of %s",
	"object": "the keys of its %s object are not known",
	"module": "it comes from %s, which is not downloaded",
}
