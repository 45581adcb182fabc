package settings

import (
	"cmp"

	"github.com/plangate/plangate/internal/finding"
)

// TurnsOff reports whether the rule's findings are dropped.
func (s *Settings) TurnsOff(rule finding.Help) bool {
	return cmp.Or(s.levels[rule.Rule], s.levels[rule.RegoName]) == Off
}
