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

test_a_state_that_held_both_is_existing if {
	found := _existing({"connection": fixture.linked})
	found == {true}
}

test_a_new_cluster_is_not_existing if {
	found := _existing({"connection": fixture.linked, "cluster": {"held": false}})
	found == {false}
}

test_first_workloads_are_not_existing if {
	found := _existing({"connection": fixture.linked, "group": {"held": false}})
	found == {false}
}

test_source_alone_leaves_it_to_the_plan if {
	found := _existing({"connection": fixture.linked, "group": {"held": false}, "top": {"planned": false}})
	found == {true}
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}

_existing(parts) := {violation.existing | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
