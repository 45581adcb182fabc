# METADATA
# title: A provider's token should outlive the plan
# custom:
#   impact: >-
#     A saved plan keeps the token that was read while planning. An apply that starts after it expires, 15 minutes
#     later on EKS and an hour on GKE, is refused as unauthorized.
#   fix: Authenticate with `exec`, or take the token from an ephemeral resource.
package plangate.rules.expiring_token

import data.plangate.lib

violations contains object.union(violation, {"chain": array.concat(violation.chain, [sources[0]])}) if {
	some use in lib.certain_uses(lib.having("short_lived"))
	sources := input.connections[use.address].short_lived

	message := sprintf("%s takes a short-lived token from %s", [lib.code(use.address), lib.codes(sources)])
	violation := lib.about_connection(use, message)
}
