package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/text"
)

// settle applies the waivers to a result, then an override to whatever they leave,
// and then the advisory list. It also says whose result it is.
func (g *Gate) settle(result *finding.Result, subject Subject) {
	scope := subject.scope()
	result.Workspace = scope.Workspace
	result.TerraformWorkspace = scope.TerraformWorkspace
	result.Contact = g.Settings.Contact
	result.Findings = g.Settings.Waive(result.Findings, scope)
	override := g.Settings.Override(scope)
	if override != nil {
		applyOverride(result.Findings, override)
	}
	if result.Namespace != finding.BuiltinNamespace {
		return
	}
	if refused := g.Settings.RefusedOverride(scope); refused != nil && override == nil {
		result.Notices = append(slices.Clip(result.Notices), refused.Refusal())
	}
	if g.isAdvisory(subject) {
		applyAdvisory(result)
	}
}

// applyOverride lets warnings through too, since --fail-on-warn makes them block.
func applyOverride(findings []finding.Finding, override *finding.Override) {
	for i := range findings {
		f := &findings[i]
		if f.Level == finding.Fail || f.Level == finding.Warn {
			f.Level = finding.Waived
			f.Override = override
			f.Notes = append(slices.Clip(f.Notes), override.Note())
		}
	}
}

func (g *Gate) isAdvisory(subject Subject) bool {
	return !g.IgnoresAdvisory && g.Settings.IsAdvisory(subject.Run.Workspace)
}

func applyAdvisory(result *finding.Result) {
	result.Advisory = true
	for i := range result.Findings {
		if f := &result.Findings[i]; f.Level == finding.Fail {
			f.WillBlock = true
			f.Lower("This workspace is advisory, so the run is not stopped. This will block once it no longer is.")
		}
	}
}

// Unchecked is the end of a check that failed, in the gate or before it. It returns the
// cause, unless an override or the advisory list lets the subject through; its result then says so.
func (g *Gate) Unchecked(subject Subject, cause error) ([]finding.Result, error) {
	result := finding.Result{
		Name: subject.Name,
		// The built-in namespace would be dropped by --skip-builtins-for.
		Namespace: "override",
		Workspace: subject.Run.Workspace,
		Contact:   g.Settings.Contact,
		Findings: []finding.Finding{{
			Rule:    finding.Unchecked,
			Level:   finding.Fail,
			Builtin: true,
			OneRun:  true,
			Address: subject.Run.Workspace,
			Message: "this run could not be checked: " + text.Cause(cause),
		}},
	}
	switch override := g.Settings.Override(subject.scope()); {
	case override != nil:
		applyOverride(result.Findings, override)
	// Users' own rules keep their levels, and one of them might have failed.
	case g.isAdvisory(subject) && !g.HasOwnRules():
		result.Namespace = "advisory"
		applyAdvisory(&result)
	default:
		return nil, g.withRefusal(subject, cause)
	}
	return []finding.Result{result}, nil
}

// HasOwnRules reports whether users' Rego could add a finding.
func (g *Gate) HasOwnRules() bool {
	if g.Policies == nil {
		return g.OwnRulesElsewhere
	}
	return len(g.Policies.Help()) > 0
}

// withRefusal says once why an override did not help, although a cause may come here twice.
func (g *Gate) withRefusal(subject Subject, cause error) error {
	override := g.Settings.RefusedOverride(subject.scope())
	if override == nil || strings.Contains(cause.Error(), override.Refusal()) {
		return cause
	}
	return fmt.Errorf("%w. %s", cause, override.Refusal())
}

func (s Subject) scope() settings.Scope {
	return settings.Scope{
		Workspace:          s.Run.Workspace,
		TerraformWorkspace: s.Run.TerraformWorkspace,
		Organization:       s.Run.Organization,
		Planned:            s.Plan != nil || s.Source == nil,
		Now:                time.Now(),
	}
}
