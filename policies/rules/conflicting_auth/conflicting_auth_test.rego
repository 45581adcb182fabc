package plangate.rules.conflicting_auth_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.conflicting_auth as rule

test_both_warn if {
	found := _messages({"connection": {"arguments": {"token": fixture.given("token"), "exec": fixture.given("exec")}}})
	found == {"`provider.helm` sets both `token` and `exec`"}
}

test_exec_alone_passes if {
	found := _messages({"connection": {"arguments": {"exec": fixture.given("exec")}}})
	found == set()
}

test_a_token_alone_passes if {
	found := _messages({"connection": {"arguments": {"token": fixture.given("token")}}})
	found == set()
}

test_a_sound_candidate_passes if {
	found := _messages({
		"connection": {"arguments": {"token": fixture.given("token"), "exec": fixture.given("exec")}},
		"group": fixture.either,
	})
	found == set()
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
