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
	found == {[_source_note]}
}

test_a_default_that_exec_could_replace_asks_for_source if {
	found := _notes({"connection": {"from_plan": true, "default_kubeconfig": true, "exec_skips_kubeconfig": true}})
	found == {[_source_note]}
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

test_a_file_read_by_hand_fails if {
	found := _messages({"connection": {"read_by_hand": ["host", "token"]}})
	found == {"`provider.helm` takes `host`, `token` from a kubeconfig file"}
}

test_a_context_within_a_document_passes if {
	found := _messages({"connection": {"arguments": {
		"raw_kubeconfig": fixture.given("kubeconfig_raw"),
		"context": fixture.given("context"),
	}}})
	found == set()
}

test_the_pods_own_cluster_reads_no_default_file if {
	found := _messages({"connection": {
		"arguments": {"in_cluster": fixture.given("in_cluster")},
		"default_kubeconfig": true,
	}})
	found == set()
}

test_an_unknown_variable_is_named if {
	path := object.union(fixture.given("config_path"), {"variables": ["var.path"]})
	found := _notes({"connection": {"arguments": {"kubeconfig": path}}})
	found == {["This rests on `var.path`, whose value is not known here."]}
}

test_the_fix_spells_this_providers_arguments if {
	found := _fixes({"connection": {
		"arguments": {"endpoint": {"state": "unset"}, "kubeconfig": fixture.given("config_path")},
		"default_kubeconfig": true,
		"surroundings": {"lookup": "data.aks.main", "sign_in": "Run kubelogin."},
	}})
	found == {concat(" ", [
		"Set `kubernetes.host` and `kubernetes.cluster_ca_certificate` from `data.aks.main`,",
		"if that is the cluster it uses today. Run kubelogin.",
		"Set `kubernetes.load_config_file` to `false`.",
		"Remove `kubernetes.config_path`.",
	])}
}

test_the_fix_asks_only_for_what_is_missing if {
	found := _fixes({"connection": {"arguments": {
		"kubeconfig": fixture.given("config_path"),
		"authority": fixture.given("cluster_ca_certificate"),
		"exec": fixture.given("exec"),
	}}})
	found == {"Remove `kubernetes.config_path`."}
}

test_the_fix_keeps_to_exec_where_the_root_uses_it if {
	some fix in _fixes({
		"connection": {"arguments": {"kubeconfig": fixture.given("config_path")}},
		"top": {"connections": {"provider.helm.other": {"arguments": {"exec": fixture.given("exec")}}}},
	})
	contains(fix, "Authenticate with `kubernetes.exec`")
}

test_a_local_cluster_is_pointed_to_a_waiver if {
	some fix in _fixes({"connection": {
		"arguments": {"kubeconfig": fixture.given("config_path")},
		"surroundings": {"local": true},
	}})
	endswith(fix, "waive `kubeconfig-provider` for this root.")
}

test_the_fix_names_no_host_for_a_provider_without_one if {
	some fix in _fixes({
		"connection": {"provider": "kustomization", "arguments": {"kubeconfig": fixture.given("kubeconfig_path")}},
		"top": {"providers": {"kustomization": {"within": "", "arguments": {"raw_kubeconfig": "kubeconfig_raw"}}}},
	})
	startswith(fix, "Set `kubeconfig_raw` to a kubeconfig document")
	endswith(fix, "Remove `kubeconfig_path`.")
}

test_a_provider_with_neither_still_fails if {
	found := _fixes({
		"connection": {"provider": "own", "arguments": {"kubeconfig": fixture.given("file")}},
		"top": {"providers": {"own": {"within": "", "arguments": {}}}},
	})
	found == {"Remove `file`."}
}

_source_note := concat(" ", [
	"The plan hides part of this configuration, and its source could change the verdict.",
	"Check the plan from its root module's folder, or name that folder with `--source`.",
])

_fixes(parts) := {violation.fix | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}

_notes(parts) := {violation.notes | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
