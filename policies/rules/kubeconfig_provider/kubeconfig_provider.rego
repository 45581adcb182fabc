# METADATA
# title: A provider must not connect through a kubeconfig
# custom:
#   impact: >-
#     Whoever last edited that file on the runner picks the cluster. A create or a destroy can land on another
#     cluster with no warning.
#   fix: >-
#     Set `host` and `cluster_ca_certificate` from a data source or a variable, and authenticate with `exec`. Remove
#     the kubeconfig path and context. On kubectl and on 1.x providers, also set `load_config_file = false`.
package plangate.rules.kubeconfig_provider

import data.plangate.lib

violations contains object.union(lib.about_connection(use, message), {"notes": notes}) if {
	some use in lib.certain_uses(lib.uses_kubeconfig)
	connection := input.connections[use.address]

	message := sprintf("%s %s", [lib.code(use.address), _how(use.address, connection.arguments)])
	notes := [lib.pass_source | connection.from_plan; _guessed(use.address, connection)]
}

_how(address, arguments) := sprintf("reads a kubeconfig file, named by %s", [names]) if {
	lib.kubeconfig[address] == "argument"
	names := lib.codes(arguments.kubeconfig.names)
} else := "reads the default kubeconfig file, as this provider does unless told not to" if {
	lib.kubeconfig[address] == "default"
} else := sprintf("names a kubeconfig context in %s", [lib.codes(arguments.context.names)])

_guessed(_, connection) if {
	some role in ["kubeconfig", "context", "load_kubeconfig"]
	connection.arguments[role].guessed
}

# A plan omits a dynamic exec block.
_guessed(address, connection) if {
	lib.kubeconfig[address] == "default"
	connection.exec_skips_kubeconfig
}
