package audit

import (
	"cmp"
	"slices"

	"github.com/plangate/plangate/internal/finding"
)

// otherRules stands in byHarm for every rule that is not listed, such as users' own.
const otherRules finding.Rule = "*"

// byHarm puts first the runs that would lose a cluster or its objects now, then
// the providers that may reach the wrong cluster, then the layouts that lead to both.
var byHarm = []finding.Rule{
	"cluster-teardown", "unforgotten-workloads", "unstable-connection",
	"kubeconfig-provider", "unconfigured-provider", "errored-plan",
	"same-state-cluster", "untraced-connection", otherRules,
	"crossed-clusters", "ambient-kubectl", "unordered-access", "deferred-lookup",
	"conflicting-auth", "removed-exec-api", "expiring-token", "expiring-waiver",
}

func harmRank(rule finding.Rule) int {
	if rank := slices.Index(byHarm, rule); rank >= 0 {
		return rank
	}
	return slices.Index(byHarm, otherRules)
}

// compareIn orders two values as the list does.
func compareIn[T comparable](order []T, a, b T) int {
	return cmp.Compare(slices.Index(order, a), slices.Index(order, b))
}

func compareStatuses(a, b Counts) int {
	return compareIn([]Status{Blocked, Warned, Waived, Clean}, a.Status(), b.Status())
}

func compareFindings(a, b Finding) int {
	return cmp.Or(
		compareIn([]finding.Level{finding.Fail, finding.Warn, finding.Waived}, a.Level, b.Level),
		cmp.Compare(harmRank(a.Rule), harmRank(b.Rule)),
	)
}

func compareRules(a, b RuleTotal) int {
	return cmp.Or(
		compareStatuses(a.Counts, b.Counts),
		cmp.Compare(harmRank(a.Rule), harmRank(b.Rule)),
		cmp.Compare(b.Workspaces, a.Workspaces),
		cmp.Compare(a.Rule, b.Rule),
	)
}

// compareWorkspaces goes by the worst finding, then by how much is at stake,
// then by how recently the workspace ran, since a busy one meets the harm sooner.
func compareWorkspaces(a, b Workspace) int {
	if len(a.Findings) == 0 || len(b.Findings) == 0 {
		return cmp.Or(compareStatuses(a.Counts, b.Counts), cmp.Compare(a.Name, b.Name))
	}
	return cmp.Or(
		compareFindings(a.Findings[0], b.Findings[0]),
		cmp.Compare(b.Failures, a.Failures),
		cmp.Compare(b.Workloads(), a.Workloads()),
		cmp.Compare(b.Warnings, a.Warnings),
		cmp.Compare(b.Waived, a.Waived),
		cmp.Compare(b.Run.Date, a.Run.Date),
		cmp.Compare(a.Name, b.Name),
	)
}

// Workloads counts the workloads that the findings affect.
func (w Workspace) Workloads() int {
	affected := map[string]bool{}
	for _, f := range w.Findings {
		for _, address := range f.Workloads {
			affected[address] = true
		}
	}
	return len(affected)
}
