package settings

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/finding"
)

// longestOverride keeps an emergency measure from being forgotten in place.
const longestOverride = 48 * time.Hour

type overrideEntry struct {
	Workspace, Organization, Until, Reason, Owner yaml.Node
}

func readOverrides(entries []overrideEntry, now time.Time) ([]*finding.Override, error) {
	var overrides []*finding.Override
	for _, entry := range entries {
		override, err := entry.read(now)
		if err != nil {
			return nil, err
		}
		overrides = append(overrides, override)
	}
	return overrides, nil
}

func (e *overrideEntry) read(now time.Time) (*finding.Override, error) {
	var start yaml.Node
	for _, node := range []*yaml.Node{&e.Workspace, &e.Organization, &e.Until, &e.Reason, &e.Owner} {
		if !node.IsZero() && scalar(node) == "" {
			return nil, at(node, "this field of an override must be one value that is not empty")
		}
		start.Line = cmp.Or(start.Line, node.Line)
	}
	if e.Workspace.IsZero() || e.Until.IsZero() || e.Reason.IsZero() || e.Owner.IsZero() {
		return nil, at(&start, "an override needs a workspace, an until, a reason and an owner")
	}
	for _, node := range []*yaml.Node{&e.Workspace, &e.Organization} {
		if strings.Contains(scalar(node), "*") {
			return nil, at(node, "an override takes an exact name, with no wildcard")
		}
	}
	// YAML and `date --rfc-3339` also write a space in place of the T.
	until, err := time.Parse(time.RFC3339, strings.Replace(scalar(&e.Until), " ", "T", 1))
	if err != nil {
		problem := fmt.Sprintf("%q is not a time with its zone, such as 2027-01-02T18:00:00Z", scalar(&e.Until))
		return nil, at(&e.Until, problem)
	}
	if until.After(now.Add(longestOverride)) {
		return nil, at(&e.Until, "an override's until may be at most 48 hours ahead; for longer, use a waiver")
	}
	return &finding.Override{
		Workspace:    scalar(&e.Workspace),
		Organization: scalar(&e.Organization),
		Until:        until,
		Reason:       scalar(&e.Reason),
		Owner:        scalar(&e.Owner),
	}, nil
}

// Override returns the override that is in force for a run, or nil.
func (s *Settings) Override(scope Scope) *finding.Override {
	for _, o := range s.overrides {
		if o.Workspace == scope.Workspace && scope.inOrganization(o.Organization) && scope.Now.Before(o.Until) {
			return o
		}
	}
	return nil
}
