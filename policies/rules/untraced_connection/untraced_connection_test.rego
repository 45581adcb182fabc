package plangate.rules.untraced_connection_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.untraced_connection as rule

test_an_object_that_shows_no_endpoint_fails if {
	found := _verdicts({"connection": _hidden_object})
	found == {["fail", concat(" ", [
		"the endpoint of `provider.helm` cannot be traced:",
		"the keys of its `kubernetes` object are not known, and nothing in it shows one",
	])]}
}

test_a_kubeconfig_in_that_object_is_left_to_its_own_rule if {
	found := _verdicts({"connection": object.union(_hidden_object, _kubeconfig)})
	found == set()
}

test_a_plan_with_no_configuration_fails if {
	found := _verdicts({"connection": {"gaps": [{"kind": "configuration"}]}})
	found == {["fail", "the endpoint of `provider.helm` cannot be traced: the plan has no configuration for it"]}
}

test_a_host_from_a_local_passes if {
	found := _verdicts({"connection": _from_local})
	found == set()
}

test_a_host_from_a_local_fails_when_source_is_unreadable if {
	found := _verdicts({"connection": _from_local, "top": {"source_unreadable": true}})
	found == {["fail", "the endpoint of `provider.helm` cannot be traced: a plan omits the definition of `local.host`"]}
}

test_hidden_arguments_beside_an_endpoint_fail_only_when_source_is_unreadable if {
	hidden := {"arguments": {"kubeconfig": {"state": "hidden"}}}
	_verdicts({"connection": hidden}) == set()

	found := _verdicts({"connection": hidden, "top": {"source_unreadable": true}})
	found == {["fail", "the plan hides the arguments of `provider.helm`, and its source could not be read"]}
}

test_unreadable_source_with_a_settled_provider_passes if {
	found := _verdicts({"top": {"source_unreadable": true}})
	found == set()
}

test_candidates_that_differ_fail if {
	every faulty in [_unconfigured, _kubeconfig, {"unknown": [{"source": "a.b"}]}] {
		found := _verdicts({"connection": faulty, "group": fixture.either})
		found == {["fail", "the plan does not say which of `provider.helm`, `provider.helm.other` these workloads use"]}
	}
}

test_an_unknown_candidate_passes_for_workloads_that_are_new if {
	group := object.union(fixture.either, {"exists": false})
	found := _verdicts({"connection": {"unknown": [{"source": "a.b"}]}, "group": group})
	found == set()
}

test_candidates_that_agree_pass if {
	found := _verdicts({"group": fixture.either})
	found == set()
}

test_a_single_faulty_candidate_is_left_to_its_own_rule if {
	found := _verdicts({"connection": _unconfigured})
	found == set()
}

test_an_endpoint_from_an_unread_module_fails_once if {
	found := _verdicts({"connection": _from_module, "top": {"unseen_modules": [_module]}})
	found == {["fail", "`module.m` was not read, and gives `provider.helm` its endpoint"]}
}

test_an_unread_module_beside_a_sound_provider_passes if {
	found := _verdicts({"top": {"unseen_modules": [_module]}})
	found == set()
}

test_a_faulty_provider_that_is_handed_to_an_unread_module_fails if {
	every fault, connection in {
		"connects through a kubeconfig": _kubeconfig,
		"has no endpoint": _unconfigured,
		"reaches `eks.main` in the same state": fixture.linked,
		"cannot be traced: it comes from `module.m`, which was not read": _from_module,
	} {
		found := _verdicts(_offering(connection, "handed"))
		found == {["fail", concat("", ["`module.m` was not read and is meant to use `provider.helm.edge`, which ", fault])]}
	}
}

test_a_faulty_provider_that_unread_modules_only_inherit_warns_once if {
	found := _verdicts(_offering(_unconfigured, "inherits"))
	found == {["warn", "`module.m` was not read and may use `provider.helm.edge`, which has no endpoint"]}
}

test_a_sound_provider_may_go_to_an_unread_module if {
	every way in ["handed", "inherits"] {
		_verdicts(_offering({}, way)) == set()
	}
}

test_the_fix_for_an_upload_names_no_flag if {
	facts := fixture.facts({"connection": object.union(_hidden_object, {"from_plan": true}), "top": {"uploaded": true}})
	found := rule.violations with input as facts
	fixes := {violation.fix | some violation in found}
	fixes == {"Start a new run whose uploaded configuration holds this module's source."}
}

test_the_fix_for_an_output_that_a_stub_lacks_is_about_the_module if {
	found := rule.violations with input as fixture.facts({"connection": _from_module})
	some violation in found
	startswith(violation.fix, "List that output in the module's entry in the settings' catalogue. Or run")
}

_hidden_object := {"gaps": [{"kind": "object", "name": "kubernetes"}]}

_from_local := {"gaps": [{"kind": "local", "name": "local.host"}]}

_from_module := {"gaps": [{"kind": "module", "name": "module.m"}]}

_unconfigured := {"arguments": {"endpoint": {"state": "unset"}}}

_kubeconfig := {"arguments": {"kubeconfig": fixture.given("config_path")}}

_module := {"address": "module.m", "position": {}}

# A second module inherits the provider too, and must add no finding.
_offering(connection, way) := {"top": {
	"offered": {"provider.helm.edge": object.union(fixture.sound, connection)},
	"unseen_modules": array.concat(
		[object.union(_module, {way: ["provider.helm.edge"]})],
		[{"address": "module.n", "position": {}, "inherits": ["provider.helm.edge"]}],
	),
}}

_verdicts(parts) := {[_level(violation), violation.message] | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}

_level(violation) := "warn" if {
	violation.advisory
} else := "fail"
