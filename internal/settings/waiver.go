package settings

import (
	"cmp"
	"errors"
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
	// Workspace, TerraformWorkspace and Address are patterns; empty ones match everything.
	Workspace          string `json:"workspace,omitempty" yaml:"workspace,omitempty"`
	TerraformWorkspace string `json:"terraform_workspace,omitempty" yaml:"terraform_workspace,omitempty"`
	Address            string `json:"address,omitempty" yaml:"address,omitempty"`
	Reason             string `json:"reason" yaml:"reason"`
	Owner              string `json:"owner" yaml:"owner"`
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

	TerraformWorkspace yaml.Node `yaml:"terraform_workspace"`
}

func (s *Settings) readWaivers(entries []waiverEntry, known Known) error {
	var errs []error
	for _, entry := range entries {
		waiver, err := entry.read(known)
		s.Waivers = append(s.Waivers, waiver)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (e *waiverEntry) read(known Known) (*Waiver, error) {
	w := &Waiver{
		Organization:       scalar(&e.Organization),
		Workspace:          scalar(&e.Workspace),
		TerraformWorkspace: scalar(&e.TerraformWorkspace),
		Address:            scalar(&e.Address),
		Reason:             scalar(&e.Reason),
		Owner:              scalar(&e.Owner),
		Expires:            Date(scalar(&e.Expires)),
	}
	var err error
	w.Line, err = filledIn("a waiver",
		&e.Rule, &e.Workspace, &e.TerraformWorkspace, &e.Address, &e.Reason, &e.Owner, &e.Expires)
	errs := []error{err}
	isOneName := w.Organization != "" && !strings.Contains(w.Organization, "*")
	if !e.Organization.IsZero() && !isOneName {
		errs = append(errs, at(&e.Organization, "a waiver's organization must be one exact name"))
	}
	if e.Rule.IsZero() || e.Reason.IsZero() || e.Owner.IsZero() {
		errs = append(errs, at(&yaml.Node{Line: w.Line}, "a waiver needs a rule, a reason and an owner"))
	}
	if w.TerraformWorkspace != "" && e.Workspace.IsZero() {
		const problem = "terraform_workspace only narrows a waiver that has a workspace, since any author can choose it"
		errs = append(errs, at(&e.TerraformWorkspace, problem))
	}
	if _, err := time.Parse(time.DateOnly, string(w.Expires)); err != nil && w.Expires != "" {
		errs = append(errs, at(&e.Expires, fmt.Sprintf("%q is not a date such as 2027-06-30", w.Expires)))
	}
	if scalar(&e.Rule) != "" {
		w.Rule, err = known.rule(&e.Rule)
		errs = append(errs, err)
	}
	return w, errors.Join(errs...)
}

// filledIn refuses a field that is written without a value, which would widen an
// entry to everything. It returns the line of the first field that is written.
func filledIn(entry string, fields ...*yaml.Node) (line int, err error) {
	for _, node := range fields {
		if !node.IsZero() && scalar(node) == "" {
			err = errors.Join(err, at(node, "this field of "+entry+" must be one value that is not empty"))
		}
		line = cmp.Or(line, node.Line)
	}
	return line, err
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
// names a workspace, or a Terraform workspace, never applies where that is not known.
func (w *Waiver) AppliesIn(scope Scope) bool {
	return selects(w.Workspace, scope.Workspace) && selects(w.TerraformWorkspace, scope.TerraformWorkspace) &&
		scope.inOrganization(w.Organization)
}

// selects is true for no pattern at all. Otherwise the name must be known.
func selects(pattern, name string) bool {
	if pattern == "" {
		return true
	}
	return name != "" && text.Glob(pattern, name)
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
