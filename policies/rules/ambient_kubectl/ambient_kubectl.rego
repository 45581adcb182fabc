# METADATA
# title: A provisioner should not use the default kubeconfig
# custom:
#   impact: >-
#     The command acts on whichever cluster is current on the runner. Rewriting the file changes that for every
#     other run on the machine.
#   fix: Pass `--kubeconfig`, or set `KUBECONFIG` in `environment`, to a file that belongs to this run.
package plangate.rules.ambient_kubectl

import data.plangate.lib

violations contains {"address": command.address, "position": command.position, "message": message} if {
	some command in input.commands
	message := sprintf(_formats[command.rewrites], [lib.code(command.address), command.tool])
}

_formats := {
	true: "a provisioner of %s rewrites the default kubeconfig with %s",
	false: "a provisioner of %s runs %s on the default kubeconfig",
}
