# METADATA
# title: A provisioner should not use the default kubeconfig
# custom:
#   level: warn
#   rank: 6
#   wrong_cluster: true
#   impact: >-
#     The command acts on whichever cluster is current on the runner. Rewriting the file changes that for every
#     other run on the machine.
#   fix: Pass `--kubeconfig`, or set `KUBECONFIG` in `environment`, to a file that belongs to this run.
package plangate.rules.ambient_kubectl

import data.plangate.lib

violations contains object.union(violation, _fixes[command.kind]) if {
	some command in input.commands
	violation := {"address": command.address, "position": command.position, "message": _message(command)}
}

_message(command) := sprintf("%s rewrites the default kubeconfig", [lib.code(command.address)]) if {
	command.kind == "file"
} else := sprintf(_formats[command.rewrites], [_subjects[command.kind], lib.code(command.address), command.tool])

_subjects := {"provisioner": "a provisioner of", "action": "the action"}

_formats := {
	true: "%s %s rewrites the default kubeconfig with %s",
	false: "%s %s runs %s on the default kubeconfig",
}

_fixes := {
	"provisioner": {},
	"action": {"fix": "Pass `--kubeconfig` with a file that belongs to this run."},
	"file": {"fix": concat(" ", [
		"Write the kubeconfig to a file that belongs to this run, in a new resource.",
		"Forget this one with a `removed` block and `destroy = false`, or Terraform deletes the default kubeconfig.",
	])},
}
