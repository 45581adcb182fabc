package plangate.rules.unstable_connection_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.unstable_connection as rule

test_an_unknown_endpoint_fails if {
	found := _messages({"connection": {"unknown": [{"source": "data.eks.main", "causes": ["eks.main"]}]}})
	found == {concat(" ", [
		"this plan leaves the endpoint or credentials of `provider.helm` unknown while",
		"its workloads exist, because of the pending change to `eks.main`",
	])}
}

test_a_first_plan_passes if {
	found := _messages({
		"connection": {"unknown": [{"source": "data.eks.main", "causes": ["eks.main"]}]},
		"group": {"exists": false, "stays": false},
	})
	found == set()
}

test_a_replacement_is_reported_once if {
	found := _messages({
		"connection": object.union(fixture.linked, {"unknown": [{"source": "data.eks.main", "causes": ["eks.main"]}]}),
		"cluster": {"replaced": true},
	})
	found == {"this plan replaces `eks.main` while workloads on it stay in the state"}
}

test_deleting_the_cluster_alone_fails if {
	found := _messages({"connection": fixture.linked, "cluster": {"deleted": true}})
	found == {"this plan deletes `eks.main` while workloads on it stay in the state"}
}

test_deleting_both_is_left_to_teardown if {
	found := _messages({"connection": fixture.linked, "cluster": {"deleted": true}, "group": {"stays": false}})
	found == set()
}

test_a_steady_cluster_passes if {
	found := _messages({"connection": fixture.linked})
	found == set()
}

test_a_sound_candidate_passes if {
	found := _messages({
		"connection": {"unknown": [{"source": "data.eks.main"}]},
		"group": fixture.either,
	})
	found == set()
}

test_a_deferred_read_fails if {
	found := _messages({"connection": object.union(fixture.linked, {"unknown": [{"source": "data.eks.main"}]})})
	found == {concat(" ", [
		"this plan leaves the endpoint or credentials of `provider.helm` unknown while",
		"its workloads exist, because `data.eks.main` is not read until the apply",
	])}
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
