# What could not be read of a Terragrunt unit.
package plangate.rules.untraced_connection

import data.plangate.connection as connect
import data.plangate.lib

# A provider shows no endpoint, and code that is meant to configure it is missing.
_failures contains object.union(lib.about_connection(use, message), details) if {
	some use in lib.uses
	parts := connect.left_to_unread[use.address]
	part := [part | some part in parts; not part.kind in _merely_possible][0]

	message := sprintf("%s shows no endpoint, and %s", [lib.code(use.address), _not_read(part)])
	details := {"position": part.position, "fix": _how_to_supply(part)}
}

# A provider that would fail a rule is meant for the unit's module.
_failures contains _about_unit(part, _may_use(part, "is meant to", address)) if {
	some part in input.unread
	some address in part.handed
}

# A unit gets one warning for all that was not read.
violations contains object.union(_about_unit(_worst_unread, _unit_warning(_worst_unread)), {"advisory": true}) if {
	count(_failures) == 0
}

# These may configure a provider, but nothing says that they do.
_merely_possible := {"module", "stack", "hook"}

# Other generated code can only add to what was read, and gets a notice.
_worst_unread := [part |
	some kind in ["unit", "stack", "module", "include", "override", "hook", "code"]
	some part in input.unread
	part.kind == kind
	_could_change_verdict(part)
][0]

_could_change_verdict(part) if part.kind != "code"

_could_change_verdict(part) if part.provider

_unit_warning(part) := [_may_use(part, "may", address) | some address in part.inherits][0] if {
	some address in part.inherits
	_fault(input.offered[address])
} else := sprintf("%s; without it, %s would have no endpoint", [_not_read(part), lib.codes(sort(waiting))]) if {
	waiting := object.keys(connect.left_to_unread)
	count(waiting) > 0
} else := sprintf("%s; nothing in the unit points at Kubernetes", [_not_read(part)]) if {
	part.kind == "module"
	not part.suggests_kubernetes
	(count(input.offered) + count(input.connections)) + count(input.clusters) == 0
} else := _not_read(part)

_may_use(part, verb, address) := sprintf(
	"%s; it %s use %s, which %s",
	[_not_read(part), verb, lib.code(address), _fault(input.offered[address])],
)

_about_unit(part, message) := {
	"address": "terragrunt",
	"position": part.position,
	"message": message,
	"fix": _how_to_supply(part),
}

_not_read(part) := sprintf("the module of this Terragrunt unit was not read, since %s", [_causes[part.cause]]) if {
	part.kind == "module"
} else := sprintf("this part of a Terragrunt stack was not read, since %s", [_causes[part.cause]]) if {
	part.kind == "unit"
} else := "this is a template that no stack here uses, and its includes are not found from its own folder" if {
	part.kind == "stack"
} else := "a file that this Terragrunt unit includes was not found, or its path is known only in a run" if {
	part.kind == "include"
} else := sprintf("what the hook %s writes was not read, and may be Terraform files", [lib.code(part.name)]) if {
	part.kind == "hook"
} else := sprintf("part or all of the generated file %s is known only in a run, or could not be read", [name]) if {
	name := lib.code(part.name)
} else := "the name of a file that Terragrunt generates is known only in a run"

_causes := {
	"unknown": "its source is known only in a run",
	"environment": "its source hangs on `get_env`",
	"empty": "its folder has no Terraform or Terragrunt files",
	"absent": "its folder is not in the repository",
	"remote": "it is not downloaded",
}

_how_to_supply(part) := "Run `terragrunt stack generate` before the scan. It needs no state." if {
	part.kind == "unit"
	part.cause in {"remote", "unknown"}
} else := _ways_to_source[part.cause] if {
	part.cause
} else := "Scan a checkout that holds the stack too. `--ignore` leaves the template out." if {
	part.kind == "stack"
} else := "Scan a checkout that holds the included file, or check the unit's plan with `plangate test`." if {
	part.kind == "include"
} else := "Check the unit's plan with `plangate test`, which reads the files that Terragrunt put together."

# No command of Terragrunt's fills the cache of a unit whose dependencies have no state, so none is advised.
_ways_to_source := {
	"unknown": concat(" ", [
		"Write the source so that it follows from the repository, or give `get_env` a default and add `--get`.",
		_or_cache,
	]),
	"environment": concat(" ", ["For code that you trust, add `--get`, which takes the default.", _or_cache]),
	"empty": "Correct `source`, or if it is in a git submodule, run `git submodule update --init`.",
	"absent": "Correct `source`, or scan a checkout that holds the folder.",
	"remote": concat(" ", ["For code that you trust, add `--get`, which fetches it.", _or_cache]),
}

_or_cache := "Or scan where Terragrunt has run: the unit's `.terragrunt-cache` is read."
