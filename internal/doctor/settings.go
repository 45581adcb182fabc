package doctor

import (
	"errors"
	"fmt"
	"time"

	"github.com/plangate/plangate/internal/audit"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/text"
)

// Settings lists every fault in a settings file. It returns the settings too, which
// are the defaults if the file is refused.
func Settings(name string, known settings.Known, now time.Time) (Diagnosis, *settings.Settings, error) {
	d := Diagnosis{Title: "Settings: " + name}
	at := func(line int) string { return finding.Position{File: name, Line: line}.String() }
	s, err := settings.Load(name, known)
	if faults, ok := errors.AsType[settings.Faults](err); ok {
		for _, fault := range faults {
			d.add(Problem{IsFault: true, Where: at(fault.Position.Line), Message: fault.Problem})
		}
		return d, &settings.Settings{}, nil
	}
	if err != nil {
		return d, nil, err
	}
	for _, o := range s.Overrides {
		problem := Problem{Where: at(o.Line), Message: "the override for " + text.Span(o.Workspace)}
		switch o.StatusAt(now) {
		case finding.Refused:
			problem.IsFault = true
			problem.Message += " is refused, since it ends more than 48 hours ahead"
			problem.Change = "Give it an earlier `until`, or use a waiver. " +
				"If it stays, it comes into force for its last 48 hours."
		case finding.InForce:
			problem.Message += " lets every run through until " + o.Until.UTC().Format(time.RFC3339)
		case finding.Ended:
			problem.Message += " has ended, and can be deleted"
		}
		d.add(problem)
	}
	for _, w := range s.Waivers {
		if w.Expired(now) {
			d.add(Problem{Where: at(w.Line), Message: fmt.Sprintf("the waiver for %s expired on %s", w.Rule, w.Expires)})
		}
	}
	if len(s.Advisory) > 0 {
		d.add(Problem{Where: name, Message: "the built-in rules stop nothing in " + someOf(s.Advisory)})
	}
	if len(s.Undefined) > 0 {
		d.add(Problem{
			Where:   name,
			Message: "these names could not be checked against your policies: " + someOf(s.Undefined),
			Change:  "Pass the same -p and --namespace as the gate has.",
		})
	}
	return d, s, nil
}

// AddAdvisory makes the advisory list a fault of an Atlantis server, as it is of an organization.
// Atlantis has no list of its projects, so the fault names the patterns.
func (d *Diagnosis) AddAdvisory(s *settings.Settings) {
	if len(s.Advisory) > 0 {
		d.add(Problem{
			IsFault: true,
			Where:   "advisory",
			Message: audit.AdvisoryMeaning + ": " + someOf(s.Advisory),
			Change:  leaveAdvisory,
		})
	}
}

// Policies reports that the user's Rego cannot be loaded, which fails every check.
func Policies(cause error) Diagnosis {
	return Diagnosis{Title: "Policies", Problems: []Problem{{IsFault: true, Where: "-p", Message: cause.Error()}}}
}

func someOf[Name ~string](names []Name) string { return text.Some(names, 5, text.Span) }
