// Package runtask is the HCP Terraform run task protocol and its server. It
// knows nothing of what is checked: a Checker supplies the verdicts.
//
// Every run that the server acknowledges is stored first, and ends in a
// callback. No token, download URL or plan content reaches a log or an error.
package runtask

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/plangate/plangate/internal/hcp"
	"github.com/plangate/plangate/runtask/queue"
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
	TaskResultID     string `json:"task_result_id"`
	Speculative      bool   `json:"is_speculative"`
}

// request is the part of the payload that is used. go-tfe's own type misspells
// capabilities, and so never sees it.
type request struct {
	Details
	Token        string `json:"access_token"`
	CallbackURL  string `json:"task_result_callback_url"`
	PlanURL      string `json:"plan_json_api_url"`
	ArchiveURL   string `json:"configuration_version_download_url"`
	Capabilities struct {
		Outcomes bool `json:"outcomes"`
	} `json:"capabilities"`
}

// isPing recognises the request that HCP Terraform sends when a task is created.
func (r *request) isPing() bool { return r.Token == "test-token" }

func (r *request) validate(allowed hcp.Origins) error {
	if r.Token == "" || r.TaskResultID == "" || r.CallbackURL == "" {
		return errors.New("the request needs access_token, task_result_id and task_result_callback_url")
	}
	for _, field := range [][2]string{
		{"task_result_callback_url", r.CallbackURL}, {"plan_json_api_url", r.PlanURL}, {"configuration_version_download_url", r.ArchiveURL},
	} {
		if field[1] != "" && !allowed.Allows(field[1]) {
			return fmt.Errorf("%s is not on a --tfe-url", field[0])
		}
	}
	return nil
}

func (r *request) id() queue.ID {
	return queue.ID(fmt.Sprintf("%x", sha256.Sum256([]byte(r.TaskResultID+"\n"+r.CallbackURL))))
}

// metricStage keeps a label's values few.
func (r *request) metricStage() string {
	if slices.Contains(stages, r.Stage) {
		return string(r.Stage)
	}
	return "unknown"
}

// Run is what a Checker gets.
type Run struct {
	Details
	// Plan and Archive are nil where the request has no URL for them. A reader
	// is valid until Check returns.
	Plan, Archive func() (io.Reader, error)
}

// Checker gives a run its verdict. An error makes the run fail with that cause,
// unless a download broke, in which case the run is tried again.
type Checker func(context.Context, Run) (Verdict, error)
