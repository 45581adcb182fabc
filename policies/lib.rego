# METADATA
# description: |
#   What several rules share. A violation has an address and a message, and may
#   have a position, a chain, notes, and the indexes of the groups it affects.
#   Violations of one rule at one address are reported as one finding.
package plangate.lib

# Messages put every address between backticks, with none inside.
code(name) := concat("", ["`", replace(name, "`", `\u0060`), "`"])

codes(names) := concat(", ", [code(name) | some name in names])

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
	"notes": _link_notes(path.link.evidence, input.connections[path.connection].from_plan),
}

pass_source := "The plan hides part of this configuration, and its source could change the verdict: pass --source."

_presumption := concat(" ", [
	"Nothing shows that this provider points elsewhere, so it is taken to reach this cluster.",
	"If it does not, give it a known host, or look the other cluster up by name.",
])

_link_notes("reference", _) := []

_link_notes("name", _) := ["The provider looks up a cluster of the same name."]

_link_notes("endpoint", _) := ["The provider's endpoint is this cluster's."]

_link_notes("presumed", false) := [_presumption]

_link_notes("presumed", true) := [_presumption, pass_source]

# Whether the provider would read a kubeconfig that it is given or finds.
_loads_kubeconfig(connection) if {
	connection.arguments.load_kubeconfig.state in {"unset", "set"}
	not _exec_replaces_kubeconfig(connection)
}

_exec_replaces_kubeconfig(connection) if {
	connection.exec_skips_kubeconfig
	connection.arguments.exec.state in {"set", "hidden"}
}

# How each connection comes to read a kubeconfig file.
kubeconfig[address] := "argument" if {
	some address, connection in input.connections
	connection.arguments.kubeconfig.state == "set"
	_loads_kubeconfig(connection)
}

kubeconfig[address] := "default" if {
	some address, connection in input.connections
	connection.arguments.kubeconfig.state == "unset"
	_defaults_to_kubeconfig(connection)
	_loads_kubeconfig(connection)
}

_defaults_to_kubeconfig(connection) if connection.default_kubeconfig

# Only the versions with that default accept load_config_file.
_defaults_to_kubeconfig(connection) if connection.arguments.load_kubeconfig.state == "set"

uses_kubeconfig contains address if some address, _ in kubeconfig

uses_kubeconfig contains address if {
	some address, connection in input.connections
	connection.arguments.context.state == "set"
}

unconfigured contains address if {
	some address, connection in input.connections
	connection.arguments.endpoint.state == "unset"
	connection.arguments.raw_kubeconfig.state == "unset"
	connection.arguments.kubeconfig.state != "hidden"
	connection.arguments.load_kubeconfig.state != "hidden"
	not kubeconfig[address]
}

# The connections for which a fact holds.
having(fact) := {address | some address, connection in input.connections; connection[fact]}

unknown := having("unknown")
