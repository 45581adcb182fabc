# METADATA
# title: One plan must not delete workloads together with their cluster
# custom:
#   level: fail
#   rank: 5
#   needs_plan: true
#   impact: >-
#     This often works. When the API or the runner's access goes first, the destroy stops halfway and strands the
#     workloads in the state, or deletes their namesakes on another cluster.
#   fix: >-
#     Use two runs. First forget the workloads with `removed` blocks and `destroy = false`, or delete them with
#     `terraform destroy -target`. Destroy the cluster in the next run.
package plangate.rules.cluster_teardown

import data.plangate.lib

violations contains object.union(lib.about_cluster(path, message), {"fix": _fix[path.link.cluster]}) if {
	some path in _torn_down
	message := sprintf("this plan deletes %s together with workloads on it", [lib.code(path.link.cluster)])
}

_torn_down contains path if {
	some path in lib.paths
	input.groups[path.group].deleted
	lib.is_lost(input.clusters[path.link.cluster])
}

_most_targets := 40

_fix[cluster] := concat(" ", array.flatten([
	sprintf("Use two runs. First delete only the workloads, with %s.", [lib.code(command)]),
	["Add the others, which `plangate facts` lists under `targets`." | count(targets) > _most_targets],
	"In Atlantis, give `-destroy` and the targets after `atlantis plan --`.",
	"In HCP Terraform, put the targets in the variable `TF_CLI_ARGS_plan` for one destroy run.",
	"Or forget the workloads with `removed` blocks and `destroy = false`. Destroy the cluster in the next run.",
])) if {
	some cluster in {path.link.cluster | some path in _torn_down}
	targets := sort({target |
		some path in _torn_down
		path.link.cluster == cluster
		some target in input.groups[path.group].targets
	})
	flags := [lib.flag("-target", target) | some target in array.slice(targets, 0, _most_targets)]
	command := concat(" ", array.concat(["terraform destroy"], flags))
}
