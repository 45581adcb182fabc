package plangate.rules.untraced_connection_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.untraced_connection as rule

test_a_gap_warns if {
	found := _messages({"connection": {"gaps": [{"kind": "local", "name": "local.host"}]}})
	found == {"the endpoint of `provider.helm` cannot be traced: a plan omits the definition of `local.host`"}
}

test_an_unseen_module_is_reported_once if {
	found := _messages({
		"connection": {"gaps": [{"kind": "module", "name": "module.m"}]},
		"top": {"unseen_modules": [{"address": "module.m", "position": {}}]},
	})
	found == {"`module.m` is not downloaded or not known, and could hold a cluster or workloads"}
}

test_candidates_that_differ_warn if {
	found := _messages({"connection": {"arguments": {"endpoint": {"state": "unset"}}}, "group": fixture.either})
	found == {"the plan does not say which of `provider.helm`, `provider.helm.other` these workloads use"}
}

test_hidden_arguments_with_unreadable_source_are_reported if {
	found := _messages({
		"connection": {"arguments": {"kubeconfig": {"state": "hidden"}}},
		"top": {"source_unreadable": true},
	})
	found == {"the plan hides the arguments of `provider.helm`, and its source could not be read"}
}

test_hidden_arguments_with_a_traced_endpoint_pass if {
	found := _messages({"connection": {"arguments": {"kubeconfig": {"state": "hidden"}}}})
	found == set()
}

test_candidates_that_agree_pass if {
	found := _messages({"group": fixture.either})
	found == set()
}

test_unreadable_source_with_a_settled_provider_passes if {
	found := _messages({"top": {"source_unreadable": true}})
	found == set()
}

test_a_gap_in_another_module_is_reported_too if {
	found := _messages({
		"connection": {"gaps": [{"kind": "module", "name": "module.n"}]},
		"top": {"unseen_modules": [{"address": "module.m", "position": {}}]},
	})
	found == {
		"`module.m` is not downloaded or not known, and could hold a cluster or workloads",
		"the endpoint of `provider.helm` cannot be traced: it comes from `module.n`, which is not downloaded",
	}
}

test_hidden_arguments_with_a_gap_are_reported_once if {
	found := _messages({
		"connection": {"arguments": {"kubeconfig": {"state": "hidden"}}, "gaps": [{"kind": "configuration"}]},
		"top": {"source_unreadable": true},
	})
	found == {"the endpoint of `provider.helm` cannot be traced: the plan has no configuration for it"}
}

test_a_single_faulty_candidate_is_left_to_its_own_rule if {
	found := _messages({"connection": {"arguments": {"endpoint": {"state": "unset"}}}})
	found == set()
}

test_a_gap_blocks_only_when_source_is_unreadable if {
	every unreadable in [true, false] {
		_blocks({
			"connection": {"gaps": [{"kind": "local", "name": "local.host"}]},
			"top": {"source_unreadable": unreadable},
		}) == {unreadable}
	}
}

test_candidates_that_differ_block_only_when_source_is_unreadable if {
	every unreadable in [true, false] {
		_blocks({
			"connection": {"arguments": {"endpoint": {"state": "unset"}}},
			"group": fixture.either,
			"top": {"source_unreadable": unreadable},
		}) == {unreadable}
	}
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}

_blocks(parts) := {violation.blocks | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
