package audit

import (
	"cmp"
	"slices"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
)

func helpOf(rule finding.Rule) (help finding.Help, rank int) {
	// An error here would have failed every check before there was a report.
	all, _ := rules.Help()
	rank = slices.IndexFunc(all, func(h finding.Help) bool { return h.Rule == rule })
	if rule == settings.ExpiringWaiver {
		return settings.ExpiringWaiverHelp, len(all)
	}
	if rank < 0 {
		// Users' own rules come after the built-in ones of their kind.
		return finding.Help{Level: finding.Fail}, len(all)
	}
	return all[rank], rank
}

// compareHarm goes by the rules' metadata. First come the runs that would do harm now, then the
// providers that may reach the wrong cluster, and then the layouts that lead to both.
func compareHarm(a, b finding.Rule) int {
	first, firstRank := helpOf(a)
	second, secondRank := helpOf(b)
	trueFirst := []bool{true, false}
	return cmp.Or(
		compareIn([]finding.Level{finding.Fail, finding.Warn}, first.Level, second.Level),
		compareIn(trueFirst, first.IsAboutOneRun(), second.IsAboutOneRun()),
		compareIn(trueFirst, first.WrongCluster, second.WrongCluster),
		cmp.Compare(firstRank, secondRank),
	)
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
		compareHarm(a.Rule, b.Rule),
	)
}

func compareRules(a, b RuleTotal) int {
	return cmp.Or(
		compareStatuses(a.Counts, b.Counts),
		compareHarm(a.Rule, b.Rule),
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
