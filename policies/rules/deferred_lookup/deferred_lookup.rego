# METADATA
# title: The lookup behind an endpoint should not wait for a managed resource
# custom:
#   level: warn
#   rank: 7
#   impact: >-
#     While any change to that resource is pending, Terraform does not read the lookup. The provider then has no
#     endpoint, and dials localhost, a kubeconfig's cluster or the runner's own.
#   fix: >-
#     Give the lookup its name from a variable or a local, and take `depends_on` off it and off its module. If
#     workloads must wait for that resource, put `depends_on` on the workloads.
package plangate.rules.deferred_lookup

import data.plangate.lib

violations contains object.union(lib.about_connection(use, message), about_lookup) if {
	some use in lib.certain_uses(_deferred)
	input.groups[use.group].remains

	some deferral in input.connections[use.address].deferred
	message := sprintf(
		"%s gives a provider its endpoint, and waits for %s",
		[lib.code(deferral.lookup), lib.code(deferral.waits_for)],
	)
	about_lookup := {
		"address": deferral.lookup,
		"position": deferral.position,
		"chain": array.concat(lib.chain(use.group, use.address), [deferral.lookup, deferral.waits_for]),
	}
}

# A provider that reaches a cluster in this state is left to same-state-cluster.
_deferred contains address if {
	some address, connection in input.connections
	connection.deferred
	not connection.links
}
