package runtask

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/plangate/plangate/internal/text"
)

// Verdict is the answer to a run.
type Verdict struct {
	Passed bool `json:"passed"`
	// Message is one line.
	Message string `json:"message"`
	// Outcomes come gravest first, since only so many can be sent.
	Outcomes []Outcome `json:"outcomes,omitempty"`
	// Unchecked is set on the failure of a run that could not be checked.
	Unchecked bool `json:"unchecked,omitzero"`
}

// Outcome is one finding.
type Outcome struct {
	ID string `json:"id"`
	// Description is one line, and Body is Markdown in which no construct spans
	// lines, so that it can be cut after any.
	Description string `json:"description"`
	Body        string `json:"body"`
	URL         string `json:"url,omitempty"`
	Label       string `json:"label"`
	Level       Level  `json:"level"`
}

// Level colours an outcome's tag.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Info    Level = "info"
)

// The protocol's limits.
const (
	maxLine     = 1000
	maxOutcomes = 250
	maxID       = 64
	maxBody     = 10_000
	maxLabel    = 32
)

func unchecked(cause error) Verdict {
	return Verdict{Unchecked: true, Message: "plangate could not check this run: " + cause.Error()}
}

func (v Verdict) status() tfe.TaskResultStatus {
	if v.Passed {
		return tfe.TaskPassed
	}
	return tfe.TaskFailed
}

// fit brings the verdict within the protocol's limits.
func (v Verdict) fit() Verdict {
	v.Message, v.Outcomes = text.Clip(text.Line(v.Message), maxLine), slices.Clone(v.Outcomes)
	if more := len(v.Outcomes) - (maxOutcomes - 1); more > 1 {
		v.Outcomes = append(v.Outcomes[:maxOutcomes-1], Outcome{
			ID: "more", Description: fmt.Sprintf("%d more findings are not shown", more), Label: "Not shown", Level: v.Outcomes[maxOutcomes-1].Level,
			Body: "A run task can return 250 outcomes. Run `plangate test` on the plan to see them all.",
		})
	}
	for i := range v.Outcomes {
		o := &v.Outcomes[i]
		o.ID, o.Label = text.Clip(o.ID, maxID), text.Clip(o.Label, maxLabel)
		o.Description, o.Body = text.Clip(text.Line(cmp.Or(strings.TrimSpace(o.Description), o.ID)), maxLine), clipLines(o.Body)
	}
	return v
}

// clipLines drops whole lines, since half a code span would let its text out.
func clipLines(body string) string {
	const mark = "\n\n(shortened)"
	if len(body) <= maxBody {
		return body
	}
	return body[:max(strings.LastIndexByte(body[:maxBody-len(mark)], '\n'), 0)] + mark
}

// options leaves each Type empty: go-tfe takes it for an ID, and then drops
// the attributes.
func (v Verdict) options(withOutcomes bool) tfe.TaskResultCallbackRequestOptions {
	options := tfe.TaskResultCallbackRequestOptions{Status: v.status(), Message: v.Message}
	for i := 0; i < len(v.Outcomes) && withOutcomes; i++ {
		o := v.Outcomes[i]
		options.Outcomes = append(options.Outcomes, &tfe.TaskResultOutcome{
			OutcomeID: o.ID, Description: o.Description, Body: o.Body, URL: o.URL,
			Tags: map[string][]*tfe.TaskResultTag{"Status": {{Label: o.Label, Level: string(o.Level)}}},
		})
	}
	return options
}
