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

	"github.com/plangate/plangate/internal/hcp"
)

// api is the calls that an audit makes.
type api struct{ client *tfe.Client }

func connect(access hcp.Access) (api, error) {
	client, err := access.Connect()
	return api{client}, err
}

var (
	// newerIncludes are refused by older releases of Terraform Enterprise. The last is the newest.
	newerIncludes = []tfe.WSIncludeOpt{tfe.WSProject, tfe.WSEffectiveTagBindings}
	// surveyIncludes are all that an audit needs, which saves several calls for each workspace.
	surveyIncludes = append(
		[]tfe.WSIncludeOpt{tfe.WSCurrentRun, tfe.WSCurrentRunPlan, tfe.WSCurrentRunConfigVer}, newerIncludes...)
)

func (a api) workspaces(
	ctx context.Context, organization string, include []tfe.WSIncludeOpt,
) ([]*tfe.Workspace, error) {
	all, err := hcp.All(func(page tfe.ListOptions) ([]*tfe.Workspace, *tfe.Pagination, error) {
		listed, err := a.client.Workspaces.List(ctx, organization,
			&tfe.WorkspaceListOptions{ListOptions: page, Include: include})
		if err != nil {
			return nil, nil, err
		}
		return listed.Items, listed.Pagination, nil
	})
	last := len(include) - 1
	switch {
	case errors.Is(err, tfe.ErrInvalidIncludeValue) && last >= 0 && slices.Contains(newerIncludes, include[last]):
		return a.workspaces(ctx, organization, include[:last])
	case err != nil:
		return nil, fmt.Errorf("list the workspaces of %s: %w; check the name and the token",
			organization, hcp.WithoutURL(err))
	case len(all) == 0:
		return nil, fmt.Errorf("the token can see no workspace in %s", organization)
	}
	return all, nil
}

// latestPlanned returns the workspace's latest run that finished its plan,
// whatever happened after that. A run that the gate stopped is such a run. With
// none, it returns the current run, whose plan may have been saved with an error.
func (a api) latestPlanned(ctx context.Context, w *tfe.Workspace) (*tfe.Run, error) {
	if a.hasPlan(ctx, w.CurrentRun) {
		return w.CurrentRun, nil
	}
	runs, err := a.client.Runs.List(ctx, w.ID, &tfe.RunListOptions{
		ListOptions: tfe.ListOptions{PageSize: hcp.PageSize},
		Include:     []tfe.RunIncludeOpt{tfe.RunPlan, tfe.RunConfigVer},
	})
	if err != nil {
		return nil, fmt.Errorf("its current run has no finished plan, and its runs could not be listed: %w",
			hcp.WithoutURL(err))
	}
	for _, run := range runs.Items {
		// A speculative plan is of code that may never be merged.
		if !run.PlanOnly && a.hasPlan(ctx, run) {
			return run, nil
		}
	}
	return w.CurrentRun, nil
}

// The statuses of a run that do not show a finished plan.
var (
	beforePlan = []tfe.RunStatus{
		tfe.RunPending, tfe.RunFetching, tfe.RunFetchingCompleted, tfe.RunPrePlanRunning, tfe.RunPrePlanCompleted,
		tfe.RunQueuing, tfe.RunPlanQueued, tfe.RunPlanning,
	}
	stopped = []tfe.RunStatus{tfe.RunErrored, tfe.RunCanceled, tfe.RunDiscarded, "force_canceled"}
)

// hasPlan goes by the plan's own status. Where the listing left that out, only
// a run that was stopped needs a call to tell.
func (a api) hasPlan(ctx context.Context, run *tfe.Run) bool {
	switch {
	case run.Plan != nil && run.Plan.Status != "":
		return run.Plan.Status == tfe.PlanFinished
	case !slices.Contains(stopped, run.Status):
		return !slices.Contains(beforePlan, run.Status)
	case run.Plan == nil:
		return false
	}
	plan, err := a.client.Plans.Read(ctx, run.Plan.ID)
	// After an error, the download says why the workspace cannot be read.
	return err != nil || plan.Status == tfe.PlanFinished
}

func (a api) plan(ctx context.Context, run *tfe.Run) *download {
	if run.Plan == nil {
		return a.download(ctx, "runs/"+url.PathEscape(run.ID)+"/plan/json-output", "plan")
	}
	return a.download(ctx, "plans/"+url.PathEscape(run.Plan.ID)+"/json-output", "plan")
}

func (a api) configuration(ctx context.Context, version *tfe.ConfigurationVersion) *download {
	return a.download(ctx, "configuration-versions/"+url.PathEscape(version.ID)+"/download", "configuration")
}

// download is a body that remembers whether the API failed to send it.
type download struct {
	body io.Reader
	err  error
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		d.err = err
	}
	return n, err
}

// download passes a body on as it arrives, until the context ends. go-tfe's own
// methods would hold it all, and take a 204 for an empty plan.
func (a api) download(ctx context.Context, path, what string) *download {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { _ = r.Close() })
	go func() {
		status := 0
		keepStatus := func(code int, _ http.Header) { status = code }
		request, err := a.client.NewRequest(http.MethodGet, path, nil)
		if err == nil {
			err = request.Do(tfe.ContextWithResponseHeaderHook(ctx, keepStatus), w)
		}
		switch {
		case status == http.StatusNoContent:
			err = fmt.Errorf("the %s has not finished", what)
		case errors.Is(err, tfe.ErrResourceNotFound), errors.Is(err, tfe.ErrUnauthorized):
			err = fmt.Errorf("the %s is gone, or the token may not read it; "+
				"reading plans needs admin access to the workspace", what)
		case err != nil:
			err = fmt.Errorf("download the %s: %w", what, hcp.WithoutURL(err))
		}
		_ = w.CloseWithError(err)
	}()
	return &download{body: r}
}
