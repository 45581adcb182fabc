package gate

import (
	"github.com/plangate/plangate/internal/finding"
)

const planDecides = "This rests on something that only the plan can show, so the check after the plan decides."

// level gives each finding its final level, and drops those of rules that are off.
func (g *Gate) level(findings []finding.Finding, onlyThePlanCanTell func(finding.Finding) bool) []finding.Finding {
	findings = g.Settings.Level(findings)
	for i, f := range findings {
		if f.Level == finding.Fail && onlyThePlanCanTell(f) {
			findings[i].Lower(planDecides)
		}
	}
	return findings
}
