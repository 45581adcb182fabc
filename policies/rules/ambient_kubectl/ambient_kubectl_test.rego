package plangate.rules.ambient_kubectl_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.ambient_kubectl as rule

test_a_command_warns if {
	found := _messages({"top": {"commands": [{"address": "a.b", "position": {}, "tool": "helm", "rewrites": false}]}})
	found == {"a provisioner of `a.b` runs helm on the default kubeconfig"}
}

test_a_rewrite_warns if {
	found := _messages({"top": {"commands": [{"address": "a.b", "position": {}, "tool": "aws", "rewrites": true}]}})
	found == {"a provisioner of `a.b` rewrites the default kubeconfig with aws"}
}

test_no_command_passes if {
	found := _messages({})
	found == set()
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
