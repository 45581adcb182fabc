package audit

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/text"
)

// Comparison says what changed since an earlier report. A waived finding is
// still debt, so a waiver never makes one fixed.
type Comparison struct {
	// Subject and Date are the earlier report's.
	Subject string        `json:"subject"`
	Date    settings.Date `json:"date"`

	New       []Change `json:"new"`
	Fixed     []Change `json:"fixed"`
	Remaining []Change `json:"remaining"`
	// Removed were in workspaces that the audit no longer finds.
	Removed []Change `json:"removed"`
	// Unknown could not be seen by one of the two audits.
	Unknown []Change `json:"unknown"`
}

// Change is one rule in one workspace.
type Change struct {
	Workspace string       `json:"workspace"`
	Rule      finding.Rule `json:"rule"`
	Before    Counts       `json:"before"`
	After     Counts       `json:"after"`
}

// Group is the changes of one kind.
type Group struct {
	// Key is the name in JSON, and Label the one in prose.
	Key, Label string
	Changes    []Change
}

// Groups lists the kinds of change, leaving out the unusual ones if they are empty.
func (c *Comparison) Groups() []Group {
	usual := []Group{{"new", "new", c.New}, {"fixed", "fixed", c.Fixed}, {"remaining", "still there", c.Remaining}}
	unusual := []Group{{"removed", "workspace gone", c.Removed}, {"unknown", "not comparable", c.Unknown}}
	return append(usual, slices.DeleteFunc(unusual, func(g Group) bool { return len(g.Changes) == 0 })...)
}

// ReadReport reads what --json wrote, in this version or an earlier one.
func ReadReport(name string) (*Report, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r Report
	err = json.UnmarshalRead(text.Reader(file), &r)
	if err != nil || r.Date == "" || r.Workspaces == nil {
		return nil, fmt.Errorf("%s is not a whole audit report; `plangate audit --json FILE` writes one", name)
	}
	return &r, nil
}

// view is what one report knows of each workspace.
type view struct {
	read map[string]Workspace
	// unsure holds the workspaces in which a finding could have gone unseen.
	unsure map[string]bool
}

func viewOf(r *Report) view {
	v := view{read: map[string]Workspace{}, unsure: map[string]bool{}}
	for _, w := range r.Workspaces {
		v.read[w.Name] = w
		v.unsure[w.Name] = w.isPartlyRead()
	}
	for _, w := range r.Unread {
		v.unsure[w.Name] = true
	}
	return v
}

// rename gives an earlier report's roots their names in this one, where that report named them by path.
func (r *Report) rename(earlier *Report) {
	names := map[string]string{}
	for _, w := range r.Workspaces {
		names[w.Path] = w.Name
	}
	for _, w := range r.Unread {
		names[w.Path] = w.Name
	}
	renamed := func(name string, origin Origin) string {
		if origin.Repository != "" {
			return name
		}
		return cmp.Or(names[name], name)
	}
	for i, w := range earlier.Workspaces {
		earlier.Workspaces[i].Name = renamed(w.Name, w.Origin)
	}
	for i, w := range earlier.Unread {
		earlier.Unread[i].Name = renamed(w.Name, w.Origin)
	}
}

// Compare adds the comparison with the earlier report.
func (r *Report) Compare(earlier *Report) {
	r.rename(earlier)
	before := viewOf(earlier)
	after := viewOf(r)
	c := &Comparison{Subject: earlier.Subject, Date: earlier.Date}
	for _, w := range r.Workspaces {
		for _, change := range changes(w.Name, before.read[w.Name].Findings, w.Findings) {
			switch {
			case change.After != Counts{} && change.Before != Counts{}:
				c.Remaining = append(c.Remaining, change)
			case change.Before == Counts{} && !before.unsure[w.Name]:
				c.New = append(c.New, change)
			case change.After == Counts{} && !after.unsure[w.Name] && r.checked[change.Rule]:
				c.Fixed = append(c.Fixed, change)
			default:
				c.Unknown = append(c.Unknown, change)
			}
		}
	}
	for _, w := range earlier.Workspaces {
		_, isRead := after.read[w.Name]
		switch {
		case isRead:
		case after.unsure[w.Name]:
			c.Unknown = append(c.Unknown, changes(w.Name, w.Findings, nil)...)
		default:
			c.Removed = append(c.Removed, changes(w.Name, w.Findings, nil)...)
		}
	}
	r.Comparison = c
}

// changes counts a workspace's findings by rule. A user's rule that has gained
// an ID since the earlier report is the same rule.
func changes(workspace string, before, after []Finding) []Change {
	var all []Change
	of := func(rule finding.Rule) *Change {
		i := slices.IndexFunc(all, func(c Change) bool { return c.Rule == rule })
		if i < 0 {
			i = len(all)
			all = append(all, Change{Workspace: workspace, Rule: rule})
		}
		return &all[i]
	}
	type underRegoName struct {
		name    finding.Rule
		message string
	}
	ids := map[underRegoName]finding.Rule{}
	for _, f := range after {
		of(f.Rule).After.add(f.Level)
		ids[underRegoName{f.RegoName, f.Message}] = f.Rule
	}
	for _, f := range before {
		rule := cmp.Or(ids[underRegoName{f.Rule, f.Message}], f.Rule)
		of(rule).Before.add(f.Level)
	}
	// These two are about the settings, and are no debt.
	return slices.DeleteFunc(all, func(c Change) bool {
		return c.Rule == settings.ExpiringWaiver || c.Rule == finding.Unchecked
	})
}
