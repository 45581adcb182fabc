# METADATA
# description: Passes the whole input to a function, and collects resources in a set.
# entrypoint: true
package main

deny contains sprintf("%s has no Team tag", [resource.address]) if {
	some resource in _buckets
	object.get(resource, ["change", "after", "tags", "Team"], "") == ""
}

_buckets contains resource if some resource in _of_type(input, "aws_s3_bucket")

_of_type(plan, kind) := [resource | some resource in plan.resource_changes; resource.type == kind]
