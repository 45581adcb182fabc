# METADATA
# title: A connection should belong to one cluster
# custom:
#   level: warn
#   rank: 5
#   wrong_cluster: true
#   impact: Requests are refused, or objects that are meant for one cluster land on another.
#   fix: >-
#     Take the host, the CA and the credentials from the same cluster. Give each module that holds a cluster its own
#     provider through `providers`.
package plangate.rules.crossed_clusters

import data.plangate.lib

violations contains lib.about_connection(use, message) if {
	some use in lib.certain_uses(_crossed)
	crossed := input.connections[use.address].crossed

	message := sprintf(
		"%s takes its host from %s, but %s is for another cluster",
		[lib.code(use.address), lib.code(crossed.host), lib.code(crossed.credential)],
	)
}

violations contains object.union(lib.about_connection(use, message), {"address": group.beside[0]}) if {
	some i, group in input.groups
	group.beside
	every address in group.connections {
		_reaches_another(input.connections[address], group.beside)
	}

	use := {"group": i, "address": group.connections[0]}
	message := sprintf(
		"workloads in the module of %s use %s, which reaches another cluster",
		[lib.code(group.beside[0]), lib.code(use.address)],
	)
}

_crossed contains address if {
	some address, connection in input.connections
	connection.crossed
}

_reaches_another(connection, own) if {
	links := object.get(connection, "links", [])
	count(links) + count(object.get(connection, "lookups", [])) > 0
	every link in links {
		not link.cluster in own
	}
}
