# METADATA
# title: A provider must be given an endpoint
# custom:
#   level: fail
#   rank: 3
#   wrong_cluster: true
#   impact: >-
#     The environment picks the cluster: localhost, whatever `KUBE_CONFIG_PATH` names, or the cluster that the
#     runner's pod lives in.
#   fix: >-
#     In the root module, give the provider the endpoint and the CA of the cluster that it uses today, and a token
#     from an ephemeral resource. If you use `KUBE_HOST` on purpose, ask the gate's operator for a waiver.
package plangate.rules.unconfigured_provider

import data.plangate.connection as connect
import data.plangate.lib

violations contains object.union(lib.about_connection(use, message), {"notes": notes, "fix": fix}) if {
	some use in lib.certain_uses(connect.unconfigured)
	connection := input.connections[use.address]

	message := sprintf("%s has no endpoint, so the environment picks the cluster", [lib.code(use.address)])
	fix := concat(" ", array.flatten([
		"Configure the provider in the root module.",
		connect.how_to_connect(connection),
		"If you use `KUBE_HOST` or the pod's own cluster on purpose, ask the gate's operator for a waiver.",
	]))
	notes := array.flatten([
		# A plan omits a dynamic block.
		[lib.source_may_differ | connection.from_plan; connection.nested],
		[_other_source | contains(use.address, "/")],
		lib.rests_on([input.groups[use.group]]),
	])
}

_other_source := concat(" ", [
	"A provider with another source address is another provider, and inherits nothing.",
	"Give it the same source in every module's `required_providers`, or a block of its own.",
])
