package plangate.rules.cluster_teardown_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.cluster_teardown as rule

test_deleting_both_fails if {
	found := _messages({"connection": fixture.linked, "cluster": {"deleted": true}, "group": {"deleted": true}})
	found == {"this plan deletes `eks.main` together with workloads on it"}
}

test_a_replacement_that_deletes_workloads_fails if {
	found := _messages({"connection": fixture.linked, "cluster": {"replaced": true}, "group": {"deleted": true}})
	found == {"this plan deletes `eks.main` together with workloads on it"}
}

test_deleting_only_workloads_passes if {
	found := _messages({"connection": fixture.linked, "group": {"deleted": true}})
	found == set()
}

test_deleting_only_the_cluster_is_left_to_another_rule if {
	found := _messages({"connection": fixture.linked, "cluster": {"deleted": true}})
	found == set()
}

test_workloads_on_another_cluster_pass if {
	found := _messages({"cluster": {"deleted": true}, "group": {"deleted": true}})
	found == set()
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
