// Package audit surveys many workspaces with the gate, and reports where the
// debt is. It only reads.
package audit

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/settings"
)

// Report is the result of a survey.
type Report struct {
	Subject string        `json:"subject"`
	Date    settings.Date `json:"date"`
	// Workspaces are those that were checked, the riskiest first.
	Workspaces []Workspace `json:"workspaces"`
	Unread     []Unread    `json:"unread"`
	Rules      []RuleTotal `json:"rules"`
	// UnusedWaivers cover no finding in the workspaces that were checked.
	UnusedWaivers []*settings.Waiver `json:"unused_waivers"`
}

// Counts are findings by level.
type Counts struct {
	Failures int `json:"failures"`
	Warnings int `json:"warnings"`
	Waived   int `json:"waived"`
}

func (c *Counts) add(level finding.Level) {
	*map[finding.Level]*int{finding.Fail: &c.Failures, finding.Warn: &c.Warnings, finding.Waived: &c.Waived}[level]++
}

// worse orders the larger counts first.
func (c Counts) worse(other Counts) int {
	return cmp.Or(cmp.Compare(other.Failures, c.Failures), cmp.Compare(other.Warnings, c.Warnings), cmp.Compare(other.Waived, c.Waived))
}

// Workspace is one that was checked.
type Workspace struct {
	Name string `json:"name"`
	Counts
	Findings []Finding `json:"findings"`
	Notices  []string  `json:"notices,omitempty"`
}

// Finding is a finding as the audit lists it.
type Finding struct {
	Rule     finding.Rule  `json:"rule"`
	Level    finding.Level `json:"level"`
	Address  string        `json:"address,omitempty"`
	Position string        `json:"position,omitempty"`
	Message  string        `json:"message"`
	Chain    []string      `json:"chain,omitempty"`
	Fix      string        `json:"fix,omitempty"`
	Notes    []string      `json:"notes,omitempty"`
	Builtin  bool          `json:"builtin"`
	// Existing is set when the ratchet would let the finding through.
	Existing bool `json:"existing,omitzero"`
}

// Unread is a workspace of which nothing is known. It is not a clean one.
type Unread struct {
	Name  string `json:"name"`
	Cause string `json:"cause"`
}

// RuleTotal sums one rule's findings.
type RuleTotal struct {
	Rule finding.Rule `json:"rule"`
	Counts
	Workspaces int `json:"workspaces"`
}

// Job checks one workspace.
type Job struct {
	Name  string
	Check func(context.Context) ([]finding.Result, error)
}

// Survey is the work for one report.
type Survey struct {
	Subject string
	Jobs    []Job
	// Workers is how many jobs may run at once.
	Workers int
}

// Run does the jobs, calling step after each.
func (s Survey) Run(ctx context.Context, g *gate.Gate, step func()) *Report {
	var (
		group errgroup.Group
		lock  sync.Mutex
	)
	r, used := &Report{Subject: s.Subject, Date: settings.DateOf(time.Now())}, map[int]bool{}
	group.SetLimit(s.Workers)
	for _, job := range s.Jobs {
		group.Go(func() error {
			results, err := job.Check(ctx)
			lock.Lock()
			defer lock.Unlock()
			if step(); err != nil {
				r.Unread = append(r.Unread, Unread{job.Name, err.Error()})
			} else {
				r.Workspaces = append(r.Workspaces, workspace(job.Name, results, used))
			}
			return nil
		})
	}
	_ = group.Wait()

	slices.SortFunc(r.Workspaces, func(a, b Workspace) int { return cmp.Or(a.worse(b.Counts), cmp.Compare(a.Name, b.Name)) })
	slices.SortFunc(r.Unread, func(a, b Unread) int { return cmp.Compare(a.Name, b.Name) })
	r.UnusedWaivers = slices.DeleteFunc(slices.Clone(g.Settings.Waivers), func(w *settings.Waiver) bool { return used[w.Line] })
	r.Rules = totals(r.Workspaces)
	return r
}

func workspace(name string, results []finding.Result, usedWaivers map[int]bool) Workspace {
	w := Workspace{Name: name}
	for _, result := range results {
		w.Notices = append(w.Notices, result.Notices...)
		for _, f := range result.Findings {
			usedWaivers[f.WaiverLine] = true
			w.add(f.Level)
			w.Findings = append(w.Findings, Finding{f.Rule, f.Level, f.Address, f.Position.String(), f.Message, f.Chain, f.Fix, f.Notes, f.Builtin, f.Existing})
		}
	}
	return w
}

func totals(workspaces []Workspace) []RuleTotal {
	var all []RuleTotal
	for _, w := range workspaces {
		counted := map[finding.Rule]bool{}
		for _, f := range w.Findings {
			i := slices.IndexFunc(all, func(t RuleTotal) bool { return t.Rule == f.Rule })
			if i < 0 {
				i, all = len(all), append(all, RuleTotal{Rule: f.Rule})
			}
			if all[i].add(f.Level); !counted[f.Rule] {
				counted[f.Rule] = true
				all[i].Workspaces++
			}
		}
	}
	slices.SortFunc(all, func(a, b RuleTotal) int { return cmp.Or(a.worse(b.Counts), cmp.Compare(a.Rule, b.Rule)) })
	return all
}

// Status sums a workspace up in one word.
type Status string

// The statuses, worst first.
const (
	Blocked Status = "blocked"
	Warned  Status = "warned"
	Waived  Status = "waived"
	Clean   Status = "clean"
)

// Status returns the workspace's worst level.
func (w Workspace) Status() Status {
	switch {
	case w.Failures > 0:
		return Blocked
	case w.Warnings > 0:
		return Warned
	case w.Waived > 0:
		return Waived
	}
	return Clean
}

// Count returns how many workspaces have the status.
func (r *Report) Count(status Status) (n int) {
	for _, w := range r.Workspaces {
		if w.Status() == status {
			n++
		}
	}
	return n
}
