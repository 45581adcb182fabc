package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/text"
)

// Comparison says what changed since an earlier report. A waived finding is
// still debt, so a waiver never makes one fixed.
type Comparison struct {
	// Subject, Date and Totals are the earlier report's.
	Subject string        `json:"subject"`
	Date    settings.Date `json:"date"`
	Totals  Totals        `json:"totals"`
	// Settings says whether the two audits had the same settings and policies.
	Settings Likeness `json:"settings"`
	// Version is the earlier plangate's, if that is known and differs.
	Version string `json:"version,omitempty"`

	// NewlyBlocked and Unblocked name workspaces. One that either audit could not read is in neither.
	NewlyBlocked []string `json:"newly_blocked"`
	Unblocked    []string `json:"no_longer_blocked"`
	// NewlyUnread names the workspaces that only the earlier audit could read.
	NewlyUnread []string `json:"newly_unread"`

	New   []Change `json:"new"`
	Fixed []Change `json:"fixed"`
	// Remaining are in both reports, whatever their trend.
	Remaining []Change `json:"remaining"`
	// Removed were in workspaces that the audit no longer finds.
	Removed []Change `json:"removed"`
	// Unknown could not be seen by one of the two audits.
	Unknown []Change `json:"unknown"`
}

// Likeness says whether two things are the same.
type Likeness string

// The answers. A released report does not always tell.
const (
	Same      Likeness = "same"
	Different Likeness = "different"
	Untold    Likeness = "unknown"
)

// Caveats says what besides the workspaces may account for the changes.
func (c *Comparison) Caveats() string {
	sentence := map[Likeness]string{
		Same:      "The settings are the same.",
		Different: "The settings or the policies differ, which may account for some of this.",
		Untold:    "The earlier report does not show whether the settings are the same.",
	}[c.Settings]
	if c.Version != "" {
		sentence += " That audit was made by plangate " + c.Version + "."
	}
	return sentence
}

// Change is one rule in one workspace.
type Change struct {
	Workspace string       `json:"workspace"`
	Team      string       `json:"team,omitempty"`
	Rule      finding.Rule `json:"rule"`
	Before    Counts       `json:"before"`
	After     Counts       `json:"after"`
	// Trend is set if both reports have the rule, with other counts.
	Trend Trend `json:"trend,omitempty"`
	// Unseen says why one of the two counts is empty although nothing is known to be fixed.
	Unseen string `json:"unseen,omitempty"`
}

// Trend is the way that a rule's findings went. A failure outweighs any number of warnings.
type Trend string

// The trends.
const (
	Worse  Trend = "worse"
	Better Trend = "better"
)

func trendOf(before, after Counts) Trend {
	switch cmp.Or(
		cmp.Compare(after.Failures, before.Failures),
		cmp.Compare(after.Warnings, before.Warnings),
		cmp.Compare(after.Waived, before.Waived),
	) {
	case 1:
		return Worse
	case -1:
		return Better
	}
	return ""
}

// Was gives the counts of the earlier audit in words.
func (c Change) Was() string { return c.inWords(c.Before) }

// Is gives the counts of this audit in words.
func (c Change) Is() string { return c.inWords(c.After) }

func (c Change) inWords(counts Counts) string {
	if counts == (Counts{}) && c.Unseen != "" {
		return c.Unseen
	}
	return counts.Summary()
}

// Group is the changes of one kind.
type Group struct {
	// Key is the name in the page's address, and Label the one in prose.
	Key, Label string
	Changes    []Change
}

// Workspaces counts those that have such a change.
func (g Group) Workspaces() int {
	names := map[string]bool{}
	for _, change := range g.Changes {
		names[change.Workspace] = true
	}
	return len(names)
}

// Groups lists the kinds of change, the bad news first, leaving out the unusual ones if they are empty.
func (c *Comparison) Groups() []Group {
	remaining := func(trend Trend) []Change {
		return slices.DeleteFunc(slices.Clone(c.Remaining), func(change Change) bool { return change.Trend != trend })
	}
	usual := []Group{
		{"new", "new", c.New}, {"worse", "worse", remaining(Worse)}, {"better", "better", remaining(Better)},
		{"fixed", "fixed", c.Fixed}, {"remaining", "still there", remaining("")},
	}
	unusual := []Group{{"removed", "workspace gone", c.Removed}, {"unknown", "not comparable", c.Unknown}}
	return append(usual, slices.DeleteFunc(unusual, func(g Group) bool { return len(g.Changes) == 0 })...)
}

// summary is the comparison in a few lines. Every number in it counts workspaces.
func (c *Comparison) summary() []string {
	headline := fmt.Sprintf("Since %s: %s newly blocked, %d no longer blocked",
		c.Date, text.Count(len(c.NewlyBlocked), "workspace"), len(c.Unblocked))
	if len(c.NewlyUnread) > 0 {
		headline += fmt.Sprintf(", %d no longer read", len(c.NewlyUnread))
	}
	var counts []string
	for _, group := range c.Groups() {
		counts = append(counts, fmt.Sprint(group.Workspaces(), " ", group.Label))
	}
	return []string{
		headline + ". " + c.Caveats(),
		"Workspaces by what became of a finding: " + strings.Join(counts, ", "),
		"Then, " + c.Totals.String(),
	}
}
