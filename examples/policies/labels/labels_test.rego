package labels_test

import data.labels

_plan(labels_of_object) := {"resource_changes": [{
	"address": "kubernetes_secret_v1.db",
	"type": "kubernetes_secret_v1",
	"change": {"after": {"metadata": [{"labels": labels_of_object}]}},
}]}

test_an_object_without_a_team_fails if {
	found := labels.deny with input as _plan({"app": "db"})
	found == {{"msg": "kubernetes_secret_v1.db has no team label", "address": "kubernetes_secret_v1.db"}}
}

test_an_object_with_a_team_passes if {
	found := labels.deny with input as _plan({"team": "data"})
	found == set()
}
