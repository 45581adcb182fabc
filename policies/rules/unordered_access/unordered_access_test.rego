package plangate.rules.unordered_access_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.unordered_access as rule

test_a_missing_dependency_warns if {
	found := _messages({"group": {"unordered": [{"address": "rule.api", "position": {}, "cluster": "eks.main"}]}})
	found == {"workloads reach `eks.main` through `rule.api`, and do not depend on it"}
}

test_an_ordered_workload_passes if {
	found := _messages({"connection": fixture.linked})
	found == set()
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
