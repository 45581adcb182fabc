package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"time"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/hcp"
	"github.com/plangate/plangate/internal/parallel"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/text"
)

const (
	staleAfter  = 90 * 24 * time.Hour
	localNotice = "It now executes locally, where no run task runs. This is its last remote plan."
)

func staleNotice(run Run) string {
	return fmt.Sprintf("Its last plan is from %s, over 90 days ago, so its code may have changed.", run.Date)
}

type organization struct {
	api
	gate          *gate.Gate
	name, address string
	task          *Task
}

// Organization surveys each workspace's latest finished plan.
func Organization(ctx context.Context, g *gate.Gate, access hcp.Access, name, taskName string) (*Survey, error) {
	client, err := connect(access)
	if err != nil {
		return nil, err
	}
	workspaces, err := client.workspaces(ctx, name, surveyIncludes)
	if err != nil {
		return nil, err
	}
	// The findings are worth having from a token that may not read the tasks.
	task, err := client.task(ctx, name, taskName)
	if err != nil {
		task = &Task{Name: taskName, Unknown: err.Error()}
	}
	o := &organization{api: client, gate: g, name: name, address: access.Address, task: task}
	check := func(ctx context.Context, step func()) []outcome { return o.checkAll(ctx, workspaces, step) }
	return &Survey{gate: g, subject: name, organization: name, task: task, size: len(workspaces), check: check}, nil
}

func (o *organization) checkAll(ctx context.Context, workspaces []*tfe.Workspace, step func()) []outcome {
	outcomes := make([]outcome, len(workspaces))
	// Enough calls wait on the network at once to use the whole rate limit.
	pool := parallel.NewPool(16)
	for i, w := range workspaces {
		pool.Go(func() {
			outcomes[i].name = w.Name
			outcomes[i].err = o.check(ctx, w, &outcomes[i])
			step()
		})
	}
	pool.Wait()
	return outcomes
}

func (o *organization) check(ctx context.Context, w *tfe.Workspace, into *outcome) error {
	into.origin = originOf(w)
	into.origin.Enforcement = o.task.enforcementIn(w)
	switch {
	case w.CurrentRun == nil && into.origin.Local:
		return errors.New("it runs locally, so its plans are not stored; check its source with `plangate scan`")
	case w.CurrentRun == nil:
		return errors.New("it has no run")
	}
	run, err := o.latestPlanned(ctx, w)
	if err != nil {
		return err
	}
	o.describe(w, run, into)
	err = o.checkRun(ctx, w, run, into)
	switch {
	case err != nil && into.origin.Local:
		return fmt.Errorf("it runs locally now, and its last remote run cannot be checked: %w", err)
	case err != nil && run.Plan != nil && !slices.Contains([]tfe.PlanStatus{"", tfe.PlanFinished}, run.Plan.Status):
		return fmt.Errorf("none of its recent runs has a finished plan; the latest plan is %s", run.Plan.Status)
	}
	return err
}

func originOf(w *tfe.Workspace) Origin {
	origin := Origin{Tags: slices.Clone(w.TagNames), Local: w.ExecutionMode == "local"}
	if w.Project != nil {
		origin.Project = w.Project.Name
	}
	for _, tag := range w.EffectiveTagBindings {
		switch {
		case tag.Value != "":
			origin.Tags = append(origin.Tags, tag.Key+"="+tag.Value)
		case tag.Key != "":
			origin.Tags = append(origin.Tags, tag.Key)
		}
	}
	slices.Sort(origin.Tags)
	origin.Tags = slices.Compact(origin.Tags)
	return origin
}

// describe says which run is read, and why it may not show the workspace as it is.
func (o *organization) describe(w *tfe.Workspace, run *tfe.Run, into *outcome) {
	origin := &into.origin
	origin.Run = Run{ID: run.ID, Status: string(run.Status)}
	origin.Run.URL, _ = url.JoinPath(o.address, "app", o.name, "workspaces", w.Name, "runs", run.ID)
	if !run.CreatedAt.IsZero() {
		origin.Run.Date = settings.DateOf(run.CreatedAt)
		origin.Stale = time.Since(run.CreatedAt) > staleAfter
	}
	if origin.Local {
		into.notices = append(into.notices, localNotice)
	}
	if origin.Stale {
		into.notices = append(into.notices, staleNotice(origin.Run))
	}
	if latest := w.CurrentRun; latest.ID != run.ID {
		into.notices = append(into.notices, fmt.Sprintf(
			"Its latest run, %s, is %s and has no finished plan, so an earlier run was read.",
			text.Span(latest.ID), text.Span(string(latest.Status))))
	}
}

var errArchived = errors.New("the configuration is archived")

func (o *organization) checkRun(ctx context.Context, w *tfe.Workspace, run *tfe.Run, into *outcome) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	subject := gate.Subject{Plan: o.plan(ctx, run), Run: gate.Run{
		Workspace: w.Name, TerraformWorkspace: w.Name, Organization: o.name, ID: run.ID,
	}}
	if w.VCSRepo != nil {
		subject.Run.Repository = w.VCSRepo.Identifier
	}
	archive := &download{}
	version := run.ConfigurationVersion
	into.noArchive = version == nil
	if version != nil {
		subject.Source = o.gate.Archive(func() (io.Reader, error) {
			if version.Status == tfe.ConfigurationArchived {
				archive.err = errArchived
				return nil, archive.err
			}
			archive = o.configuration(ctx, version)
			return archive, nil
		}, w.WorkingDirectory)
	}
	into.results, err = o.gate.Check(ctx, subject)
	if err != nil || archive.err == nil {
		return err
	}
	return into.withoutSource(archive.err)
}

// withoutSource drops the findings that only say that the source is missing. A
// new run will have its source, so they do not show that the gate would block it.
func (o *outcome) withoutSource(cause error) error {
	o.sourceMissing = true
	undecided := false
	for i := range o.results {
		o.results[i].Findings = slices.DeleteFunc(o.results[i].Findings, func(f finding.Finding) bool {
			isGap := f.Rule == rules.Untraced && f.Level == finding.Fail
			undecided = undecided || isGap
			return isGap
		})
	}
	if undecided && finding.Count(o.results, finding.Fail) == 0 {
		return fmt.Errorf("its plan cannot be judged without source, and %w; start a new run", cause)
	}
	return nil
}
