package plangate.rules.unconfigured_provider_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.unconfigured_provider as rule

test_no_endpoint_fails if {
	found := _messages({"connection": {"arguments": {"endpoint": {"state": "unset"}}}})
	found == {"`provider.helm` has no endpoint, so the environment picks the cluster"}
}

test_a_host_with_no_credential_passes if {
	found := _messages({})
	found == set()
}

test_a_kubeconfig_is_left_to_its_own_rule if {
	found := _messages({"connection": {"arguments": {
		"endpoint": {"state": "unset"},
		"kubeconfig": fixture.given("config_path"),
	}}})
	found == set()
}

test_a_raw_kubeconfig_passes if {
	found := _messages({"connection": {"arguments": {
		"endpoint": {"state": "unset"},
		"raw_kubeconfig": fixture.given("raw"),
	}}})
	found == set()
}

test_a_hidden_kubeconfig_passes if {
	found := _messages({"connection": {"arguments": {
		"endpoint": {"state": "unset"},
		"kubeconfig": {"state": "hidden"},
	}}})
	found == set()
}

test_a_hidden_load_switch_passes if {
	found := _messages({"connection": {"arguments": {
		"endpoint": {"state": "unset"},
		"load_kubeconfig": {"state": "hidden"},
	}}})
	found == set()
}

test_a_sound_candidate_passes if {
	found := _messages({
		"connection": {"arguments": {"endpoint": {"state": "unset"}}},
		"group": fixture.either,
	})
	found == set()
}

test_the_pods_own_cluster_passes if {
	found := _messages({"connection": {"arguments": {
		"endpoint": {"state": "unset"},
		"in_cluster": fixture.given("kubeconfig_incluster"),
	}}})
	found == set()
}

test_that_switch_turned_off_fails if {
	found := _messages({"connection": {"arguments": {"endpoint": {"state": "unset"}, "in_cluster": {"state": "off"}}}})
	count(found) == 1
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
