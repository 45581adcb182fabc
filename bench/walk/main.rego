# METADATA
# description: Reads every value, so that no part of the plan can be left out.
# entrypoint: true
package main

deny contains "a private key is in the plan" if {
	walk(input, [_, value])
	is_string(value)
	startswith(value, "-----BEGIN")
}
