package plangate.rules.removed_exec_api_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.removed_exec_api as rule

test_v1alpha1_warns if {
	found := _messages({"connection": {"exec_alpha": true}})
	found == {"`provider.helm` asks `exec` for the removed v1alpha1 API"}
}

test_a_later_api_passes if {
	found := _messages({"connection": {"arguments": {"exec": fixture.given("exec")}}})
	found == set()
}

test_a_sound_candidate_passes if {
	found := _messages({
		"connection": {"exec_alpha": true},
		"group": fixture.either,
	})
	found == set()
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
