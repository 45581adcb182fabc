package plangate.rules.changed_cluster_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.changed_cluster as rule

test_overwriting_objects_that_all_have_other_uids_fails if {
	found := _levels(_refresh({"other_uid": 1, "vanished_uid": 1}, {"overwrites": true}))
	found == {"fail"}
}

test_one_workload_with_its_old_uid_silences_it if {
	found := _levels(_refresh({"other_uid": 2, "same_uid": 1}, {"overwrites": true}))
	found == set()
}

test_a_workload_without_a_uid_does_not_silence_it if {
	found := _levels(_refresh({"other_uid": 2, "found": 1}, {"overwrites": true}))
	found == {"fail"}
}

test_a_plan_that_changes_none_of_them_warns if {
	found := _levels(_refresh({"other_uid": 2}, {}))
	found == {"warn"}
}

test_a_single_uid_warns if {
	found := _levels(_refresh({"other_uid": 1}, {"overwrites": true}))
	found == {"warn"}
}

test_a_single_uid_fails_if_it_is_that_of_aws_auth if {
	found := _levels(_refresh({"other_uid": 1}, {"overwrites": true, "other_auth_map": true}))
	found == {"fail"}
}

test_vanished_workloads_warn if {
	found := _levels(_refresh({"vanished": 2}, {}))
	found == {"warn"}
}

test_one_vanished_among_others_without_uids_passes if {
	found := _levels(_refresh({"vanished": 1, "found": 1}, {}))
	found == set()
}

test_a_provider_with_no_endpoint_is_left_to_another_rule if {
	found := _levels(object.union(_refresh({"vanished_uid": 2}, {}), {"connection": {"unknown": [{}]}}))
	found == set()
}

_refresh(counts, outcome) := {"group": object.union({"lost": true, "refresh": counts}, outcome)}

_levels(parts) := {_level(violation) |
	facts := fixture.facts(parts)
	some violation in rule.violations with input as facts
}

_level(violation) := "warn" if {
	violation.never_fails
} else := "fail"
