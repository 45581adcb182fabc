// Package task answers the run task's runs with the gate.
package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/report"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/runtask"
)

// longestCause leaves room in a verdict's message for whom to ask.
const longestCause = 700

// Check gives a run its verdict.
func Check(ctx context.Context, g *gate.Gate, run runtask.Run) (runtask.Verdict, error) {
	switch run.Stage {
	case runtask.PrePlan:
		return checkSource(ctx, g, run)
	case runtask.PostPlan, runtask.PreApply:
		return checkPlan(ctx, g, run)
	case runtask.PostApply:
		v := newVerdict(g.Settings, nil)
		v.Message = "The apply has finished, so nothing is left to gate."
		return v, nil
	}
	return runtask.Verdict{}, fmt.Errorf("this version does not know the stage %q", text.Clip(string(run.Stage), 40))
}

// Unchecked is the verdict on a run whose check ended in an error. It fails,
// unless an override or the advisory list lets it through.
func Unchecked(g *gate.Gate, run runtask.Details, cause error) runtask.Verdict {
	results, err := g.Unchecked(gate.Subject{Run: runOf(run)}, cause)
	if err == nil {
		return newVerdict(g.Settings, results)
	}
	v := runtask.Failure(err)
	if contact := g.Settings.Contact; contact != "" {
		v.Message = text.Clip(v.Message, longestCause) + ". " + report.HelpAdvice(contact, run.Workspace)
	}
	v.Record.Settings = g.Settings.Digest()
	return v
}

func checkSource(ctx context.Context, g *gate.Gate, run runtask.Run) (runtask.Verdict, error) {
	open := run.Archive
	if open == nil {
		open = func() (io.Reader, error) { return nil, errors.New("the run has no configuration archive") }
	}
	results, err := g.Check(ctx, gate.Subject{
		Name:        path.Clean("./" + run.WorkingDirectory),
		Run:         runOf(run.Details),
		Source:      g.Archive(open, run.WorkingDirectory),
		Provisional: true,
	})
	return newVerdict(g.Settings, results), err
}

// checkPlan takes a refused archive for none, because HashiCorp does not promise
// that a token from after the plan may fetch it.
func checkPlan(ctx context.Context, g *gate.Gate, run runtask.Run) (runtask.Verdict, error) {
	if run.Plan == nil {
		return runtask.Verdict{}, errors.New("the request has no plan_json_api_url")
	}
	if run.Archive == nil {
		const notice = "The run has no configuration archive, so the plan alone was checked, without source."
		return checkPlanWith(ctx, g, run, nil, notice)
	}
	refused := false
	source := g.Archive(func() (io.Reader, error) {
		archive, err := run.Archive()
		refused = errors.Is(err, runtask.ErrRefused)
		return archive, err
	}, run.WorkingDirectory)
	verdict, err := checkPlanWith(ctx, g, run, source)
	if !refused {
		return verdict, err
	}
	const notice = "The configuration archive was refused at this stage, so the plan alone was checked, without source."
	return checkPlanWith(ctx, g, run, nil, notice)
}

func checkPlanWith(
	ctx context.Context, g *gate.Gate, run runtask.Run, source func() (gate.Source, error), notices ...string,
) (runtask.Verdict, error) {
	plan, err := run.Plan()
	if err != nil {
		return runtask.Verdict{}, err
	}
	results, err := g.Check(ctx, gate.Subject{Name: "plan.json", Run: runOf(run.Details), Plan: plan, Source: source})
	return newVerdict(g.Settings, results, notices...), err
}

func runOf(run runtask.Details) gate.Run {
	return gate.Run{
		Workspace:          run.Workspace,
		Organization:       run.Organization,
		Stage:              string(run.Stage),
		ID:                 run.RunID,
		Speculative:        run.Speculative,
		Repository:         repositoryName(run.RepositoryURL),
		Branch:             run.Branch,
		Commit:             run.Commit(),
		Author:             run.Author,
		TerraformWorkspace: run.Workspace,
	}
}

// repositoryName gives acme/infra for https://github.com/acme/infra, as Atlantis
// names it, so that one policy serves both.
func repositoryName(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
}
