# METADATA
# description: |
#   What several rules share. The input is the facts, which schema/facts.schema.json describes.
#
#   A violation has an address and a message. It may have a position, a chain, notes, the index of the group that it
#   affects, and a fix that replaces the rule's own. Violations of one rule at one address are reported as one finding.
package plangate.lib

# Messages put every address between backticks, with none inside.
code(name) := concat("", ["`", replace(name, "`", `\u0060`), "`"])

codes(names) := concat(", ", [code(name) | some name in names])

# A flag with an address, quoted so that a shell leaves its brackets and quotes alone.
flag(name, address) := sprintf("%s='%s'", [name, replace(address, "'", `'\''`)]) if {
	contains(address, "[")
} else := sprintf("%s=%s", [name, address])

is_lost(cluster) if true in {cluster.deleted, cluster.replaced}

# Each group of workloads, with each connection that it may use.
uses contains {"group": i, "address": address} if {
	some i, group in input.groups
	some address in group.connections
}

# Each way from a group of workloads to a cluster in this state.
paths contains {"group": use.group, "connection": use.address, "link": link} if {
	some use in uses
	some link in input.connections[use.address].links
}

# The uses of a connection in the set, where the group can use no other.
certain_uses(faulty) := {use |
	count(faulty) > 0
	some use in uses
	use.address in faulty
	every address in input.groups[use.group].connections {
		address in faulty
	}
}

chain(group, address) := [input.groups[group].workloads[0], input.connections[address].label]

about_connection(use, message) := {
	"address": use.address,
	"position": object.union(input.groups[use.group].position, input.connections[use.address].position),
	"message": message,
	"chain": chain(use.group, use.address),
	"group": use.group,
}

about_cluster(path, message) := {
	"address": path.link.cluster,
	"position": input.clusters[path.link.cluster].position,
	"message": message,
	"chain": array.flatten([chain(path.group, path.connection), object.get(path.link, "through", []), path.link.cluster]),
	"group": path.group,
	"presumed": path.link.evidence == "presumed",
	"notes": array.concat(
		_link_notes(path.link.evidence, input.connections[path.connection].from_plan),
		rests_on([path.link, input.groups[path.group]]),
	),
}

_presumption := concat(" ", [
	"Nothing shows that this provider points elsewhere, so it is taken to reach this cluster.",
	"If it does not, give it a known host, or look the other cluster up by name.",
])

_link_notes("reference", _) := []

_link_notes("name", _) := ["The provider names a cluster of the same name."]

_link_notes("endpoint", _) := ["The provider's endpoint is this cluster's."]

_link_notes("presumed", false) := [_presumption]

_link_notes("presumed", true) := [_presumption, source_may_differ]

# A note that names the unknown variables of the given facts, if they have any.
rests_on(facts) := [sprintf("This rests on %s, whose value is not known here.", [codes(sort(names))]) |
	names := {name | some fact in facts; some name in fact.variables}
	count(names) > 0
]

source_may_differ := concat(" ", [
	"The plan hides part of this configuration, and its source could change the verdict.",
	supply_source,
])

removed_needs_source := concat(" ", ["Only source shows a `removed` block that destroys.", supply_source])

removed_in_module := concat(" ", [
	"Terraform refuses `removed` for a resource that a module still declares: switch it off there, add a `moved`",
	"block from its instance to an unused address in the root module, and name that address in `removed`.",
])

default supply_source := "Check the plan from its root module's folder, or name that folder with `--source`."

supply_source := "Start a new run whose uploaded configuration holds this module's source." if input.uploaded
