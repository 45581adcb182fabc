package settings

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// Waiver lets the findings of one rule through, in view.
type Waiver struct {
	Rule finding.Rule `json:"rule" yaml:"rule"`
	// Organization is an exact name. It lets one server serve several whose
	// workspaces have the same names.
	Organization string `json:"organization,omitempty" yaml:"organization,omitempty"`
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
	Rule, Organization, Workspace, Address, Reason, Owner, Expires yaml.Node
}

func (s *Settings) readWaivers(entries []waiverEntry, known Known) error {
	for _, entry := range entries {
		waiver, err := entry.read(known)
		if err != nil {
			return err
		}
		s.Waivers = append(s.Waivers, waiver)
	}
	return nil
}

func (e *waiverEntry) read(known Known) (*Waiver, error) {
	w := &Waiver{
		Organization: scalar(&e.Organization),
		Workspace:    scalar(&e.Workspace),
		Address:      scalar(&e.Address),
		Reason:       scalar(&e.Reason),
		Owner:        scalar(&e.Owner),
		Expires:      Date(scalar(&e.Expires)),
	}
	isOneName := w.Organization != "" && !strings.Contains(w.Organization, "*")
	if !e.Organization.IsZero() && !isOneName {
		return nil, at(&e.Organization, "a waiver's organization must be one exact name")
	}
	for _, node := range []*yaml.Node{&e.Rule, &e.Workspace, &e.Address, &e.Reason, &e.Owner, &e.Expires} {
		// An empty scope would otherwise widen the waiver to everything.
		if !node.IsZero() && scalar(node) == "" {
			return nil, at(node, "this field of a waiver must be one value that is not empty")
		}
		w.Line = cmp.Or(w.Line, node.Line)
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

// Covering returns the waivers that cover the finding, expired or not. The first
// is the one that counts: the longest lasting, and of those the first in the file.
func (s *Settings) Covering(f *finding.Finding, scope Scope) []*Waiver {
	var all []*Waiver
	for _, w := range s.Waivers {
		isForRule := w.Rule == f.Rule || w.Rule == f.RegoName
		if isForRule && w.AppliesIn(scope) && w.coversAddress(f.Address, scope) {
			all = append(all, w)
		}
	}
	const never Date = "9999-12-31"
	slices.SortStableFunc(all, func(a, b *Waiver) int {
		return cmp.Compare(cmp.Or(b.Expires, never), cmp.Or(a.Expires, never))
	})
	return all
}

// AppliesIn reports whether the waiver is for the scope's workspace. One that
// names a workspace never applies where the name is not known.
func (w *Waiver) AppliesIn(scope Scope) bool {
	inWorkspace := w.Workspace == "" || (scope.Workspace != "" && text.Glob(w.Workspace, scope.Workspace))
	return inWorkspace && scope.inOrganization(w.Organization)
}

// inOrganization is true for no name at all. Otherwise the run's organization
// must be known, so that a name never widens a waiver or an override.
func (s Scope) inOrganization(name string) bool {
	return name == "" || strings.EqualFold(name, s.Organization)
}

var instanceKey = regexp.MustCompile(`\[("(\\.|[^"\\])*"|[^\]]*)\]`)

// WithoutKeys returns the address of the block that an instance comes from.
func WithoutKeys(address string) string { return instanceKey.ReplaceAllString(address, "") }

// coversAddress lets an address without instance keys cover every instance.
// Source has no instances, so there the waiver's own keys are ignored.
func (w *Waiver) coversAddress(address string, scope Scope) bool {
	pattern := w.Address
	if !scope.Planned {
		pattern = WithoutKeys(pattern)
	}
	if pattern == "" || address == "" {
		return pattern == ""
	}
	return text.Glob(pattern, address) || text.Glob(pattern, WithoutKeys(address))
}

// Expired reports whether the waiver's last day has passed.
func (w *Waiver) Expired(now time.Time) bool { return w.Expires != "" && w.Expires < DateOf(now) }

// EndsSoon reports whether the waiver's last day is within two weeks, or past.
func (w *Waiver) EndsSoon(now time.Time) bool {
	const warnAhead = 14 * 24 * time.Hour
	return w.Expired(now.Add(warnAhead))
}
