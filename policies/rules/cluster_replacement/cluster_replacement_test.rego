package plangate.rules.cluster_replacement_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.cluster_replacement as rule

test_a_forced_replacement_fails if {
	found := _levels(_replaced("forced", {}))
	found == {"fail"}
}

test_a_requested_replacement_passes if {
	found := _levels(_replaced("requested", {}))
	found == set()
}

test_a_triggered_replacement_warns if {
	found := _levels(_replaced("triggered", {}))
	found == {"warn"}
}

test_a_speculative_run_warns if {
	found := _levels(_replaced("forced", {"top": {"speculative": true}}))
	found == {"warn"}
}

test_a_local_cluster_passes if {
	found := _levels(_replaced("forced", {"cluster": {"cloud": false}}))
	found == set()
}

test_stranded_workloads_are_left_to_another_rule if {
	found := _levels(_replaced("forced", {"connection": fixture.linked}))
	found == set()
}

test_a_successor_of_the_same_name_fails if {
	found := _levels({"cluster": {"cloud": true, "deleted": true, "successor": {"cluster": "eks.main"}}})
	found == {"fail"}
}

test_a_plain_deletion_passes if {
	found := _levels({"cluster": {"cloud": true, "deleted": true}})
	found == set()
}

_replaced(reason, more) := object.union(
	{"cluster": {"cloud": true, "replaced": true, "replacement": {"reason": reason}}},
	more,
)

_levels(parts) := {_level(violation) |
	facts := fixture.facts(parts)
	some violation in rule.violations with input as facts
}

_level(violation) := "warn" if {
	violation.never_fails
} else := "fail"
