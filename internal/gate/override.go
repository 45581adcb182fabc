package gate

import (
	"slices"
	"time"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/text"
)

// waive applies the waivers, and then an override to whatever they leave.
// Warnings count too, since --fail-on-warn makes them block.
func (g *Gate) waive(findings []finding.Finding, subject Subject) []finding.Finding {
	scope := subject.scope()
	findings = g.Settings.Waive(findings, scope)
	override := g.Settings.Override(scope)
	if override == nil {
		return findings
	}
	for i := range findings {
		f := &findings[i]
		if f.Level == finding.Fail || f.Level == finding.Warn {
			f.Level = finding.Waived
			f.Override = override
			f.Notes = append(slices.Clip(f.Notes), override.Note())
		}
	}
	return findings
}

// Unchecked is the end of a check that failed, in the gate or before it. It returns
// the cause, unless an override lets the subject through; its result then says so.
func (g *Gate) Unchecked(subject Subject, cause error) ([]finding.Result, error) {
	override := g.Settings.Override(subject.scope())
	if override == nil {
		return nil, cause
	}
	return []finding.Result{{
		Name: subject.Name,
		// The built-in namespace would be dropped by --skip-builtins-for.
		Namespace: "override",
		Findings: []finding.Finding{{
			Rule:     finding.Unchecked,
			Level:    finding.Waived,
			Builtin:  true,
			Address:  subject.Run.Workspace,
			Message:  "this run could not be checked: " + text.Cause(cause),
			Notes:    []string{override.Note()},
			Override: override,
		}},
	}}, nil
}

func (s Subject) scope() settings.Scope {
	return settings.Scope{
		Workspace:    s.Run.Workspace,
		Organization: s.Run.Organization,
		Planned:      s.Plan != nil || s.Source == nil,
		Now:          time.Now(),
	}
}
