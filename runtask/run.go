// Package runtask is the HCP Terraform run task protocol and its server. It
// knows nothing of what is checked: a Checker supplies the verdicts.
//
// Every run that the server acknowledges is stored first, and ends in a
// callback. No token, download URL or plan content reaches a log or an error.
package runtask

import (
	"context"
	"errors"
	"io"
	"path"
)

// Stage is the point in a run at which the task is called.
type Stage string

// The stages.
const (
	PrePlan   Stage = "pre_plan"
	PostPlan  Stage = "post_plan"
	PreApply  Stage = "pre_apply"
	PostApply Stage = "post_apply"
)

var stages = []Stage{PrePlan, PostPlan, PreApply, PostApply}

// Details describe a run, and hold no secret.
type Details struct {
	Stage            Stage  `json:"stage"`
	Organization     string `json:"organization_name"`
	Workspace        string `json:"workspace_name"`
	WorkingDirectory string `json:"workspace_working_directory"`
	RunID            string `json:"run_id"`
	RunURL           string `json:"run_app_url"`
	Author           string `json:"run_created_by"`
	TaskResultID     string `json:"task_result_id"`
	Speculative      bool   `json:"is_speculative"`
	// The rest is empty in a workspace without version control.
	RepositoryURL string `json:"vcs_repo_url"`
	Branch        string `json:"vcs_branch"`
	CommitURL     string `json:"vcs_commit_url"`
}

// Tenant names the workspace uniquely among organizations.
func (d Details) Tenant() string { return d.Organization + "/" + d.Workspace }

// Commit returns the commit's hash, which the request has only in a link.
func (d Details) Commit() string {
	if d.CommitURL == "" {
		return ""
	}
	return path.Base(d.CommitURL)
}

// Input is something that a run can download.
type Input string

// The inputs.
const (
	Plan    Input = "plan"
	Archive Input = "configuration"
)

// Run is what a Checker gets.
type Run struct {
	Details
	// Plan and Archive are nil where the request has no URL for them. Each call
	// reads from the start, and ends the reader that the last call returned.
	Plan, Archive func() (io.Reader, error)
	// Buffer is nil in a worker process, whose inputs are already downloaded.
	Buffer Buffer
}

// Opener returns Plan or Archive.
func (r Run) Opener(input Input) func() (io.Reader, error) {
	if input == Plan {
		return r.Plan
	}
	return r.Archive
}

// Buffer holds a run's downloads in memory, so that a Checker can wait for the
// network before it takes a worker.
type Buffer interface {
	// Fill downloads the inputs and returns their size. It returns an error if the
	// run will be tried again; a failure that will stay is reported on opening.
	Fill(inputs ...Input) (bytes int64, err error)
	// Shed frees the memory of small downloads before a long wait. They are quick to fetch again.
	Shed()
}

// Checker gives a run its verdict. An error makes the run fail with that cause,
// unless it is ErrBusy or a download broke; then the run is tried again.
type Checker func(context.Context, Run) (Verdict, error)

var (
	// ErrRefused is in the error for a download that the API will not give to the
	// run's token.
	ErrRefused = errors.New("the download was refused")
	// ErrBusy means that the check was stopped through no fault of the run.
	ErrBusy = errors.New("the server is short of memory")
)
