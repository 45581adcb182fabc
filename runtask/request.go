package runtask

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/plangate/plangate/internal/hcp"
	"github.com/plangate/plangate/runtask/queue"
)

// request is the part of the payload that is used. go-tfe's own type misspells
// capabilities, and so never sees it.
type request struct {
	Details
	Token       string `json:"access_token"`
	CallbackURL string `json:"task_result_callback_url"`
	PlanURL     string `json:"plan_json_api_url"`
	ArchiveURL  string `json:"configuration_version_download_url"`
	// Enforcement is advisory or mandatory. It and PullRequestURL are for the decision record.
	Enforcement    string `json:"task_result_enforcement_level"`
	PullRequestURL string `json:"vcs_pull_request_url"`
	Capabilities   struct {
		Outcomes bool `json:"outcomes"`
	} `json:"capabilities"`
}

// isPing recognises the request that HCP Terraform sends when a task is created.
func (r *request) isPing() bool { return r.Token == "test-token" }

func (r *request) validate(origins hcp.Origins) error {
	if r.Token == "" || r.TaskResultID == "" || r.CallbackURL == "" {
		return errors.New("the request needs access_token, task_result_id and task_result_callback_url")
	}
	for _, field := range []struct{ name, url string }{
		{"task_result_callback_url", r.CallbackURL},
		{"plan_json_api_url", r.PlanURL},
		{"configuration_version_download_url", r.ArchiveURL},
	} {
		if field.url != "" && !origins.Allows(field.url) {
			return fmt.Errorf("%s is not on a --tfe-url", field.name)
		}
	}
	return nil
}

func (r *request) id() queue.ID {
	return queue.ID(fmt.Sprintf("%x", sha256.Sum256([]byte(r.TaskResultID+"\n"+r.CallbackURL))))
}

func (r *request) url(input Input) string {
	if input == Plan {
		return r.PlanURL
	}
	return r.ArchiveURL
}
