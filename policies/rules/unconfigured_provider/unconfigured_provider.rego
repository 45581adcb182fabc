# METADATA
# title: A provider must be given an endpoint
# custom:
#   impact: >-
#     The environment picks the cluster: localhost, whatever `KUBE_CONFIG_PATH` names, or the cluster that the
#     runner's pod lives in.
#   fix: >-
#     Configure the provider in the root module with `host`, `cluster_ca_certificate` and `exec`. If you use
#     `KUBE_HOST` or the pod's own cluster on purpose, ask the gate's operator for a waiver.
package plangate.rules.unconfigured_provider

import data.plangate.lib

violations contains object.union(lib.about_connection(use, message), {"notes": notes}) if {
	some use in lib.certain_uses(lib.unconfigured)
	connection := input.connections[use.address]

	message := sprintf("%s has no endpoint, so the environment picks the cluster", [lib.code(use.address)])

	# A plan omits a dynamic block.
	notes := [lib.pass_source | connection.from_plan; connection.nested]
}
