package finding

import (
	"fmt"
	"time"

	"github.com/plangate/plangate/internal/text"
)

// Unchecked is the rule of the finding that stands for a run which an override let
// through without a check.
const Unchecked Rule = "unchecked-run"

// Override is the operator's permission for one workspace to pass in an emergency.
type Override struct {
	Workspace string
	// Organization is empty if the override holds in any.
	Organization  string
	Until         time.Time
	Reason, Owner string
}

// Note says who allowed the run, for how long and why.
func (o *Override) Note() string {
	return fmt.Sprintf("Allowed by the override of %s until %s: %s",
		text.Span(o.Owner), o.Until.UTC().Format(time.RFC3339), text.Span(o.Reason))
}
