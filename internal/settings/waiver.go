package settings

import (
	"fmt"
	"regexp"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// Waiver lets the findings of one rule through, in view.
type Waiver struct {
	Rule finding.Rule `json:"rule" yaml:"rule"`
	// Workspace and Address are patterns; empty ones match everything.
	Workspace string `json:"workspace,omitempty" yaml:"workspace,omitempty"`
	Address   string `json:"address,omitempty" yaml:"address,omitempty"`
	Reason    string `json:"reason" yaml:"reason"`
	Owner     string `json:"owner" yaml:"owner"`
	// Expires is the last day on which it applies, in UTC.
	Expires Date `json:"expires,omitempty" yaml:"expires,omitempty"`
	Line    int  `json:"line" yaml:"-"`
}

// Date is a day written as 2027-06-30, so that text order is time order.
type Date string

// DateOf returns the day in UTC.
func DateOf(t time.Time) Date { return Date(t.UTC().Format(time.DateOnly)) }

type waiverEntry struct {
	Rule, Workspace, Address, Reason, Owner, Expires yaml.Node
}

func (e *waiverEntry) read(known Known) (*Waiver, error) {
	w := &Waiver{Workspace: scalar(&e.Workspace), Address: scalar(&e.Address), Reason: scalar(&e.Reason), Owner: scalar(&e.Owner), Expires: Date(scalar(&e.Expires))}
	for _, node := range []*yaml.Node{&e.Rule, &e.Workspace, &e.Address, &e.Reason, &e.Owner, &e.Expires} {
		// An empty scope would otherwise widen the waiver to everything.
		if !node.IsZero() && scalar(node) == "" {
			return nil, at(node, "this field of a waiver must be one value that is not empty")
		}
		if w.Line == 0 {
			w.Line = node.Line
		}
	}
	if e.Rule.IsZero() || w.Reason == "" || w.Owner == "" {
		return nil, at(&yaml.Node{Line: w.Line}, "a waiver needs a rule, a reason and an owner")
	}
	if _, err := time.Parse(time.DateOnly, string(w.Expires)); err != nil && w.Expires != "" {
		return nil, at(&e.Expires, fmt.Sprintf("%q is not a date such as 2027-06-30", w.Expires))
	}
	var err error
	w.Rule, err = known.rule(&e.Rule)
	return w, err
}

var instanceKey = regexp.MustCompile(`\[("(\\.|[^"\\])*"|[^\]]*)\]`)

// covers ignores expiry. An address without instance keys covers every instance.
// Source has no instances, so there a waiver's keys are ignored.
func (w *Waiver) covers(f *finding.Finding, scope Scope) bool {
	if w.Rule != f.Rule || w.Workspace != "" && (scope.Workspace == "" || !text.Glob(w.Workspace, scope.Workspace)) {
		return false
	}
	pattern := w.Address
	if !scope.Planned {
		pattern = instanceKey.ReplaceAllString(pattern, "")
	}
	return pattern == "" || f.Address != "" && (text.Glob(pattern, f.Address) || text.Glob(pattern, instanceKey.ReplaceAllString(f.Address, "")))
}

func (w *Waiver) expired(now time.Time) bool { return w.Expires != "" && w.Expires < DateOf(now) }
