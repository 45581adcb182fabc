package settings

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// ExpiringWaiver is the warning that a waiver in use is about to end.
const ExpiringWaiver finding.Rule = "expiring-waiver"

// Scope is what decides whether a waiver or an override applies.
type Scope struct {
	// Workspace and Organization are empty when they are not known.
	Workspace, Organization string
	// Planned is false for source alone.
	Planned bool
	Now     time.Time
}

// Level applies the rules' levels and the ratchet.
func (s *Settings) Level(findings []finding.Finding) []finding.Finding {
	for i := range findings {
		f := &findings[i]
		if f.Level != finding.Waived {
			f.Level = cmp.Or(s.levels[f.Rule], s.levels[f.RegoName], f.Level)
		}
		if s.ratchet && f.Existing && f.Level == finding.Fail {
			f.Lower("With `existing: warn`, only a plan that newly mixes a state is blocked.")
		}
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Level == Off })
}

// Waive marks the findings that a waiver covers, and warns of waivers that end soon.
func (s *Settings) Waive(findings []finding.Finding, scope Scope) []finding.Finding {
	var ending []*Waiver
	for i := range findings {
		f := &findings[i]
		covering := s.Covering(f, scope)
		if len(covering) == 0 || f.Level == finding.Waived {
			continue
		}
		switch w := covering[0]; {
		case w.Expired(scope.Now):
			f.Notes = append(slices.Clip(f.Notes), fmt.Sprintf("The waiver of %s expired on %s.", text.Span(w.Owner), w.Expires))
		default:
			until := ""
			if w.Expires != "" {
				until = " until " + string(w.Expires)
			}
			f.Level, f.WaiverLine = finding.Waived, w.Line
			f.Notes = append(slices.Clip(f.Notes), fmt.Sprintf("Waived by %s%s: %s", text.Span(w.Owner), until, text.Span(w.Reason)))
			if w.EndsSoon(scope.Now) && !slices.Contains(ending, w) {
				ending = append(ending, w)
			}
		}
	}
	for _, w := range ending {
		findings = append(findings, finding.Finding{
			Rule: ExpiringWaiver, Level: finding.Warn, Builtin: true, Address: string(w.Rule),
			Message: fmt.Sprintf("the waiver of %s for %s ends on %s", text.Span(w.Owner), text.Span(string(w.Rule)), w.Expires),
			Impact:  "After that day the waived finding counts again.",
			Fix:     "Fix the waived finding, or ask the waiver's owner to extend it.",
		})
	}
	return findings
}
