package plangate.main_test

import data.plangate.fixture_test as fixture
import data.plangate.main

test_a_violation_is_named_after_its_rule if {
	facts := fixture.facts({"top": {"errored": true}})
	found := main.violations with input as facts
	{violation.rule | some violation in found} == {"errored-plan"}
}
