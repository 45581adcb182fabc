# METADATA
# description: Gives one finding for each resource, to load the output formats.
# entrypoint: true
package main

deny contains change.address if some change in input.resource_changes
