# METADATA
# description: How a provider configuration chooses its cluster, and how to make it choose safely.
package plangate.connection

import data.plangate.lib

# How each connection comes to use a kubeconfig file on the runner.
kubeconfig[address] := kubeconfig_use(connection) if {
	some address, connection in input.connections
	not left_to_unread[address]
}

uses_kubeconfig := object.keys(kubeconfig)

unconfigured contains address if {
	some address, connection in input.connections
	is_unconfigured(connection)
	not left_to_unread[address]
}

# The unread parts of a Terragrunt unit that may hold what a connection lacks. Advice to add it would be wrong.
left_to_unread[address] := parts if {
	input.unread
	some address, connection in input.connections
	_lacks_endpoint(connection)
	parts := [part | some part in input.unread; _may_configure(part, connection)]
	count(parts) > 0
}

_lacks_endpoint(connection) if is_unconfigured(connection)

# With no block at all, some providers read the default kubeconfig.
_lacks_endpoint(connection) if {
	connection.implied
	kubeconfig_use(connection) == "default"
}

_may_configure(_, connection) if connection.implied

_may_configure(part, _) if part.kind in {"stack", "include", "override"}

_may_configure(part, _) if part.provider

unknown contains address if {
	some address, connection in input.connections
	connection.unknown
}

kubeconfig_use(connection) := _loaded_file(connection) if {
	_loaded_file(connection)
} else := "hand" if {
	connection.read_by_hand
} else := "context" if {
	connection.arguments.context.state == "set"

	# Beside a kubeconfig's content, a context only selects within it.
	connection.arguments.raw_kubeconfig.state == "unset"
}

_loaded_file(connection) := "argument" if {
	connection.arguments.kubeconfig.state == "set"
	_loads_kubeconfig(connection)
}

_loaded_file(connection) := "default" if {
	_defaults_to_kubeconfig(connection)
	connection.arguments.kubeconfig.state == "unset"
	_loads_kubeconfig(connection)
}

_defaults_to_kubeconfig(connection) if connection.default_kubeconfig

# Only the versions with that default accept load_config_file.
_defaults_to_kubeconfig(connection) if connection.arguments.load_kubeconfig.state == "set"

# Whether the provider would read a kubeconfig that it is given or finds.
_loads_kubeconfig(connection) if {
	connection.arguments.load_kubeconfig.state in {"unset", "set"}
	connection.arguments.in_cluster.state in {"unset", "off"}
	not _exec_replaces_kubeconfig(connection)
}

_exec_replaces_kubeconfig(connection) if {
	connection.exec_skips_kubeconfig
	connection.arguments.exec.state in {"set", "hidden"}
}

is_unconfigured(connection) if {
	connection.arguments.endpoint.state == "unset"
	connection.arguments.raw_kubeconfig.state == "unset"
	connection.arguments.in_cluster.state in {"unset", "off"}
	connection.arguments.kubeconfig.state != "hidden"
	connection.arguments.load_kubeconfig.state != "hidden"
	not _loaded_file(connection)
}

# Sentences that say how to configure this provider, in the names of its own arguments.
# They give only what it lacks.
how_to_connect(connection) := [connection.advice] if {
	connection.advice
} else := array.concat(
	_how_to_reach(connection),
	[sprintf("Set %s to `false`.", [spelt(connection.provider, "load_kubeconfig")]) |
		_defaults_to_kubeconfig(connection)
		input.providers[connection.provider].arguments.load_kubeconfig
	],
)

_how_to_reach(connection) := array.concat(_give_endpoint(connection), _give_credential(connection)) if {
	input.providers[connection.provider].arguments.endpoint
} else := [sprintf(
	"Set %s to a kubeconfig document that you build from %s.",
	[spelt(connection.provider, "raw_kubeconfig"), _source(connection)],
)] if {
	input.providers[connection.provider].arguments.raw_kubeconfig
} else := []

_give_endpoint(connection) := [sprintf("Set %s from %s.", [concat(" and ", names), _source(connection)]) |
	names := [spelt(connection.provider, role) | some role in ["endpoint", "authority"]; _lacks(connection, role)]
	count(names) > 0
]

_lacks(connection, role) if not connection.arguments[role].state == "set"

# What is read out of a kubeconfig by hand must come from elsewhere.
_lacks(connection, role) if {
	some name in connection.arguments[role].names
	name in connection.read_by_hand
}

_source(connection) := lib.code(connection.lookups[0]) if {
	connection.lookups
} else := sprintf("%s, if that is the cluster it uses today", [lib.code(connection.surroundings.lookup)]) if {
	connection.surroundings.lookup
} else := sprintf("a %s that looks up the cluster it uses today", [lib.code(connection.surroundings.lookup_type)]) if {
	connection.surroundings.lookup_type
} else := "variables, or from a data source that looks up the cluster it uses today"

_give_credential(connection) := [_authenticate(connection) |
	every role in ["token", "credential", "exec"] {
		_lacks(connection, role)
	}
]

# An exec command needs a program that many runners lack, so it comes first only where one is in use.
_authenticate(connection) := sprintf(
	"Authenticate with %s, as this root already does.",
	[spelt(connection.provider, "exec")],
) if {
	_uses_exec
} else := connection.surroundings.sign_in if {
	connection.surroundings.sign_in
} else := "Give it a credential for that cluster."

_uses_exec if {
	some connection in input.connections
	connection.arguments.exec.state == "set"
}

# A role's argument as this provider spells it, such as kubernetes.host for helm.
spelt(provider, role) := nested(provider, input.providers[provider].arguments[role])

nested(_, name) := concat(" ", [lib.code(name), "from `env_vars`"]) if {
	name == upper(name)
}

nested(provider, name) := lib.code(trim_left(concat(".", [input.providers[provider].within, name]), ".")) if {
	name != upper(name)
}
