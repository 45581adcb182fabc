package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace"
)

// violation is one element of a rule's result; policies/lib.rego describes it.
type violation struct {
	Rule     finding.Rule     `json:"rule"`
	Address  string           `json:"address"`
	Position finding.Position `json:"position"`
	Message  string           `json:"message"`
	Chain    []string         `json:"chain"`
	Notes    []string         `json:"notes"`
	Fix      string           `json:"fix"`
	Group    *int             `json:"group"`
	Presumed bool             `json:"presumed"`
	// These are passed on to the gate, which decides the finding's level.
	Existing   bool `json:"existing"`
	Advisory   bool `json:"advisory"`
	NeverFails bool `json:"never_fails"`
	Unreadable bool `json:"unreadable"`
}

// compareProof puts the violation with the better proof first.
func compareProof(a, b violation) int {
	return cmp.Or(
		falseFirst(a.NeverFails, b.NeverFails),
		falseFirst(a.Advisory, b.Advisory),
		falseFirst(a.Presumed, b.Presumed),
		cmp.Compare(len(a.Notes), len(b.Notes)),
		cmp.Compare(a.Message, b.Message),
		slices.Compare(a.Chain, b.Chain),
	)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// fold makes one finding of the violations that share a rule and an address. The
// finding takes its text from the best proved of them, and lists the workloads of all.
func fold(violations []violation, facts *trace.Facts, help []finding.Help) ([]finding.Finding, error) {
	slices.SortFunc(violations, func(a, b violation) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Address, b.Address), compareProof(a, b))
	})
	var findings []finding.Finding
	for i, v := range violations {
		if i == 0 || violations[i-1].Rule != v.Rule || violations[i-1].Address != v.Address {
			rule := slices.IndexFunc(help, func(h finding.Help) bool { return h.Rule == v.Rule })
			if rule < 0 {
				return nil, fmt.Errorf("built-in rule %s has no metadata", v.Rule)
			}
			findings = append(findings, v.finding(help[rule]))
		}
		if v.Group != nil {
			addWorkloads(&findings[len(findings)-1], facts.Groups[*v.Group])
		}
	}
	for i := range findings {
		findings[i].Workloads = sortedSet(findings[i].Workloads)
		findings[i].Added = sortedSet(findings[i].Added)
	}
	finding.Sort(findings)
	return findings, nil
}

func (v violation) finding(rule finding.Help) finding.Finding {
	return finding.Finding{
		Rule:       v.Rule,
		Level:      rule.Level,
		Builtin:    true,
		Message:    text.Line(v.Message),
		Address:    v.Address,
		Position:   v.Position,
		Chain:      v.Chain,
		Impact:     rule.Impact,
		Fix:        cmp.Or(text.Line(v.Fix), rule.Fix),
		Notes:      v.Notes,
		Existing:   v.Existing,
		Advisory:   v.Advisory,
		NeverFails: v.NeverFails,
		Unreadable: v.Unreadable,
	}
}

func addWorkloads(f *finding.Finding, group *trace.Group) {
	f.Workloads = append(f.Workloads, group.Workloads...)
	if f.Existing && group.Added {
		f.Added = append(f.Added, group.Workloads...)
	}
}

func sortedSet(addresses []string) []string {
	slices.Sort(addresses)
	return slices.Compact(addresses)
}
