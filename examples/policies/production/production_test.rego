package main_test

import data.main

_context(workspace) := {
	"run": {"workspace": workspace},
	"facts": {"connections": {"provider.helm": {"lookups": ["data.aws_eks_cluster.main"]}}},
}

_plan(cluster) := {"prior_state": {"values": {"root_module": {"resources": [{
	"mode": "data",
	"type": "aws_eks_cluster",
	"name": "main",
	"values": {"name": cluster},
}]}}}}

test_production_workspace_on_a_staging_cluster_fails if {
	found := main.deny_other_cluster with input as _plan("staging") with data.plangate as _context("prod-web")
	count(found) == 1
}

test_production_workspace_on_a_production_cluster_passes if {
	found := main.deny_other_cluster with input as _plan("prod-eu") with data.plangate as _context("prod-web")
	found == set()
}

test_other_workspaces_pass if {
	found := main.deny_other_cluster with input as _plan("staging") with data.plangate as _context("lab")
	found == set()
}
