# Builds the facts for the rules' tests: by default one workload that stays, on
# a sound provider that reaches no cluster in this state.
package plangate.fixture_test

_unset := {"state": "unset"}

sound := {
	"provider": "helm",
	"label": "provider helm",
	"position": {},
	"from_plan": false,
	"default_kubeconfig": false,
	"exec_skips_kubeconfig": false,
	"nested": false,
	"exec_alpha": false,
	"arguments": {
		"endpoint": given("host"), "raw_kubeconfig": _unset, "token": _unset, "exec": _unset,
		"kubeconfig": _unset, "context": _unset, "load_kubeconfig": _unset, "in_cluster": _unset,
	},
}

given(name) := {"state": "set", "names": [name]}

linked := {"links": [{"cluster": "eks.main", "evidence": "reference"}]}

# Each of the parts "connection", "group", "cluster" and "top" is laid over the default.
facts(parts) := object.union(
	{
		"planned": true, "errored": false, "source_unreadable": false, "uploaded": false,
		"commands": [], "unseen_modules": [], "offered": {}, "providers": {"helm": _helm},
		"clusters": {"eks.main": object.union(_cluster, object.get(parts, "cluster", {}))},
		"connections": {
			"provider.helm": object.union(sound, object.get(parts, "connection", {})),
			"provider.helm.other": sound,
		},
		"groups": [object.union(_group, object.get(parts, "group", {}))],
	},
	object.get(parts, "top", {}),
)

either := {"connections": ["provider.helm", "provider.helm.other"]}

_helm := {"within": "kubernetes", "arguments": {
	"endpoint": "host", "authority": "cluster_ca_certificate", "token": "token", "exec": "exec",
	"load_kubeconfig": "load_config_file",
}}

_cluster := {"position": {}, "remains": true, "deleted": false, "replaced": false, "held": true}

_group := {
	"workloads": ["helm_release.web"], "position": {}, "connections": ["provider.helm"],
	"remains": true, "exists": true, "stays": true, "deleted": false, "held": true,
}
