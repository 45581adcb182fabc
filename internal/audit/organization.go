package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/hcp"
)

// Access says how to reach an HCP Terraform or Terraform Enterprise API.
type Access struct {
	Address, Token string
	Transport      http.RoundTripper
}

type organization struct {
	gate   *gate.Gate
	client *tfe.Client
	name   string
}

// Organization surveys each workspace's latest finished plan.
func Organization(ctx context.Context, g *gate.Gate, access Access, name string) (Survey, error) {
	// Enough calls wait on the network at once to use the whole rate limit.
	survey := Survey{Subject: name, Workers: 16}
	origins, err := hcp.ParseOrigins([]string{access.Address})
	if err != nil {
		return survey, err
	}
	address, _ := url.Parse(access.Address)
	client, err := tfe.NewClient(&tfe.Config{
		Address: access.Address, Token: access.Token,
		HTTPClient: &http.Client{Transport: newPacer(access.Transport, address.Host), CheckRedirect: origins.CheckRedirect, Timeout: callLimit},
	})
	if err != nil {
		return survey, fmt.Errorf("reach %s: %w", access.Address, hcp.WithoutURL(err))
	}
	o := &organization{g, client, name}
	options := &tfe.WorkspaceListOptions{ListOptions: tfe.ListOptions{PageSize: 100}, Include: []tfe.WSIncludeOpt{tfe.WSCurrentRun}}
	for options.PageNumber = 1; options.PageNumber > 0; {
		page, err := client.Workspaces.List(ctx, name, options)
		if err != nil {
			return survey, fmt.Errorf("list the workspaces of %s: %w; check the name and the token", name, hcp.WithoutURL(err))
		}
		for _, w := range page.Items {
			survey.Jobs = append(survey.Jobs, Job{w.Name, func(ctx context.Context) ([]finding.Result, error) { return o.check(ctx, w) }})
		}
		current := options.PageNumber
		if options.PageNumber = 0; page.Pagination != nil && page.NextPage > current {
			options.PageNumber = page.NextPage
		}
	}
	if len(survey.Jobs) == 0 {
		return survey, fmt.Errorf("the token can see no workspace in %s", name)
	}
	return survey, nil
}

var withoutPlan = []tfe.RunStatus{
	tfe.RunPending, tfe.RunFetching, tfe.RunFetchingCompleted, tfe.RunPrePlanRunning, tfe.RunPrePlanCompleted,
	tfe.RunQueuing, tfe.RunPlanQueued, tfe.RunPlanning, tfe.RunErrored, tfe.RunCanceled, tfe.RunDiscarded, "force_canceled",
}

func hasPlan(run *tfe.Run) bool { return run != nil && !slices.Contains(withoutPlan, run.Status) }

// latest falls back on an earlier run, and then on the current one whatever its
// state, since a run can also end badly after its plan.
func (o *organization) latest(ctx context.Context, w *tfe.Workspace) (*tfe.Run, error) {
	switch {
	case w.CurrentRun == nil && w.ExecutionMode == "local":
		return nil, errors.New("it runs locally, so its plans are not stored; check its source with `plangate scan`")
	case w.CurrentRun == nil:
		return nil, errors.New("it has no run")
	case hasPlan(w.CurrentRun):
		return w.CurrentRun, nil
	}
	runs, err := o.client.Runs.List(ctx, w.ID, &tfe.RunListOptions{ListOptions: tfe.ListOptions{PageSize: 50}})
	if err == nil {
		if i := slices.IndexFunc(runs.Items, func(run *tfe.Run) bool { return hasPlan(run) && !run.PlanOnly }); i >= 0 {
			return runs.Items[i], nil
		}
	}
	return w.CurrentRun, nil
}

func (o *organization) check(ctx context.Context, w *tfe.Workspace) ([]finding.Result, error) {
	run, err := o.latest(ctx, w)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	path := "runs/" + url.PathEscape(run.ID) + "/plan/json-output"
	if run.Plan != nil {
		path = "plans/" + url.PathEscape(run.Plan.ID) + "/json-output"
	}
	subject := gate.Subject{Plan: o.stream(ctx, path, "plan"), Run: gate.Run{Workspace: w.Name, Organization: o.name, ID: run.ID}}
	if version := run.ConfigurationVersion; version != nil {
		subject.Source = o.gate.Archive(func() (io.Reader, error) {
			return o.stream(ctx, "configuration-versions/"+url.PathEscape(version.ID)+"/download", "configuration"), nil
		}, w.WorkingDirectory)
	}
	return o.gate.Check(ctx, subject)
}

// stream passes a download on as it arrives, until the context ends. go-tfe's
// own methods would hold it all, and take a 204 for an empty plan.
func (o *organization) stream(ctx context.Context, path, what string) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { _ = r.Close() })
	go func() {
		status := 0
		request, err := o.client.NewRequest(http.MethodGet, path, nil)
		if err == nil {
			err = request.Do(tfe.ContextWithResponseHeaderHook(ctx, func(code int, _ http.Header) { status = code }), w)
		}
		switch {
		case status == http.StatusNoContent:
			err = fmt.Errorf("the %s has not finished", what)
		case errors.Is(err, tfe.ErrResourceNotFound), errors.Is(err, tfe.ErrUnauthorized):
			err = fmt.Errorf("the %s is gone, or the token may not read it; reading plans needs admin access to the workspace", what)
		case err != nil:
			err = fmt.Errorf("download the %s: %w", what, hcp.WithoutURL(err))
		}
		_ = w.CloseWithError(err)
	}()
	return r
}
