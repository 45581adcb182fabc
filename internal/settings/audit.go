package settings

import (
	"cmp"

	"github.com/plangate/plangate/internal/finding"
)

// WithoutOverrides returns the settings as they are outside an outage.
func (s *Settings) WithoutOverrides() *Settings {
	lasting := *s
	lasting.overrides = nil
	return &lasting
}

// TurnsOff reports whether the rule's findings are dropped.
func (s *Settings) TurnsOff(rule finding.Help) bool {
	return cmp.Or(s.levels[rule.Rule], s.levels[rule.RegoName]) == Off
}
