package plangate.rules.same_state_cluster_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.same_state_cluster as rule

test_workloads_on_a_cluster_here_fail if {
	found := _messages({"connection": fixture.linked})
	found == {"`eks.main` shares its state with Kubernetes resources that run on it"}
}

test_workloads_on_another_cluster_pass if {
	found := _messages({})
	found == set()
}

test_a_forgotten_cluster_passes if {
	found := _messages({"connection": fixture.linked, "cluster": {"remains": false}})
	found == set()
}

test_deleting_every_workload_passes if {
	found := _messages({"connection": fixture.linked, "group": {"remains": false}})
	found == set()
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
