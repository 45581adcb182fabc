# METADATA
# title: Workloads should depend on what lets the runner reach their cluster
# custom:
#   level: warn
#   rank: 4
#   impact: A destroy can remove the rule or the grant first, and then cannot reach the objects behind it.
#   fix: Add it to `depends_on` of each workload, or of the module that holds them.
package plangate.rules.unordered_access

import data.plangate.lib

violations contains {
	"address": access.address,
	"position": access.position,
	"message": sprintf("workloads reach %s through %s, and do not depend on it", names),
	"chain": array.concat(lib.chain(i, group.connections[0]), [access.address, access.cluster]),
	"group": i,
} if {
	some i, group in input.groups
	some access in group.unordered
	names := [lib.code(access.cluster), lib.code(access.address)]
}
