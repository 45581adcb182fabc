# METADATA
# description: Kubernetes objects say which team owns them.
package labels

# METADATA
# title: A Kubernetes object has a team label
# description: Nobody knows whom to call about an object that has no team.
# related_resources:
#   - https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/
# entrypoint: true
# custom:
#   id: ACME-001
#   fix: Add a team label to the resource's metadata block.
deny contains {"msg": message, "address": resource.address} if {
	some resource in input.resource_changes
	startswith(resource.type, "kubernetes_")

	some metadata in resource.change.after.metadata
	not metadata.labels.team

	message := sprintf("%s has no team label", [resource.address])
}
