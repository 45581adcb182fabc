# METADATA
# title: A provider's token should outlive the plan
# custom:
#   level: warn
#   rank: 1
#   impact: >-
#     A saved plan keeps the token that was read while planning. An apply that starts after it expires, 15 minutes
#     later on EKS and an hour on GKE, is refused as unauthorized.
#   fix: >-
#     Take the token from an ephemeral resource, which is opened again for the apply. Where the runner has the
#     command, `exec` in place of the token works too.
package plangate.rules.expiring_token

import data.plangate.lib

violations contains object.union(violation, details) if {
	some use in lib.certain_uses(_expiring)
	sources := input.connections[use.address].short_lived

	message := sprintf("%s takes a short-lived token from %s", [lib.code(use.address), lib.codes(sources)])
	violation := lib.about_connection(use, message)
	details := {"chain": array.concat(violation.chain, [sources[0]]), "fix": _fix(sources[0])}
}

_fix(source) := "Run the program with `exec`, and remove `token`." if {
	contains(source, "data.external.")
} else := concat(" ", [
	sprintf("Make %s an `ephemeral` block, which is opened again for the apply.", [lib.code(source)]),
	"Where the runner has the command, `exec` in place of the token works too.",
])

_expiring contains address if {
	some address, connection in input.connections
	connection.short_lived
}
