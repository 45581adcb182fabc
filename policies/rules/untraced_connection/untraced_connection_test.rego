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

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
