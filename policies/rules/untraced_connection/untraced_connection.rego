# METADATA
# title: A verdict must not hang on something that could not be seen
# custom:
#   level: fail
#   rank: 10
#   impact: What could not be seen may name a kubeconfig, leave the provider without an endpoint, or hold its cluster.
#   fix: >-
#     Supply what is missing: the source of a plan, or the modules that a root calls. A module can also be described
#     in the settings' catalogue.
package plangate.rules.untraced_connection

import data.plangate.connection as connect
import data.plangate.lib

violations contains violation if some violation in _failures

# Nothing points at a hazard, so the whole root gets one warning.
violations contains object.union(_about_module(module, message), {"advisory": true}) if {
	count(_failures) == 0
	not _worst_unread
	[module, address] := [[module, address] |
		some module in input.unseen_modules
		some address in module.inherits
		_fault(input.offered[address])
	][0]
	message := sprintf(
		"%s was not read and may use %s, which %s",
		[lib.code(module.address), lib.code(address), _fault(input.offered[address])],
	)
}

# Source alone lacks values that a plan has, so the plan is left to decide.
violations contains object.union(violation, {"advisory": true}) if {
	not input.planned
	some violation in _open_objects
}

_failures contains violation if {
	input.planned
	some violation in _open_objects
}

# The provider shows no endpoint, or unreadable source leaves it unsettled.
_failures contains object.union(lib.about_connection(use, message), details) if {
	some use in lib.uses
	connection := input.connections[use.address]
	gap := connection.gaps[0]
	_decides(gap)
	not _is_unseen_module(gap)
	not use.address in connect.uses_kubeconfig

	message := sprintf("the endpoint of %s cannot be traced: %s", [lib.code(use.address), _missing(gap)])
	details := {
		"fix": _how_to_show(connection),
		"notes": lib.rests_on([connection.arguments.endpoint]),
		"unreadable": input.source_unreadable,
	}
}

# Unreadable source must not be a way to hide a kubeconfig in an object.
_failures contains object.union(lib.about_connection(use, message), {"fix": _mend_source, "unreadable": true}) if {
	input.source_unreadable
	some use in lib.uses
	connection := input.connections[use.address]
	connection.arguments.kubeconfig.state == "hidden"
	not connection.gaps

	message := sprintf("the plan hides the arguments of %s, and its source could not be read", [lib.code(use.address)])
}

# The plan allows several configurations, and only some of them fail a rule.
_failures contains {
	"address": group.workloads[0],
	"position": group.position,
	"message": sprintf("the plan does not say which of %s these workloads use", [lib.codes(group.connections)]),
	"group": i,
	"fix": _how_to_choose(group),
	"unreadable": input.source_unreadable,
} if {
	some i, group in input.groups
	count(group.connections) > 1
	some faulty in array.concat([connect.uses_kubeconfig, connect.unconfigured], [connect.unknown | group.exists])

	candidates := {address | some address in group.connections}
	count(candidates & faulty) > 0
	count(candidates - faulty) > 0
}

# A workload's provider takes its endpoint from a module that was not read.
_failures contains object.union(violation, {"chain": chain, "group": use.group}) if {
	some use in lib.uses
	some gap in input.connections[use.address].gaps
	module := _unseen[gap.name]

	message := sprintf("%s was not read, and gives %s its endpoint", [lib.code(module.address), lib.code(use.address)])
	violation := _about_module(module, message)
	chain := array.concat(lib.chain(use.group, use.address), [module.address])
}

# A provider that would fail a rule is meant for a module that was not read.
_failures contains _about_module(module, message) if {
	some module in input.unseen_modules
	some address in module.handed
	message := sprintf(
		"%s was not read and is meant to use %s, which %s",
		[lib.code(module.address), lib.code(address), _fault(input.offered[address])],
	)
}

# A host that shows does not rule out a kubeconfig beside it.
_open_objects contains object.union(lib.about_connection(use, message), details) if {
	some use in lib.uses
	connection := input.connections[use.address]
	connection.arguments.kubeconfig.state == "hidden"
	connection.nested
	not connection.from_caller
	not connection.from_plan
	not connection.gaps
	not use.address in connect.uses_kubeconfig

	message := sprintf(
		"the keys of the %s object of %s cannot be worked out, and one may name a kubeconfig",
		[lib.code(input.providers[connection.provider].within), lib.code(use.address)],
	)
	details := {
		"fix": "Write the object's keys out in the provider block, and take only their values from elsewhere.",
		"notes": lib.rests_on([connection.arguments.kubeconfig]),
	}
}

_unseen[module.address] := module if some module in input.unseen_modules

_is_unseen_module(gap) if _unseen[gap.name]

# A host that is set shows an endpoint, even if a plan omits the local behind it.
_decides(gap) if gap.kind != "local"

_decides(_) if input.source_unreadable

_missing(gap) := sprintf(_reasons[gap.kind], [lib.code(gap.name)]) if gap.name

_missing(gap) := "the plan has no configuration for it" if gap.kind == "configuration"

_reasons := {
	"local": "a plan omits the definition of %s",
	"object": "the keys of its %s object are not known, and nothing in it shows one",
	"module": "it comes from %s, which was not read",
}

# What a rule would hold against a provider, if a workload used it.
_fault(connection) := "connects through a kubeconfig" if {
	connect.kubeconfig_use(connection)
} else := "has no endpoint" if {
	connect.is_unconfigured(connection)
} else := sprintf("reaches %s in the same state", [lib.code(connection.links[0].cluster)]) if {
	connection.links
} else := sprintf("cannot be traced: %s", [_missing(connection.gaps[0])])

_about_module(module, message) := {
	"address": module.address,
	"position": module.position,
	"message": message,
	"notes": lib.rests_on([module]),
	"fix": concat(" ", [_how_to_read(module), "Or describe the module in the settings' catalogue."]),
}

_how_to_read(module) := "Check out the folder that its source names, inside the same repository." if {
	module.local
} else := "The check after the plan sees inside the module, so you need do nothing." if {
	input.uploaded
} else := "Give the variables in its source and version a value, with `--var` or a tfvars file." if {
	module.variables
} else := concat(" ", [
	"Run `terraform get` or `tofu get` in the root module, and check again.",
	"For code that you trust, `--get` does that for you.",
])

_mend_source := "Correct what the notice names, and check again."

_how_to_show(_) := _mend_source if input.source_unreadable

_how_to_show(connection) := _how_to_fill_gap(connection) if not input.source_unreadable

_how_to_fill_gap(connection) := "Check the whole output of `terraform show -json`, with its `configuration`." if {
	connection.gaps[0].kind == "configuration"
} else := lib.supply_source if {
	connection.from_plan
} else := _how_to_extend_stub if {
	connection.gaps[0].kind == "module"
} else := concat(" ", [
	"Write the object's keys out in the provider block, or give its variable an object type.",
	"For a variable, a value from a tfvars file will do too.",
])

# The catalogue describes the module, but not the output that gives the endpoint.
_how_to_extend_stub := concat(" ", array.concat(
	["List that output in the module's entry in the settings' catalogue."],
	["Or run `terraform get` or `tofu get` in the root module, and check again." | not input.uploaded],
))

# No source shows the provider of a resource that has left the configuration.
_how_to_choose(group) := lib.supply_source if {
	group.remains
} else := concat(" ", [
	"Fix or remove the configuration that fails a rule.",
	"Or put the block back and delete it with a targeted destroy, whose plan names its provider.",
])
