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
	Group    *int             `json:"group"`
	Presumed bool             `json:"presumed"`
	Existing bool             `json:"existing"`
	// Blocks raises a warning rule's finding to a failure.
	Blocks bool `json:"blocks"`
}

// fold makes one finding of the violations that share a rule and an address. It
// speaks through the one with the best proof, and lists the workloads of all.
func fold(violations []violation, facts *trace.Facts, help []finding.Help) ([]finding.Finding, error) {
	slices.SortFunc(violations, func(a, b violation) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Address, b.Address), compareBool(b.Blocks, a.Blocks),
			compareBool(a.Presumed, b.Presumed), slices.Compare(a.Chain, b.Chain), cmp.Compare(a.Message, b.Message))
	})
	var findings []finding.Finding
	for _, v := range violations {
		if last := len(findings) - 1; last < 0 || findings[last].Rule != v.Rule || findings[last].Address != v.Address {
			i := slices.IndexFunc(help, func(h finding.Help) bool { return h.Rule == v.Rule })
			if i < 0 {
				return nil, fmt.Errorf("built-in rule %s has no level", v.Rule)
			}
			f := finding.Finding{
				Rule: v.Rule, Level: help[i].Level, Message: text.Line(v.Message), Address: v.Address, Position: v.Position,
				Chain: v.Chain, Impact: help[i].Impact, Fix: help[i].Fix, Notes: v.Notes, Builtin: true, Existing: v.Existing,
			}
			if v.Blocks {
				f.Level = finding.Fail
			}
			findings = append(findings, f)
		}
		if f := &findings[len(findings)-1]; v.Group != nil {
			f.Workloads = append(f.Workloads, facts.Groups[*v.Group].Workloads...)
		}
	}
	for i := range findings {
		slices.Sort(findings[i].Workloads)
		findings[i].Workloads = slices.Compact(findings[i].Workloads)
	}
	finding.Sort(findings)
	return findings, nil
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
