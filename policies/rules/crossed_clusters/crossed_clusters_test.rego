package plangate.rules.crossed_clusters_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.crossed_clusters as rule

test_a_credential_for_another_cluster_warns if {
	found := _messages({"connection": {"crossed": {"host": "a.a", "credential": "b.b"}}})
	found == {"`provider.helm` takes its host from `a.a`, but `b.b` is for another cluster"}
}

test_a_module_on_another_cluster_warns if {
	found := _messages({"connection": fixture.linked, "group": {"beside": ["eks.own"]}})
	found == {"workloads in the module of `eks.own` use `provider.helm`, which reaches another cluster"}
}

test_a_module_on_its_own_cluster_passes if {
	found := _messages({"connection": fixture.linked, "group": {"beside": ["eks.main"]}})
	found == set()
}

test_a_module_on_an_unknown_cluster_passes if {
	found := _messages({"group": {"beside": ["eks.own"]}})
	found == set()
}

test_a_sound_candidate_passes if {
	found := _messages({
		"connection": {"crossed": {"host": "a.a", "credential": "b.b"}},
		"group": fixture.either,
	})
	found == set()
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
