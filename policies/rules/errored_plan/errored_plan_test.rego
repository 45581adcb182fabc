package plangate.rules.errored_plan_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.errored_plan as rule

test_an_errored_plan_fails if {
	found := _messages({"top": {"errored": true}})
	found == {"Terraform marked this plan as errored"}
}

test_a_finished_plan_passes if {
	found := _messages({})
	found == set()
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
