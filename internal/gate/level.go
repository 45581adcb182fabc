package gate

import (
	"slices"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/settings"
)

// level gives each finding its level, and drops those of rules that are off. No
// other place changes a level, until a waiver, an override or the advisory list lets a finding through.
func (g *Gate) level(findings []finding.Finding, onlyThePlanCanTell func(finding.Finding) bool) []finding.Finding {
	for i := range findings {
		f := &findings[i]
		// A Rego exception has already let this one through.
		if f.Level == finding.Waived {
			continue
		}
		f.Level = g.configuredLevel(f)
		if f.Level == finding.Fail && f.Existing {
			g.applyRatchet(f)
		}
		if f.Level == finding.Fail && onlyThePlanCanTell(*f) {
			f.Lower("This rests on something that only the plan can show, so the check after the plan decides.")
		}
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Level == settings.Off })
}

// configuredLevel returns the level that the settings give the finding, or else its default.
func (g *Gate) configuredLevel(f *finding.Finding) finding.Level {
	chosen := g.Settings.LevelOf(f.Rule, f.RegoName)
	switch {
	case chosen == finding.Warn && f.Unreadable:
		// Breaking the source must not be a way past the gate.
		return finding.Fail
	case f.NeverFails && chosen != settings.Off:
		return finding.Warn
	case chosen != "":
		return chosen
	case f.Advisory:
		return finding.Warn
	}
	return f.Level
}

// applyRatchet lowers the failure of a state that was already mixed, as far as the settings allow.
func (g *Gate) applyRatchet(f *finding.Finding) {
	switch existing := g.Settings.Existing(); {
	case existing == settings.WarnExisting:
		f.Lower("With `existing: warn`, only a plan that newly mixes a state is blocked.")
	case existing == settings.FreezeExisting && len(f.Added) == 0:
		f.Lower("With `existing: freeze`, only a plan that adds a workload to this state is blocked.")
	case existing == settings.FreezeExisting:
		note := "With `existing: freeze`, this state takes no new workloads, and the plan adds " + someOf(f.Added) +
			". Put what is new in a state of its own."
		f.Notes = append(slices.Clip(f.Notes), note)
	}
}
