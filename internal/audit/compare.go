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
	// gaps says why a finding could have gone unseen in a workspace, if one could.
	gaps map[string]string
}

func viewOf(r *Report) view {
	v := view{read: map[string]Workspace{}, gaps: map[string]string{}}
	for _, w := range r.Workspaces {
		v.read[w.Name] = w
		if w.isPartlyRead() {
			v.gaps[w.Name] = "not fully read"
		}
	}
	for _, w := range r.Unread {
		v.gaps[w.Name] = "not read"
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

// align gives an earlier report this one's names and teams, so that a workspace
// that has moved counts for one team in both.
func (r *Report) align(earlier *Report) {
	r.rename(earlier)
	for e := range earlier.entries() {
		team, exists := r.teamsByName[e.name]
		if !exists {
			team = r.grouping.teamOf(e.name, *e.Origin)
		}
		e.Team = team
	}
	earlier.count()
	if r.Team != "" {
		earlier.keepWorkspacesOf(r.Team)
	}
}

// Compare adds the comparison with the earlier report, which it changes.
func (r *Report) Compare(earlier *Report) {
	r.align(earlier)
	c := &Comparison{Subject: earlier.Subject, Date: earlier.Date, Totals: earlier.Totals}
	c.Settings = r.settingsLike(earlier)
	if earlier.Version != r.Version {
		c.Version = earlier.Version
	}
	c.addStatuses(earlier, r)
	c.addChanges(earlier, r)
	r.Comparison = c
	for i := range r.Teams {
		team := &r.Teams[i]
		team.Before = &Totals{}
		if at := slices.IndexFunc(earlier.Teams, func(t Team) bool { return t.Name == team.Name }); at >= 0 {
			team.Before = &earlier.Teams[at].Totals
		}
	}
}

// settingsLike goes by what a released report has, where that has no digest.
func (r *Report) settingsLike(earlier *Report) Likeness {
	sameWaiver := func(a, b Waiver) bool { return a.Waiver != nil && *a.Waiver == *b.Waiver }
	switch {
	case earlier.Waivers == nil:
		// The first release wrote nothing of its settings.
		return Untold
	case !slices.Equal(earlier.Policies, r.Policies), (earlier.Settings == "") != (r.Settings == ""):
		return Different
	case earlier.SettingsDigest == r.SettingsDigest:
		return Same
	case earlier.SettingsDigest != "":
		return Different
	case r.Team == "" && !slices.EqualFunc(earlier.Waivers, r.Waivers, sameWaiver):
		return Different
	}
	return Untold
}

func (c *Comparison) addStatuses(earlier, now *Report) {
	statuses := map[string]Status{}
	for e := range earlier.entries() {
		statuses[e.name] = e.status
	}
	for e := range now.entries() {
		switch before, existed := statuses[e.name]; {
		case before == e.status, before == NotRead:
		case e.status == Blocked:
			c.NewlyBlocked = append(c.NewlyBlocked, e.name)
		case e.status == NotRead && existed:
			c.NewlyUnread = append(c.NewlyUnread, e.name)
		case before == Blocked:
			c.Unblocked = append(c.Unblocked, e.name)
		}
	}
}

func (c *Comparison) addChanges(earlier, now *Report) {
	before := viewOf(earlier)
	after := viewOf(now)
	for _, w := range now.Workspaces {
		for _, change := range changes(w, before.read[w.Name].Findings, w.Findings) {
			isNew := change.Before == Counts{}
			isGone := change.After == Counts{}
			switch {
			case isNew && before.gaps[w.Name] != "":
				c.Unknown = append(c.Unknown, change.unseen(before.gaps[w.Name]))
			case isNew:
				c.New = append(c.New, change)
			case !isGone:
				change.Trend = trendOf(change.Before, change.After)
				c.Remaining = append(c.Remaining, change)
			case after.gaps[w.Name] == "" && now.checked[change.Rule]:
				c.Fixed = append(c.Fixed, change)
			default:
				c.Unknown = append(c.Unknown, change.unseen(cmp.Or(after.gaps[w.Name], "rule not run")))
			}
		}
	}
	c.addLost(earlier, after)
}

// addLost adds the findings of the workspaces that only the earlier audit read.
func (c *Comparison) addLost(earlier *Report, after view) {
	for _, w := range earlier.Workspaces {
		if _, isRead := after.read[w.Name]; isRead {
			continue
		}
		for _, change := range changes(w, w.Findings, nil) {
			if gap := after.gaps[w.Name]; gap != "" {
				c.Unknown = append(c.Unknown, change.unseen(gap))
			} else {
				c.Removed = append(c.Removed, change.unseen("not found"))
			}
		}
	}
}

func (c Change) unseen(why string) Change {
	c.Unseen = why
	return c
}

// changes counts a workspace's findings by rule. A user's rule that has gained
// an ID since the earlier report is the same rule.
func changes(w Workspace, before, after []Finding) []Change {
	var all []Change
	of := func(rule finding.Rule) *Change {
		i := slices.IndexFunc(all, func(c Change) bool { return c.Rule == rule })
		if i < 0 {
			i = len(all)
			all = append(all, Change{Workspace: w.Name, Team: w.Team, Rule: rule})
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
