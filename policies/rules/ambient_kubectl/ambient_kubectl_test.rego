package plangate.rules.ambient_kubectl_test

import data.plangate.fixture_test as fixture
import data.plangate.rules.ambient_kubectl as rule

test_a_command_warns if {
	found := _messages(_running("provisioner", "helm", false))
	found == {"a provisioner of `a.b` runs helm on the default kubeconfig"}
}

test_a_rewrite_warns if {
	found := _messages(_running("provisioner", "aws", true))
	found == {"a provisioner of `a.b` rewrites the default kubeconfig with aws"}
}

test_an_action_warns if {
	found := _messages(_running("action", "kubectl", false))
	found == {"the action `a.b` runs kubectl on the default kubeconfig"}
}

test_a_file_warns if {
	found := _messages(_running("file", "a write", true))
	found == {"`a.b` rewrites the default kubeconfig"}
}

test_no_command_passes if {
	found := _messages({})
	found == set()
}

_running(kind, tool, rewrites) := {"top": {"commands": [command]}} if {
	command := {"address": "a.b", "position": {}, "kind": kind, "tool": tool, "rewrites": rewrites}
}

_messages(parts) := {violation.message | some violation in found} if {
	facts := fixture.facts(parts)
	found := rule.violations with input as facts
}
