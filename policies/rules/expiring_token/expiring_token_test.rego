package plangate.rules.expiring_token_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.expiring_token as rule

test_a_short_lived_token_warns if {
	found := _messages({"connection": {"short_lived": ["data.auth.main"]}})
	found == {"`provider.helm` takes a short-lived token from `data.auth.main`"}
}

test_another_token_passes if {
	found := _messages({"connection": {"arguments": {"token": fixture.given("token")}}})
	found == set()
}

test_a_sound_candidate_passes if {
	found := _messages({
		"connection": {"short_lived": ["data.auth.main"]},
		"group": fixture.either,
	})
	found == set()
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
