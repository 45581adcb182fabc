package plangate.rules.deferred_lookup_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.deferred_lookup as rule

test_a_lookup_that_waits_warns if {
	found := _messages({"connection": _waiting})
	found == {"`data.eks.hub` gives a provider its endpoint, and waits for `pool.a`"}
}

test_a_cluster_in_this_state_is_left_to_its_own_rule if {
	found := _messages({"connection": object.union(_waiting, fixture.linked)})
	found == set()
}

test_workloads_that_leave_pass if {
	found := _messages({"connection": _waiting, "group": {"remains": false}})
	found == set()
}

test_a_lookup_that_waits_for_nothing_passes if {
	found := _messages({"connection": {"lookups": ["data.eks.hub"]}})
	found == set()
}

_waiting := {"deferred": [{"lookup": "data.eks.hub", "position": {}, "waits_for": "pool.a"}]}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
