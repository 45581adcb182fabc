// Package audit surveys many workspaces with the gate, and reports where the
// debt is. It only reads.
package audit

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
)

// Survey is the work for one report.
type Survey struct {
	gate    *gate.Gate
	subject string
	// organization is empty for a folder, which has source and no plans.
	organization string
	// task is nil for a folder.
	task *Task
	// size is the number of workspaces. check checks them all, and calls step after each.
	size  int
	check func(ctx context.Context, step func()) []outcome
}

// outcome is what became of one workspace.
type outcome struct {
	name    string
	origin  Origin
	results []finding.Result
	notices []string
	// sourceMissing is set when the check asked for source, and it was gone.
	sourceMissing bool
	// partlyRead is set when a finding could have gone unseen.
	partlyRead bool
	// noArchive is set for a run that never had a configuration archive.
	noArchive bool
	// isRepository is set for a root module at the top of its repository.
	isRepository bool
	// err is set when the workspace was not read.
	err error
}

// Size returns the number of workspaces.
func (s *Survey) Size() int { return s.size }

// Run checks the workspaces, and calls step after each.
func (s *Survey) Run(ctx context.Context, step func()) (*Report, error) {
	var lock sync.Mutex
	outcomes := s.check(ctx, func() {
		lock.Lock()
		defer lock.Unlock()
		step()
	})
	return s.report(outcomes, time.Now())
}

func (s *Survey) report(outcomes []outcome, now time.Time) (*Report, error) {
	checked, err := s.checkedRules()
	if err != nil {
		return nil, err
	}
	r := &Report{
		Subject:        s.subject,
		Date:           settings.DateOf(now),
		SettingsDigest: s.gate.Settings.Digest(),
		Task:           s.task,
		checked:        checked,
		grouping:       groupingOf(outcomes, s.organization != ""),
		teamsByName:    map[string]string{},
	}
	r.TeamKind = r.grouping.kind
	for i := range outcomes {
		o := &outcomes[i]
		o.origin.Team = r.grouping.teamOf(o.name, o.origin)
		o.origin.Advisory = s.gate.Settings.IsAdvisory(o.name)
		r.teamsByName[o.name] = o.origin.Team
		if o.err != nil {
			r.Unread = append(r.Unread, Unread{Name: o.name, Cause: o.err.Error(), Origin: o.origin})
			continue
		}
		w := o.workspace()
		o.partlyRead = w.isPartlyRead()
		r.Workspaces = append(r.Workspaces, w)
	}
	slices.SortFunc(r.Workspaces, compareWorkspaces)
	slices.SortFunc(r.Unread, func(a, b Unread) int { return cmp.Compare(a.Name, b.Name) })
	r.count()

	r.setWaivers(waiverUsage{survey: s, outcomes: outcomes, checked: checked, now: now}.waivers())
	for _, o := range s.gate.Settings.Overrides {
		r.Overrides = append(r.Overrides, Override{
			Workspace: o.Workspace, Organization: o.Organization, Until: o.Until.UTC(), Reason: o.Reason, Owner: o.Owner,
			Line: o.Line, Status: o.StatusAt(now), Team: r.teamsByName[o.Workspace],
		})
	}
	return r, nil
}

// checkedRules returns the rules that this audit runs. Only for those does a missing finding mean a pass.
func (s *Survey) checkedRules() (map[finding.Rule]bool, error) {
	all, err := rules.Help()
	hasPlans := s.organization != ""
	if policies := s.gate.Policies; policies != nil {
		all = slices.Concat(all, policies.Runnable(hasPlans))
	}
	checked := map[finding.Rule]bool{}
	for _, help := range all {
		canRun := hasPlans || !help.NeedsPlan
		if canRun && !s.gate.Settings.TurnsOff(help) {
			checked[help.Rule] = true
			checked[help.RegoName] = true
		}
	}
	return checked, err
}

func (o outcome) workspace() Workspace {
	w := Workspace{Name: o.name, Origin: o.origin, SourceMissing: o.sourceMissing, Notices: o.notices}
	var findings []finding.Finding
	for _, result := range o.results {
		w.Notices = append(w.Notices, result.Notices...)
		findings = append(findings, result.Findings...)
	}
	for _, f := range findings {
		w.add(f.Level)
		w.Overridden = w.Overridden || f.Override != nil
		w.Findings = append(w.Findings, listed(f))
	}
	w.WayOut = finding.WayOut(findings)
	slices.SortStableFunc(w.Findings, compareFindings)
	return w
}
