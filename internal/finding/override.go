package finding

import (
	"fmt"
	"time"

	"github.com/plangate/plangate/internal/text"
)

// Unchecked is the rule of the finding that stands for a run which an override or
// the advisory list let through without a check.
const Unchecked Rule = "unchecked-run"

// Override is the operator's permission for one workspace to pass in an emergency.
type Override struct {
	Workspace string
	// Organization is empty if the override holds in any.
	Organization  string
	Until         time.Time
	Reason, Owner string
	// Line is its place in the settings.
	Line int
}

// OverrideStatus says whether an override holds.
type OverrideStatus string

// The statuses of an override.
const (
	InForce OverrideStatus = "in-force"
	Ended   OverrideStatus = "ended"
	// Refused ends too far ahead.
	Refused OverrideStatus = "refused"
)

// StatusAt returns the override's status at a time.
func (o *Override) StatusAt(now time.Time) OverrideStatus {
	// The limit keeps an emergency measure from being forgotten in place.
	const longest = 48 * time.Hour
	switch {
	case !now.Before(o.Until):
		return Ended
	case o.Until.After(now.Add(longest)):
		return Refused
	}
	return InForce
}

// Refusal says why an override with that status does not hold.
func (o *Override) Refusal() string {
	return fmt.Sprintf("The override for %s on line %d of the settings is refused, "+
		"since it ends more than 48 hours ahead. Give it an earlier `until`, or use a waiver.",
		text.Span(o.Workspace), o.Line)
}

// Note says who allowed the run, for how long and why.
func (o *Override) Note() string {
	return fmt.Sprintf("Allowed by the override of %s until %s: %s",
		text.Span(o.Owner), o.Until.UTC().Format(time.RFC3339), text.Span(o.Reason))
}
