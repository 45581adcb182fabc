package plangate.rules.kubeconfig_provider_test

import data.plangate.fixture_test as fixture
import data.plangate.lib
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

test_the_default_file_without_exec_fails if {
	found := _messages({"connection": {"default_kubeconfig": true, "exec_skips_kubeconfig": true}})
	found == {"`provider.helm` reads the default kubeconfig file, as this provider does unless told not to"}
}

test_a_context_beside_an_unread_path_fails if {
	found := _messages({"connection": {"arguments": {
		"kubeconfig": {"state": "off", "names": ["config_path"]},
		"context": fixture.given("config_context"),
	}}})
	found == {"`provider.helm` names a kubeconfig context in `config_context`"}
}

test_a_guessed_path_asks_for_source if {
	found := _notes({"connection": {
		"from_plan": true,
		"arguments": {"kubeconfig": object.union(fixture.given("config_path"), {"guessed": true})},
	}})
	found == {[lib.pass_source]}
}

test_a_default_that_exec_could_replace_asks_for_source if {
	found := _notes({"connection": {"from_plan": true, "default_kubeconfig": true, "exec_skips_kubeconfig": true}})
	found == {[lib.pass_source]}
}

test_a_certain_default_asks_for_nothing if {
	found := _notes({"connection": {"from_plan": true, "default_kubeconfig": true}})
	found == {[]}
}

test_a_certain_path_asks_for_nothing if {
	found := _notes({"connection": {
		"from_plan": true, "exec_skips_kubeconfig": true,
		"arguments": {"kubeconfig": fixture.given("config_path")},
	}})
	found == {[]}
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}

_notes(parts) := {violation.notes | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
