package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	tfe "github.com/hashicorp/go-tfe"

	"github.com/plangate/plangate/internal/migrate/proof"
	"github.com/plangate/plangate/internal/migrate/transfer"
)

// UsesCopies implements transfer.Planner.
func (p *Pair) UsesCopies() bool { return false }

// Plan implements transfer.Planner with a speculative run, which a lock does not hold up.
func (p *Pair) Plan(ctx context.Context, request transfer.PlanRequest) (*proof.Plan, error) {
	options := tfe.RunCreateOptions{RefreshOnly: &request.RefreshOnly}
	run, err := p.speculate(ctx, request.Code, request.VarFiles, options)
	if err != nil {
		return nil, err
	}
	var content []byte
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	// The answer is empty until the server has made the JSON form.
	err = await(ctx, func() (bool, error) {
		content, err = p.client.Plans.ReadJSONOutput(ctx, run.Plan.ID)
		return len(content) > 0, err
	})
	if err != nil {
		return nil, failed("download the plan", err)
	}
	return proof.Read(content)
}

// uploadBase returns the folder of the repository that a workspace takes for the top of its configuration.
func uploadBase(workspace *tfe.Workspace, dir string) (string, error) {
	working := path.Clean(strings.Trim(workspace.WorkingDirectory, "/"))
	if working == "." {
		return dir, nil
	}
	base, isInside := strings.CutSuffix("/"+dir, "/"+working)
	if !isInside {
		return "", fmt.Errorf("the workspace %s has the working directory %s, which does not lead to %s; correct it",
			workspace.Name, working, dir)
	}
	return cmp.Or(strings.TrimPrefix(base, "/"), "."), nil
}

// speculate returns a speculative run that has passed.
func (p *Pair) speculate(
	ctx context.Context, code transfer.Code, varFiles transfer.VarFiles, options tfe.RunCreateOptions,
) (*tfe.Run, error) {
	options.Workspace = p.old
	dir := p.Root.Old
	if code == transfer.NewHalf {
		options.Workspace = p.new
		dir = p.Root.New
	}
	workspace := options.Workspace
	base, err := uploadBase(workspace, dir)
	if err != nil {
		return nil, err
	}
	err = p.Code.WithCode(ctx, p.Root, code, varFiles.Of(code), func(top string) (err error) {
		options.ConfigurationVersion, err = p.upload(ctx, workspace, filepath.Join(top, base))
		return err
	})
	if err != nil {
		return nil, err
	}
	options.Workspace = &tfe.Workspace{ID: workspace.ID}
	options.PlanOnly = new(true)
	options.Message = new("plangate migrate")
	run, err := p.client.Runs.Create(ctx, options)
	if err != nil {
		return nil, failed("start a speculative plan in "+workspace.Name, err)
	}
	link := fmt.Sprintf("https://%s/app/%s/workspaces/%s/runs/%s", p.Host, p.Name, workspace.Name, run.ID)
	p.Say("waiting for %s", link)
	id := run.ID
	err = await(ctx, func() (bool, error) {
		run, err = p.client.Runs.Read(ctx, id)
		return err == nil && slices.Contains(settled, run.Status), err
	})
	if err != nil {
		return nil, failed("follow "+link, err)
	}
	if run.Status != tfe.RunPlannedAndFinished {
		return nil, p.whyNotPassed(ctx, run, link)
	}
	return run, nil
}

// settled lists the statuses that a speculative run leaves only if a person acts.
var settled = []tfe.RunStatus{
	tfe.RunPlannedAndFinished, tfe.RunErrored, tfe.RunCanceled, tfe.RunDiscarded, "force_canceled",
	tfe.RunPolicySoftFailed, tfe.RunPolicyOverride, tfe.RunPostPlanAwaitingDecision,
}

func (p *Pair) upload(ctx context.Context, workspace *tfe.Workspace, dir string) (*tfe.ConfigurationVersion, error) {
	versions := p.client.ConfigurationVersions
	options := tfe.ConfigurationVersionCreateOptions{Speculative: new(true), AutoQueueRuns: new(false)}
	version, err := versions.Create(ctx, workspace.ID, options)
	if err == nil {
		err = versions.Upload(ctx, version.UploadURL, dir)
	}
	if err == nil {
		err = await(ctx, func() (bool, error) {
			read, err := versions.Read(ctx, version.ID)
			if err == nil && read.Status == tfe.ConfigurationErrored {
				err = errors.New(read.ErrorMessage)
			}
			return err == nil && read.Status == tfe.ConfigurationUploaded, err
		})
	}
	if err != nil {
		return nil, failed("upload the code to "+workspace.Name, err)
	}
	return &tfe.ConfigurationVersion{ID: version.ID}, nil
}

// whyNotPassed tells a plan that failed from one that a run task or a policy stopped.
func (p *Pair) whyNotPassed(ctx context.Context, run *tfe.Run, link string) error {
	plan, err := p.client.Plans.Read(ctx, run.Plan.ID)
	switch {
	case err != nil:
		return failed("read the plan of "+link, err)
	case plan.Status == tfe.PlanErrored:
		return fmt.Errorf("see %s%s", link, p.errorsIn(ctx, plan))
	case slices.Contains([]tfe.RunStatus{tfe.RunCanceled, tfe.RunDiscarded, "force_canceled"}, run.Status):
		return fmt.Errorf("%s was cancelled", link)
	}
	return fmt.Errorf("%w; see %s", transfer.ErrStopped, link)
}

var (
	colour    = regexp.MustCompile("\x1b\\[[0-9;]*m")
	errorLine = regexp.MustCompile(`^[│ ]*(Error: .*)`)
)

// errorsIn returns the headings of the errors in a plan's log, which is plain text or lines of JSON.
func (p *Pair) errorsIn(ctx context.Context, plan *tfe.Plan) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	log, err := p.client.Plans.Logs(ctx, plan.ID)
	if err != nil {
		return ""
	}
	content, _ := io.ReadAll(log)
	var headings strings.Builder
	for line := range strings.Lines(colour.ReplaceAllString(string(content), "")) {
		var entry struct {
			Message string `json:"@message"`
		}
		_ = json.Unmarshal([]byte(line), &entry)
		if match := errorLine.FindStringSubmatch(cmp.Or(entry.Message, line)); match != nil {
			headings.WriteString("\n" + match[1])
		}
	}
	return headings.String()
}
