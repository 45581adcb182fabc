package audit

import (
	"slices"
	"time"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/settings"
)

// Report is the result of a survey.
type Report struct {
	Subject string        `json:"subject"`
	Date    settings.Date `json:"date"`
	// Version is plangate's.
	Version string `json:"version,omitempty"`
	// Team is set if the report is about one team alone.
	Team string `json:"team,omitempty"`
	// Settings and Policies are the names of those files, without their folders.
	Settings       string   `json:"settings,omitempty"`
	Policies       []string `json:"policies,omitempty"`
	SettingsDigest string   `json:"settings_digest,omitempty"`
	Totals         Totals   `json:"totals"`
	// Teams start with the one that has the most left.
	Teams    []Team   `json:"teams"`
	TeamKind TeamKind `json:"teams_by"`
	// Task is nil for a folder.
	Task *Task `json:"run_task,omitempty"`
	// Workspaces are those that were checked, the most harmful first.
	Workspaces []Workspace `json:"workspaces"`
	Unread     []Unread    `json:"unread"`
	Rules      []RuleTotal `json:"rules"`
	// Waivers are in the order of the settings.
	Waivers []Waiver `json:"waivers"`
	// UnusedWaivers are those that no workspace can need.
	UnusedWaivers []*settings.Waiver `json:"unused_waivers"`
	Overrides     []Override         `json:"overrides"`
	Comparison    *Comparison        `json:"comparison,omitempty"`

	// checked holds the IDs and names of the rules whose findings would show.
	checked  map[finding.Rule]bool
	grouping grouping
	// teamsByName has every workspace that was surveyed, also after Keep.
	teamsByName map[string]string
}

// setWaivers also lists the spare ones.
func (r *Report) setWaivers(waivers []Waiver) {
	r.Waivers = waivers
	r.UnusedWaivers = nil
	for _, w := range waivers {
		if w.Spare {
			r.UnusedWaivers = append(r.UnusedWaivers, w.Waiver)
		}
	}
}

// WayCount is how many blocked workspaces get out in one way.
type WayCount struct {
	Way finding.Way
	// Label reads well after the number.
	Label string
	Count int
}

// Ways counts the blocked workspaces by their way out, the least work first. It is empty if none is blocked.
func (r *Report) Ways() []WayCount {
	if r.Totals.Blocked == 0 {
		return nil
	}
	ways := []WayCount{
		{Way: finding.ByFix, Label: "by `plangate fix`"},
		{Way: finding.BySplit, Label: "by `plangate split`"},
		{Way: finding.ByHand, Label: "by hand"},
	}
	for i := range ways {
		for _, w := range r.Workspaces {
			if w.WayOut == ways[i].Way {
				ways[i].Count++
			}
		}
	}
	return ways
}

// Override is an override in the settings.
type Override struct {
	Workspace    string                 `json:"workspace"`
	Organization string                 `json:"organization,omitempty"`
	Until        time.Time              `json:"until"`
	Reason       string                 `json:"reason"`
	Owner        string                 `json:"owner"`
	Line         int                    `json:"line"`
	Status       finding.OverrideStatus `json:"status"`
	// Team is empty if the audit did not find the workspace.
	Team string `json:"team,omitempty"`
}

// Status sums up a workspace, or one rule in a workspace.
type Status string

// The statuses, worst first.
const (
	Blocked Status = "blocked"
	Warned  Status = "warned"
	Waived  Status = "waived"
	Clean   Status = "clean"
	NotRead Status = "unread"
)

// Counts are findings by level.
type Counts struct {
	Failures int `json:"failures"`
	Warnings int `json:"warnings"`
	Waived   int `json:"waived"`
}

func (c *Counts) add(level finding.Level) {
	switch level {
	case finding.Fail:
		c.Failures++
	case finding.Warn:
		c.Warnings++
	default:
		c.Waived++
	}
}

// Status returns the worst level that has a finding.
func (c Counts) Status() Status {
	switch {
	case c.Failures > 0:
		return Blocked
	case c.Warnings > 0:
		return Warned
	case c.Waived > 0:
		return Waived
	}
	return Clean
}

// Origin is where a workspace is. A folder gives its path and repository, and HCP Terraform most of the rest.
type Origin struct {
	// Team is its project, repository or top folder.
	Team string `json:"team,omitempty"`
	// Path leads to the root from the audited folder.
	Path string `json:"path,omitempty"`
	// Repository is empty if it has no name.
	Repository string `json:"repository,omitempty"`
	// Run is the run whose plan was read.
	Run     Run      `json:"run,omitzero"`
	Project string   `json:"project,omitempty"`
	Tags    []string `json:"tags,omitempty"`
	// Enforcement is empty if the organization's tasks could not be read.
	Enforcement Enforcement `json:"run_task,omitempty"`
	// Advisory is set if the settings keep the built-in rules from blocking. Their failures count all the same.
	Advisory bool `json:"advisory,omitzero"`
	// Local is set when the workspace now executes locally, where no run task runs.
	Local bool `json:"local,omitzero"`
	// Stale is set when the plan is over 90 days old.
	Stale bool `json:"stale,omitzero"`
}

// Run is a run in HCP Terraform.
type Run struct {
	ID     string        `json:"id"`
	Status string        `json:"status"`
	Date   settings.Date `json:"date,omitempty"`
	URL    string        `json:"url"`
}

// Workspace is one that was checked.
type Workspace struct {
	Name string `json:"name"`
	Counts
	Origin
	// SourceMissing is set when the plan was checked without the source that it needed.
	SourceMissing bool `json:"source_missing,omitzero"`
	// Overridden is set when an override lets the workspace through for now.
	Overridden bool `json:"overridden,omitzero"`
	// WayOut is empty unless the workspace is blocked.
	WayOut finding.Way `json:"way_out,omitempty"`
	// Findings are in the order of their harm.
	Findings []Finding `json:"findings"`
	Notices  []string  `json:"notices,omitempty"`
}

// isPartlyRead reports whether a finding could have gone unseen in the workspace.
func (w Workspace) isPartlyRead() bool {
	isUnchecked := func(f Finding) bool { return f.Rule == finding.Unchecked }
	return w.SourceMissing || slices.ContainsFunc(w.Findings, isUnchecked)
}

// RuleCounts are one rule's findings.
type RuleCounts struct {
	Rule finding.Rule `json:"rule"`
	Counts
}

// Rules counts the workspace's findings by rule, in the order of the findings.
func (w Workspace) Rules() []RuleCounts {
	var all []RuleCounts
	for _, f := range w.Findings {
		i := slices.IndexFunc(all, func(c RuleCounts) bool { return c.Rule == f.Rule })
		if i < 0 {
			i = len(all)
			all = append(all, RuleCounts{Rule: f.Rule})
		}
		all[i].add(f.Level)
	}
	return all
}

// Finding is a finding as the audit lists it.
type Finding struct {
	Rule finding.Rule `json:"rule"`
	// RegoName is set for a user's rule that has an ID.
	RegoName  finding.Rule  `json:"rego_name,omitempty"`
	Level     finding.Level `json:"level"`
	Title     string        `json:"title,omitempty"`
	Address   string        `json:"address,omitempty"`
	Position  string        `json:"position,omitempty"`
	Message   string        `json:"message"`
	Chain     []string      `json:"chain,omitempty"`
	Workloads []string      `json:"workloads,omitempty"`
	// Environments are those of a root in a folder that have the finding.
	Environments []string `json:"environments,omitempty"`
	Impact       string   `json:"impact,omitempty"`
	Fix          string   `json:"fix,omitempty"`
	Link         string   `json:"link,omitempty"`
	Notes        []string `json:"notes,omitempty"`
	Builtin      bool     `json:"builtin"`
	// Existing is set when the ratchet would let the finding through.
	Existing bool `json:"existing,omitzero"`
}

func listed(f finding.Finding) Finding {
	entry := Finding{
		Rule: f.Rule, Level: f.Level, Title: f.Title, Address: f.Address, Position: f.Position.String(),
		Message: f.Message, Chain: f.Chain, Workloads: f.Workloads, Impact: f.Impact, Fix: f.Fix, Link: f.Page(),
		Notes: f.Notes, Builtin: f.Builtin, Existing: f.Existing, Environments: f.Environments,
	}
	if f.RegoName != f.Rule {
		entry.RegoName = f.RegoName
	}
	return entry
}

// Unread is a workspace that could not be checked. It is not a clean one.
type Unread struct {
	Name  string `json:"name"`
	Cause string `json:"cause"`
	Origin
}

// RuleTotal sums one rule's findings.
type RuleTotal struct {
	RuleCounts
	Workspaces int `json:"workspaces"`
	// WorkspacesWith counts the workspaces in which the rule has each level.
	WorkspacesWith Counts `json:"workspaces_with"`
	Link           string `json:"link,omitempty"`
}

func ruleTotals(workspaces []Workspace) []RuleTotal {
	var all []RuleTotal
	for _, w := range workspaces {
		for _, own := range w.Rules() {
			i := slices.IndexFunc(all, func(t RuleTotal) bool { return t.Rule == own.Rule })
			if i < 0 {
				first := slices.IndexFunc(w.Findings, func(f Finding) bool { return f.Rule == own.Rule })
				i = len(all)
				all = append(all, RuleTotal{RuleCounts: RuleCounts{Rule: own.Rule}, Link: w.Findings[first].Link})
			}
			all[i].include(own.Counts)
		}
	}
	slices.SortFunc(all, compareRules)
	return all
}

func (t *RuleTotal) include(workspace Counts) {
	t.Workspaces++
	t.Failures += workspace.Failures
	t.Warnings += workspace.Warnings
	t.Waived += workspace.Waived
	t.WorkspacesWith.Failures += min(workspace.Failures, 1)
	t.WorkspacesWith.Warnings += min(workspace.Warnings, 1)
	t.WorkspacesWith.Waived += min(workspace.Waived, 1)
}
