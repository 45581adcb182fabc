package plangate.rules.cluster_lockout_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.cluster_lockout as rule

test_deleting_aws_auth_fails_without_the_cluster if {
	found := _levels({"group": _dropped})
	found == {"fail"}
}

test_replacing_aws_auth_fails_in_a_mixed_state if {
	found := _levels({"group": {"replaces_auth_map": true}, "connection": fixture.linked})
	found == {"fail"}
}

test_a_deletion_in_a_mixed_state_is_left_to_another_rule if {
	found := _levels({"group": _dropped, "connection": fixture.linked})
	found == set()
}

test_a_lookup_that_shows_access_entries_alone_passes if {
	found := _levels({"group": _dropped, "connection": {"ignores_auth_map": true}})
	found == set()
}

test_a_cluster_that_goes_too_is_left_to_another_rule if {
	found := _levels({"group": _dropped, "connection": fixture.linked, "cluster": _deleted})
	found == set()
}

test_going_over_to_access_entries_warns if {
	found := _levels({"cluster": {"leaves_auth_map": true}})
	found == {"warn"}
}

test_losing_every_access_entry_warns if {
	found := _levels(_entries({"cluster": "eks.main"}))
	found == {"warn"}
}

test_losing_the_entries_of_another_states_cluster_warns if {
	found := _levels(_entries({}))
	found == {"warn"}
}

test_an_entry_that_stays_passes if {
	found := _levels(_entries({"cluster": "eks.main", "staying": 1}))
	found == set()
}

test_entries_may_go_with_their_cluster if {
	found := _levels(object.union(_entries({"cluster": "eks.main"}), {"cluster": _deleted}))
	found == set()
}

test_entries_may_go_in_a_destroy_of_another_state if {
	found := _levels(object.union(_entries({}), {"top": {"destroy": true}}))
	found == set()
}

test_a_mode_that_is_not_shown_is_named if {
	facts := fixture.facts({"group": _dropped})
	some violation in rule.violations with input as facts
	contains(violation.notes[0], "does not show the cluster's authentication mode")
}

_dropped := {"deleted": true, "drops_auth_map": true}

_deleted := {"deleted": true, "remains": false}

_entries(more) := {"top": {"access_entries": [object.union(_entry, more)]}}

_entry := {"deleted": ["entry.a"], "position": {}, "staying": 0}

_levels(parts) := {_level(violation) |
	facts := fixture.facts(parts)
	some violation in rule.violations with input as facts
}

_level(violation) := "warn" if {
	violation.never_fails
} else := "fail"
