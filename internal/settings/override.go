package settings

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/finding"
)

type overrideEntry struct {
	Workspace, Organization, Until, Reason, Owner yaml.Node
}

func (s *Settings) readOverrides(entries []overrideEntry) error {
	var errs []error
	for _, entry := range entries {
		override, err := entry.read()
		s.Overrides = append(s.Overrides, override)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (e *overrideEntry) read() (*finding.Override, error) {
	line, err := filledIn("an override", &e.Workspace, &e.Organization, &e.Until, &e.Reason, &e.Owner)
	errs := []error{err}
	if e.Workspace.IsZero() || e.Until.IsZero() || e.Reason.IsZero() || e.Owner.IsZero() {
		errs = append(errs, at(&yaml.Node{Line: line}, "an override needs a workspace, an until, a reason and an owner"))
	}
	for _, node := range []*yaml.Node{&e.Workspace, &e.Organization} {
		if strings.Contains(scalar(node), "*") {
			errs = append(errs, at(node, "an override takes an exact name, with no wildcard"))
		}
	}
	// YAML and `date --rfc-3339` also write a space in place of the T.
	until, err := time.Parse(time.RFC3339, strings.Replace(scalar(&e.Until), " ", "T", 1))
	if err != nil && scalar(&e.Until) != "" {
		problem := fmt.Sprintf("%q is not a time with its zone, such as 2027-01-02T18:00:00Z", scalar(&e.Until))
		errs = append(errs, at(&e.Until, problem))
	}
	return &finding.Override{
		Workspace:    scalar(&e.Workspace),
		Organization: scalar(&e.Organization),
		Until:        until,
		Reason:       scalar(&e.Reason),
		Owner:        scalar(&e.Owner),
		Line:         line,
	}, errors.Join(errs...)
}

// Override returns the override that is in force for a run, or nil.
func (s *Settings) Override(scope Scope) *finding.Override {
	for _, o := range s.Overrides {
		if scope.isNamedBy(o) && o.StatusAt(scope.Now) == finding.InForce {
			return o
		}
	}
	return nil
}

// RefusedOverride returns an override that names the run's workspace and ends too
// far ahead, or nil. It spoils nothing else in the file, which is edited in a hurry.
func (s *Settings) RefusedOverride(scope Scope) *finding.Override {
	for _, o := range s.Overrides {
		if scope.isNamedBy(o) && o.StatusAt(scope.Now) == finding.Refused {
			return o
		}
	}
	return nil
}

func (s Scope) isNamedBy(o *finding.Override) bool {
	return o.Workspace == s.Workspace && s.inOrganization(o.Organization)
}
