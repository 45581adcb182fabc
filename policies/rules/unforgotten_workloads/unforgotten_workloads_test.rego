package plangate.rules.unforgotten_workloads_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.unforgotten_workloads as rule

test_dropping_the_last_workloads_fails if {
	found := _messages({"connection": fixture.linked, "group": _last})
	found == {"this plan deletes the last workloads from `eks.main`, which stays"}
}

test_dropping_one_of_several_passes if {
	found := _messages({"connection": fixture.linked, "group": {"deleted": true, "dropped": true}})
	found == set()
}

test_dropping_aws_auth_fails_while_others_stay if {
	found := _messages({"connection": fixture.linked, "group": _auth_map})
	found == {"this plan deletes `aws-auth` from `eks.main`, which stays"}
}

test_aws_auth_may_go_where_access_entries_alone_count if {
	found := _messages({"connection": fixture.linked, "group": _auth_map, "cluster": {"ignores_auth_map": true}})
	found == set()
}

test_a_deletion_that_is_meant_passes if {
	found := _messages({"connection": fixture.linked, "group": {"deleted": true, "remains": false}})
	found == set()
}

test_a_cluster_that_does_not_stay_passes if {
	every fate in [{"remains": false}, {"replaced": true}, {"held": false}] {
		_messages({"connection": fixture.linked, "group": _last, "cluster": fate}) == set()
	}
}

test_a_cluster_in_another_state_passes if {
	found := _messages({"group": _last})
	found == set()
}

_last := {"deleted": true, "dropped": true, "remains": false}

_auth_map := {"deleted": true, "drops_auth_map": true}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
