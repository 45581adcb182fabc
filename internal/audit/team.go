package audit

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/text"
)

// TeamKind says what stands for a team in a report.
type TeamKind string

// The kinds of team.
const (
	ByProject    TeamKind = "project"
	ByRepository TeamKind = "repository"
	ByFolder     TeamKind = "folder"
)

// Totals count workspaces by status.
type Totals struct {
	Blocked int `json:"blocked"`
	Warned  int `json:"warned"`
	Waived  int `json:"waived"`
	Clean   int `json:"clean"`
	Unread  int `json:"unread"`
}

func (t *Totals) add(status Status) {
	switch status {
	case Blocked:
		t.Blocked++
	case Warned:
		t.Warned++
	case Waived:
		t.Waived++
	case Clean:
		t.Clean++
	case NotRead:
		t.Unread++
	}
}

// Sum returns the number of workspaces.
func (t Totals) Sum() int { return t.Blocked + t.Warned + t.Waived + t.Clean + t.Unread }

func (t Totals) String() string {
	return fmt.Sprintf("%s: %d blocked, %d warned, %d waived, %d clean, %d not read",
		text.Count(t.Sum(), "workspace"), t.Blocked, t.Warned, t.Waived, t.Clean, t.Unread)
}

// Team is the totals of one project, repository or folder.
type Team struct {
	Name string `json:"name"`
	Totals
	// Before is nil without a comparison.
	Before *Totals `json:"before,omitempty"`
}

// entry is a workspace of a report, whether or not it was read.
type entry struct {
	name   string
	status Status
	*Origin
}

func (r *Report) entries() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for i := range r.Workspaces {
			if w := &r.Workspaces[i]; !yield(entry{w.Name, w.Status(), &w.Origin}) {
				return
			}
		}
		for i := range r.Unread {
			if w := &r.Unread[i]; !yield(entry{w.Name, NotRead, &w.Origin}) {
				return
			}
		}
	}
}

// grouping gives each workspace its team.
type grouping struct {
	kind TeamKind
	// depth is how many steps of a path name a folder.
	depth int
}

// groupingOf goes by repository if there are several. Otherwise it takes the first level of
// folders at which the roots part, since one top folder that holds them all tells nothing.
func groupingOf(outcomes []outcome, isOrganization bool) grouping {
	if isOrganization || len(outcomes) == 0 {
		return grouping{kind: ByProject}
	}
	first := outcomes[0].origin
	shared := strings.Split(first.Path, "/")
	kind := ByFolder
	for _, o := range outcomes {
		if o.origin.Repository != first.Repository {
			kind = ByRepository
		}
		steps := strings.Split(o.origin.Path, "/")
		for len(shared) > len(steps) || !slices.Equal(shared, steps[:len(shared)]) {
			shared = shared[:len(shared)-1]
		}
	}
	return grouping{kind: kind, depth: len(shared) + 1}
}

func (g grouping) teamOf(name string, origin Origin) string {
	if g.kind == ByProject {
		// An older Terraform Enterprise has no projects.
		return cmp.Or(origin.Project, "(none)")
	}
	if g.kind == ByRepository && origin.Repository != "" {
		return origin.Repository
	}
	// A released report has no paths, and names each root by its own.
	steps := strings.Split(cmp.Or(origin.Path, name), "/")
	return strings.Join(steps[:min(len(steps), g.depth)], "/")
}

// count works out the totals from the workspaces. The team with the most left comes first.
func (r *Report) count() {
	r.Rules = ruleTotals(r.Workspaces)
	r.Totals = Totals{}
	teams := map[string]Team{}
	for e := range r.entries() {
		team := teams[e.Team]
		team.Name = e.Team
		team.add(e.status)
		teams[e.Team] = team
		r.Totals.add(e.status)
	}
	r.Teams = slices.SortedFunc(maps.Values(teams), func(a, b Team) int {
		return cmp.Or(
			cmp.Compare(b.Blocked, a.Blocked),
			cmp.Compare(b.Warned+b.Waived, a.Warned+a.Waived),
			cmp.Compare(b.Unread, a.Unread),
			cmp.Compare(a.Name, b.Name),
		)
	})
}

// HasTeams reports whether totals by team say more than the list of workspaces does.
func (r *Report) HasTeams() bool { return len(r.Teams) > 1 && len(r.Teams) < r.Totals.Sum() }

// Keep drops all that is not about one team. It comes before Compare.
func (r *Report) Keep(team string) error {
	var names []string
	for _, t := range r.Teams {
		names = append(names, t.Name)
	}
	if !slices.Contains(names, team) {
		return fmt.Errorf("there is no %s %s; there are %s", r.TeamKind, text.Span(team), text.Some(names, 20, text.Span))
	}
	r.Team = team
	r.keepWorkspacesOf(team)
	r.setWaivers(slices.DeleteFunc(r.Waivers, func(w Waiver) bool { return !slices.Contains(w.Teams, team) }))
	r.Overrides = slices.DeleteFunc(r.Overrides, func(o Override) bool { return o.Team != team })
	return nil
}

func (r *Report) keepWorkspacesOf(team string) {
	r.Workspaces = slices.DeleteFunc(r.Workspaces, func(w Workspace) bool { return w.Team != team })
	r.Unread = slices.DeleteFunc(r.Unread, func(w Unread) bool { return w.Team != team })
	r.count()
}
