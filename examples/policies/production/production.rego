# METADATA
# description: Production workspaces may reach only production clusters.
# entrypoint: true
package main

deny_other_cluster contains {"msg": message, "address": address} if {
	startswith(data.plangate.run.workspace, "prod-")

	some address, connection in data.plangate.facts.connections
	not _reaches_production(connection)

	message := sprintf("%s is not shown to reach a cluster whose name starts with prod-", [address])
}

# The facts say which data sources give the endpoint, and the plan what they read.
_reaches_production(connection) if {
	count(connection.lookups) > 0
	every lookup in connection.lookups {
		_is_production(lookup)
	}
}

_is_production(lookup) if {
	names := {resource.values.name |
		some resource in input.prior_state.values.root_module.resources
		concat(".", [resource.mode, resource.type, resource.name]) == lookup
	}
	count(names) > 0
	every name in names {
		startswith(name, "prod-")
	}
}
