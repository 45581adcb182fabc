package audit

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/text"
)

// WaiverStatus says what a waiver does today.
type WaiverStatus string

// The statuses of a waiver.
const (
	InUse WaiverStatus = "in-use"
	// Expiring is in use, and in its last two weeks.
	Expiring WaiverStatus = "expiring"
	Expired  WaiverStatus = "expired"
	// Shadowed covers only findings for which another waiver counts.
	Shadowed WaiverStatus = "shadowed"
	Unused   WaiverStatus = "unused"
	// Unknown covers nothing that was read, but may be needed where the audit could not see.
	Unknown WaiverStatus = "unknown"
)

// Waiver is a waiver in the settings, with what the audit learned of it.
type Waiver struct {
	*settings.Waiver
	Status WaiverStatus `json:"status"`
	// Detail gives the reason for the status.
	Detail string `json:"detail"`
	// Workspaces are those in which it covers a finding.
	Workspaces []string `json:"workspaces,omitempty"`
	// Teams are those in which it covers a finding or, if there are none, those that it is for.
	Teams []string `json:"teams,omitempty"`
	// Spare is set when deleting the waiver changes nothing.
	Spare bool `json:"spare"`
}

// waiverStatuses are in the order in which they need attention.
var waiverStatuses = []WaiverStatus{Expired, Expiring, Unused, Shadowed, Unknown, InUse}

// WaiverCount is how many waivers have one status.
type WaiverCount struct {
	Status WaiverStatus
	Count  int
}

// WaiverCounts leaves out the statuses that no waiver has.
func (r *Report) WaiverCounts() []WaiverCount {
	counts := map[WaiverStatus]int{}
	for _, w := range r.Waivers {
		counts[w.Status]++
	}
	var all []WaiverCount
	for _, status := range waiverStatuses {
		if counts[status] > 0 {
			all = append(all, WaiverCount{status, counts[status]})
		}
	}
	return all
}

// waiverUsage works out the waivers' statuses from a survey's outcomes.
type waiverUsage struct {
	survey   *Survey
	outcomes []outcome
	checked  map[finding.Rule]bool
	now      time.Time
}

// coverage is what one waiver covers.
type coverage struct {
	// findings counts those for which it is the waiver that counts.
	findings   int
	workspaces []string
	// shadowedBy is a waiver that counts in its place for some finding.
	shadowedBy *settings.Waiver
}

func (u waiverUsage) scope(o outcome) settings.Scope {
	scope := settings.Scope{Workspace: o.name, Organization: u.survey.organization, Now: u.now}
	if scope.Organization != "" {
		scope.Planned = true
		scope.TerraformWorkspace = o.name
	}
	return scope
}

// isFor ignores the Terraform workspace, which a folder does not show.
func (u waiverUsage) isFor(w *settings.Waiver, o outcome) bool {
	scope := u.scope(o)
	scope.TerraformWorkspace = cmp.Or(scope.TerraformWorkspace, w.TerraformWorkspace)
	return w.AppliesIn(scope)
}

func (u waiverUsage) teamsOf(w Waiver) []string {
	var teams []string
	for _, o := range u.outcomes {
		_, covers := slices.BinarySearch(w.Workspaces, o.name)
		isIdle := len(w.Workspaces) == 0 && u.isFor(w.Waiver, o)
		if covers || isIdle {
			teams = append(teams, o.origin.Team)
		}
	}
	slices.Sort(teams)
	return slices.Compact(teams)
}

func (u waiverUsage) waivers() []Waiver {
	declared := u.survey.gate.Settings.Waivers
	covered := map[*settings.Waiver]*coverage{}
	for _, w := range declared {
		covered[w] = &coverage{}
	}
	for _, o := range u.outcomes {
		for _, result := range o.results {
			for _, f := range result.Findings {
				u.record(covered, o, f)
			}
		}
	}
	all := make([]Waiver, len(declared))
	for i, w := range declared {
		all[i] = u.withStatus(w, covered[w])
		all[i].Teams = u.teamsOf(all[i])
	}
	return all
}

func (u waiverUsage) record(covered map[*settings.Waiver]*coverage, o outcome, f finding.Finding) {
	isRegoException := f.Level == finding.Waived && f.WaiverLine == 0 && f.Override == nil
	if isRegoException {
		return
	}
	covering := u.survey.gate.Settings.Covering(&f, u.scope(o))
	for i, w := range covering {
		c := covered[w]
		c.workspaces = append(c.workspaces, o.name)
		if i == 0 {
			c.findings++
		} else {
			c.shadowedBy = covering[0]
		}
	}
}

func (u waiverUsage) withStatus(w *settings.Waiver, c *coverage) Waiver {
	slices.Sort(c.workspaces)
	waiver := Waiver{Waiver: w, Workspaces: slices.Compact(c.workspaces)}
	set := func(status WaiverStatus, detail string) Waiver {
		waiver.Status = status
		waiver.Detail = detail
		return waiver
	}
	if c.findings > 0 {
		covers := text.Count(c.findings, "finding") + " in " + someOf(waiver.Workspaces)
		switch {
		case w.Expired(u.now):
			return set(Expired, "it no longer covers "+covers)
		case w.EndsSoon(u.now):
			return set(Expiring, "it covers "+covers)
		}
		return set(InUse, "it covers "+covers)
	}

	doubt := u.doubt(w)
	switch {
	case w.Expired(u.now) && doubt != "":
		return set(Expired, "it may need renewing: "+doubt)
	case w.Expired(u.now):
		waiver.Spare = true
		return set(Expired, "no finding needs it")
	case c.shadowedBy != nil:
		detail := fmt.Sprintf("the waiver of %s on line %d covers the same, and lasts at least as long",
			c.shadowedBy.Owner, c.shadowedBy.Line)
		if doubt != "" {
			detail += "; but " + doubt
		}
		return set(Shadowed, detail)
	case doubt != "":
		return set(Unknown, doubt)
	}
	waiver.Spare = true
	if !slices.ContainsFunc(u.outcomes, func(o outcome) bool { return u.isFor(w, o) }) {
		return set(Unused, "the audit found no workspace of that name")
	}
	return set(Unused, "it covers no finding")
}

// doubt says why the waiver may be needed where the audit could not see.
func (u waiverUsage) doubt(w *settings.Waiver) string {
	if !u.checked[w.Rule] {
		return "its rule did not run in this audit"
	}
	if w.Organization != "" && !strings.EqualFold(w.Organization, u.survey.organization) {
		return "it is for the organization " + w.Organization
	}
	var unseen []string
	isHere := w.Workspace == ""
	for _, o := range u.outcomes {
		applies := u.isFor(w, o)
		if applies && !w.AppliesIn(u.scope(o)) {
			return "it is for a Terraform workspace, which only a run shows"
		}
		if applies && o.hides(w.Rule, u.scope(o)) {
			unseen = append(unseen, o.name)
		}
		// A name beside those that exist was deleted. Any other is in a repository that is not here.
		wouldBeBeside := !o.isRepository && text.Glob(path.Dir(w.Workspace), path.Dir(o.name))
		isHere = isHere || applies || wouldBeBeside
	}
	switch {
	case len(unseen) > 0:
		slices.Sort(unseen)
		return "the audit could not fully read " + someOf(unseen)
	case !isHere:
		return "its workspace is not part of this audit"
	}
	return ""
}

// hides reports whether a real run could have a finding that the audit lacks.
func (o outcome) hides(rule finding.Rule, scope settings.Scope) bool {
	// What a run cannot trace depends on its plan, and on the stage before that.
	tracesOtherwise := rule == rules.Untraced && (o.noArchive || !scope.Planned)
	return o.err != nil || o.partlyRead || o.origin.Local || tracesOtherwise
}

func someOf(workspaces []string) string { return text.Some(workspaces, 3, text.Line) }
