# METADATA
# title: A provider should not have both a token and an exec command
# custom:
#   level: warn
#   rank: 2
#   impact: The token wins and the command never runs, so nothing renews the token when it expires.
#   fix: Remove `token`, or remove `exec`.
package plangate.rules.conflicting_auth

import data.plangate.lib

violations contains lib.about_connection(use, message) if {
	some use in lib.certain_uses(_conflicting)
	message := sprintf("%s sets both `token` and `exec`", [lib.code(use.address)])
}

_conflicting contains address if {
	some address, connection in input.connections
	connection.arguments.token.state == "set"
	connection.arguments.exec.state == "set"
}
