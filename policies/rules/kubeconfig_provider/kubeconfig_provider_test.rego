package plangate.rules.kubeconfig_provider_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.kubeconfig_provider as rule

test_a_path_fails if {
	found := _messages({"connection": {"arguments": {"kubeconfig": fixture.given("config_path")}}})
	found == {"`provider.helm` reads a kubeconfig file, named by `config_path`"}
}

test_a_context_fails if {
	found := _messages({"connection": {"arguments": {"context": fixture.given("config_context")}}})
	found == {"`provider.helm` names a kubeconfig context in `config_context`"}
}

test_the_default_file_fails if {
	found := _messages({"connection": {"default_kubeconfig": true}})
	found == {"`provider.helm` reads the default kubeconfig file, as this provider does unless told not to"}
}

test_asking_for_the_default_file_fails if {
	found := _messages({"connection": {"arguments": {"load_kubeconfig": fixture.given("load_config_file")}}})
	found == {"`provider.helm` reads the default kubeconfig file, as this provider does unless told not to"}
}

test_loading_switched_off_passes if {
	found := _messages({"connection": {"arguments": {
		"kubeconfig": fixture.given("config_path"),
		"load_kubeconfig": {"state": "off"},
	}}})
	found == set()
}

test_dev_null_passes if {
	found := _messages({"connection": {"arguments": {"kubeconfig": {"state": "off"}}, "default_kubeconfig": true}})
	found == set()
}

test_exec_in_place_of_the_default_file_passes if {
	found := _messages({"connection": {
		"arguments": {"exec": fixture.given("exec")},
		"default_kubeconfig": true, "exec_skips_kubeconfig": true,
	}})
	found == set()
}

test_exec_beside_the_default_file_fails if {
	found := _messages({"connection": {"arguments": {"exec": fixture.given("exec")}, "default_kubeconfig": true}})
	found == {"`provider.helm` reads the default kubeconfig file, as this provider does unless told not to"}
}

test_a_sound_candidate_passes if {
	found := _messages({
		"connection": {"arguments": {"kubeconfig": fixture.given("config_path")}},
		"group": fixture.either,
	})
	found == set()
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
