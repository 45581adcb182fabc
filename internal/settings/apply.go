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

// ExpiringWaiverHelp describes that warning beside the built-in rules.
var ExpiringWaiverHelp = finding.Help{
	Rule:   ExpiringWaiver,
	Level:  finding.Warn,
	Title:  "A waiver that is in use should not be about to expire",
	Impact: "After the waiver's last day, the waived finding counts again.",
	Fix:    "Fix the waived finding, or ask the waiver's owner to extend it.",
}

// Scope is what decides whether a waiver or an override applies.
type Scope struct {
	// The names are empty when they are not known.
	Workspace, TerraformWorkspace, Organization string
	// Planned is false for source alone.
	Planned bool
	Now     time.Time
}

// LevelOf returns the level that the file gives a rule under any of its names. It
// is empty if the file gives none.
func (s *Settings) LevelOf(names ...finding.Rule) finding.Level {
	for _, name := range names {
		if level := s.levels[name]; level != "" {
			return level
		}
	}
	return ""
}

// TurnsOff reports whether the rule's findings are dropped.
func (s *Settings) TurnsOff(rule finding.Help) bool {
	return s.LevelOf(rule.Rule, rule.RegoName) == Off
}

// Existing returns what to do about a state that is already mixed.
func (s *Settings) Existing() Existing { return cmp.Or(s.existing, FailExisting) }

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
			f.Level = finding.Waived
			f.WaiverLine = w.Line
			note := fmt.Sprintf("Waived by %s%s: %s", text.Span(w.Owner), until, text.Span(w.Reason))
			f.Notes = append(slices.Clip(f.Notes), note)
			if w.EndsSoon(scope.Now) && !slices.Contains(ending, w) {
				ending = append(ending, w)
			}
		}
	}
	for _, w := range ending {
		findings = append(findings, finding.Finding{
			Rule:    ExpiringWaiver,
			Level:   ExpiringWaiverHelp.Level,
			Builtin: true,
			Address: string(w.Rule),
			Message: fmt.Sprintf("the waiver of %s for %s ends on %s", text.Span(w.Owner), text.Span(string(w.Rule)), w.Expires),
			Impact:  ExpiringWaiverHelp.Impact,
			Fix:     ExpiringWaiverHelp.Fix,
		})
	}
	return findings
}
