package plangate.rules.untraced_connection_test

import data.plangate.fixture_test as fixture
import data.plangate.main

_no_endpoint := {"arguments": {"endpoint": {"state": "unset"}}}

_implied := object.union(_no_endpoint, {"implied": true})

_unit_verdicts(connection, part) := {[violation.rule, object.get(violation, "advisory", false)] |
	unread := object.union({"position": {}, "name": "a"}, part)
	facts := fixture.facts({"connection": connection, "top": {"unread": [unread], "offered": _by_hand}})
	some violation in main.violations with input as facts
}

_by_hand := {"provider.kubernetes": object.union(fixture.sound, {"read_by_hand": ["host"]})}

test_fails_where_missing_code_may_hold_the_endpoint if {
	_unit_verdicts(_implied, {"kind": "code"}) == {["untraced-connection", false]}
	_unit_verdicts(_no_endpoint, {"kind": "override"}) == {["untraced-connection", false]}
}

test_warns_where_a_hook_may_write_the_provider if {
	_unit_verdicts(_implied, {"kind": "hook"}) == {["untraced-connection", true]}
}

test_leaves_a_written_block_to_its_own_rule_where_code_can_only_be_added if {
	_unit_verdicts(_no_endpoint, {"kind": "code"}) == {["unconfigured-provider", false]}
	["unconfigured-provider", false] in _unit_verdicts(_no_endpoint, {"kind": "hook"})
}

test_fails_only_for_a_faulty_provider_that_is_meant_for_the_unread_module if {
	module := {"kind": "module", "cause": "remote"}
	_unit_verdicts({}, object.union(module, {"handed": ["provider.kubernetes"]})) == {["untraced-connection", false]}
	_unit_verdicts({}, object.union(module, {"inherits": ["provider.kubernetes"]})) == {["untraced-connection", true]}
}

test_is_silent_about_added_code_beside_a_sound_provider if count(_unit_verdicts({}, {"kind": "code"})) == 0
