# METADATA
# title: A provider must not connect through a kubeconfig
# custom:
#   level: fail
#   rank: 2
#   wrong_cluster: true
#   impact: >-
#     Whoever last edited that file on the runner picks the cluster. A create or a destroy can land on another
#     cluster with no warning.
#   fix: >-
#     Give the provider the endpoint and the CA of the cluster that it uses today, from variables or a data source,
#     and a token from an ephemeral resource. Remove the kubeconfig's path and context.
package plangate.rules.kubeconfig_provider

import data.plangate.connection as connect
import data.plangate.lib

violations contains object.union(lib.about_connection(use, message), {"notes": notes, "fix": fix}) if {
	some use in lib.certain_uses(connect.uses_kubeconfig)
	connection := input.connections[use.address]
	way := connect.kubeconfig[use.address]

	message := sprintf("%s %s", [lib.code(use.address), _how(way, connection)])
	fix := _fix(connection)
	deciding := [given |
		some role, given in connection.arguments
		role in _deciding_roles
		given.state == "set"
	]
	notes := array.concat(
		[lib.source_may_differ | connection.from_plan; _guessed(way, connection)],
		lib.rests_on(array.concat(deciding, [input.groups[use.group]])),
	)
}

_deciding_roles := ["kubeconfig", "context", "load_kubeconfig"]

_how("argument", connection) := concat("", [
	"reads a kubeconfig file, named by ",
	lib.codes(connection.arguments.kubeconfig.names),
])

_how("default", _) := "reads the default kubeconfig file, as this provider does unless told not to"

_how("hand", connection) := sprintf("takes %s from a kubeconfig file", [lib.codes(connection.read_by_hand)])

_how("context", connection) := concat("", [
	"names a kubeconfig context in ",
	lib.codes(connection.arguments.context.names),
])

_fix(connection) := concat(" ", [
	"This cluster runs on the machine that runs Terraform, where a kubeconfig is the point.",
	"Ask the gate's operator to waive `kubeconfig-provider` for this root.",
]) if {
	connection.surroundings.local
} else := concat(" ", array.concat(connect.how_to_connect(connection), _what_to_remove(connection)))

_what_to_remove(connection) := array.concat(
	[sprintf("Remove %s.", [concat(" and ", names)]) |
		names := [connect.nested(connection.provider, name) |
			some role in ["kubeconfig", "context"]
			some name in connection.arguments[role].names
		]
		count(names) > 0
	],
	["Read no kubeconfig file for any argument." | connection.read_by_hand],
)

_guessed(_, connection) if {
	some role in _deciding_roles
	connection.arguments[role].guessed
}

# A plan omits a dynamic exec block.
_guessed("default", connection) if connection.exec_skips_kubeconfig
