# METADATA
# description: Passes each resource to helper functions, as most teams' Rego does.
# entrypoint: true
package main

deny contains sprintf("%s has no Team tag", [resource.address]) if {
	some resource in input.resource_changes
	resource.type in {"aws_eks_cluster", "aws_s3_bucket"}
	_remains(resource)
	not _has_tag(resource, "Team")
}

_remains(resource) if resource.change.actions != ["delete"]

_has_tag(resource, key) if resource.change.after.tags[key]
