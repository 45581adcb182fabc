package runtask

import (
	"cmp"
	"fmt"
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
	Record   Record    `json:"-"`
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
	// Address is for the log.
	Address string `json:"-"`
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
	maxURL      = 500
)

// Failure is the verdict on a run that could not be checked.
func Failure(cause error) Verdict {
	message := "plangate could not check this run: " + cause.Error()
	return Verdict{Message: message, Record: Record{Cause: message}}
}

func (v Verdict) status() tfe.TaskResultStatus {
	if v.Passed {
		return tfe.TaskPassed
	}
	return tfe.TaskFailed
}

// Fit brings the verdict within the protocol's limits, which also bounds its size.
// A second call changes nothing.
func (v Verdict) Fit() Verdict {
	if v.Record.Counts == nil {
		v.Record.addOutcomes(v.Outcomes)
	}
	v.Record.Cause = text.Clip(v.Record.Cause, maxLine)
	v.Message = text.Clip(text.Line(v.Message), maxLine)
	all := v.Outcomes
	if len(all) > maxOutcomes {
		shown := maxOutcomes - 1
		all = append(all[:shown:shown], Outcome{
			ID:          "more",
			Description: fmt.Sprintf("%d more findings are not shown", len(all)-shown),
			Body:        "A run task can return 250 outcomes. Run `plangate test` on the plan to see them all.",
			Label:       "Not shown",
			Level:       all[shown].Level,
		})
	}
	v.Outcomes = nil
	for _, o := range all {
		v.Outcomes = append(v.Outcomes, o.fit())
	}
	return v
}

func (o Outcome) fit() Outcome {
	o.ID = text.Clip(o.ID, maxID)
	o.Label = text.Clip(o.Label, maxLabel)
	o.Description = text.Clip(text.Line(cmp.Or(strings.TrimSpace(o.Description), o.ID)), maxLine)
	o.Body = clipLines(o.Body)
	o.Address = ""
	// With any other link, HCP Terraform shows none of the result's details.
	isWebLink := strings.HasPrefix(o.URL, "https://") || strings.HasPrefix(o.URL, "http://")
	if !isWebLink || len(o.URL) > maxURL {
		o.URL = ""
	}
	return o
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
func (v Verdict) options() tfe.TaskResultCallbackRequestOptions {
	options := tfe.TaskResultCallbackRequestOptions{Status: v.status(), Message: v.Message}
	for _, o := range v.Outcomes {
		options.Outcomes = append(options.Outcomes, &tfe.TaskResultOutcome{
			OutcomeID: o.ID, Description: o.Description, Body: o.Body, URL: o.URL,
			Tags: map[string][]*tfe.TaskResultTag{"Status": {{Label: o.Label, Level: string(o.Level)}}},
		})
	}
	return options
}
