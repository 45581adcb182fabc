// Package fakehcp is a strict stand-in for HCP Terraform, for tests,
// benchmarks and `plangate simulate`. It follows the published run task protocol,
// and records every breach of it.
package fakehcp

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
)

// Call is a kind of request that a run task makes.
type Call string

// The calls. Each download is redirected to a blob on another port.
const (
	GetPlan     Call = "plan"
	PlanBlob    Call = "plan-blob"
	GetArchive  Call = "archive"
	ArchiveBlob Call = "archive-blob"
	Callback    Call = "callback"
)

// BlobSecret is in every blob's URL, so that a test can look for leaks.
const BlobSecret = "signed-blob-url"

// Server is the API and its blob store, both on loopback.
type Server struct {
	URL        string
	api, blobs *httptest.Server
	mux        *http.ServeMux

	lock     sync.Mutex
	runs     map[string]*Run
	breaches []string
}

// New starts a server.
func New() *Server {
	s := &Server{runs: map[string]*Run{}, mux: http.NewServeMux()}
	blobs := http.NewServeMux()
	s.api = httptest.NewServer(s.mux)
	s.blobs = httptest.NewServer(blobs)
	s.URL = s.api.URL
	redirect := func(call Call, status int) handler {
		return func(run *Run, w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, s.blobs.URL+"/"+BlobSecret+"/"+run.ID+"/"+string(call), status)
		}
	}
	sendPlan := func(run *Run, w http.ResponseWriter, _ *http.Request) { send(w, run.Plan) }
	sendArchive := func(run *Run, w http.ResponseWriter, _ *http.Request) { send(w, run.Archive) }
	toPlan := redirect(PlanBlob, http.StatusTemporaryRedirect)
	toArchive := redirect(ArchiveBlob, http.StatusFound)
	s.handle(s.mux, "GET /api/v2/plans/{id}/json-output", GetPlan, toPlan)
	s.handle(s.mux, "GET /api/v2/configuration-versions/{id}/download", GetArchive, toArchive)
	s.handle(s.mux, "PATCH /api/v2/task-results/{id}/callback", Callback, s.callback)
	s.handle(blobs, "GET /"+BlobSecret+"/{id}/plan-blob", PlanBlob, sendPlan)
	s.handle(blobs, "GET /"+BlobSecret+"/{id}/archive-blob", ArchiveBlob, sendArchive)
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.breach("unexpected call: %s", r.Method+" "+r.URL.Path)
		w.WriteHeader(http.StatusNotFound)
	})
	return s
}

func send(w http.ResponseWriter, content []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_, _ = w.Write(content)
}

// Close stops the server.
func (s *Server) Close() {
	for _, server := range []*httptest.Server{s.api, s.blobs} {
		server.CloseClientConnections()
		server.Close()
	}
}

// Breaches lists what a client did against the protocol.
func (s *Server) Breaches() []string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return append([]string(nil), s.breaches...)
}

func (s *Server) breach(format, detail string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.breaches = append(s.breaches, fmt.Sprintf(format, detail))
}

type handler func(*Run, http.ResponseWriter, *http.Request)

func (s *Server) handle(mux *http.ServeMux, pattern string, call Call, next handler) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		s.lock.Lock()
		run := s.runs[r.PathValue("id")]
		s.lock.Unlock()
		switch token := r.Header.Get("Authorization"); {
		case run == nil:
			w.WriteHeader(http.StatusNotFound)
		case mux != s.mux && (token != "" || r.Referer() != ""):
			s.breach("the blob store got a token or a referrer for %s", run.ID)
			w.WriteHeader(http.StatusBadRequest)
		case mux == s.mux && token != "Bearer "+run.Token:
			s.breach("wrong token for %s", run.ID)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			n := run.count(call)
			if run.Intercept == nil || !run.Intercept(call, n, w, r) {
				next(run, w, r)
			}
		}
	})
}

// Spec describes a run.
type Spec struct {
	// Stage is post_plan if empty.
	Stage                                     string
	Organization, Workspace, WorkingDirectory string
	// VCS is zero in a workspace without version control.
	VCS VCS
	// Without an Archive the request has no URL for one.
	Plan, Archive []byte
	NoOutcomes    bool
	// Intercept may answer the nth call of a kind, counting from 1, in place of the server.
	Intercept func(call Call, n int, w http.ResponseWriter, r *http.Request) bool
}

// VCS is where a run's configuration comes from.
type VCS struct{ RepositoryURL, Branch, Commit, Author, PullRequestURL string }

// Run is one task result that the server waits for.
type Run struct {
	Spec
	ID, Token string
	server    *Server

	lock    sync.Mutex
	calls   map[Call]int
	running int
	final   *Result
	done    chan struct{}
}

// NewRun registers a run.
func (s *Server) NewRun(spec Spec) *Run {
	if spec.Stage == "" {
		spec.Stage = "post_plan"
	}
	run := &Run{
		Spec:   spec,
		ID:     rand.Text(),
		Token:  "run-token-" + rand.Text(),
		server: s,
		calls:  map[Call]int{},
		done:   make(chan struct{}),
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.runs[run.ID] = run
	return run
}

func (r *Run) count(call Call) int {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.calls[call]++
	return r.calls[call]
}

// Calls returns how many calls of a kind have come.
func (r *Run) Calls(call Call) int {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.calls[call]
}

// Payload is the body of the run's request.
func (r *Run) Payload() []byte {
	api := r.server.URL + "/api/v2/"
	payload := map[string]any{
		"payload_version":                    1,
		"stage":                              r.Stage,
		"access_token":                       r.Token,
		"capabilities":                       map[string]bool{"outcomes": !r.NoOutcomes},
		"task_result_id":                     "taskrs-" + r.ID,
		"task_result_callback_url":           api + "task-results/" + r.ID + "/callback",
		"task_result_enforcement_level":      "mandatory",
		"is_speculative":                     false,
		"run_id":                             "run-" + r.ID,
		"run_app_url":                        r.server.URL + "/app/runs/run-" + r.ID,
		"run_created_at":                     "2027-01-01T10:00:00.000Z",
		"run_created_by":                     r.VCS.Author,
		"organization_name":                  r.Organization,
		"workspace_name":                     r.Workspace,
		"workspace_working_directory":        r.WorkingDirectory,
		"configuration_version_download_url": nil,
		"vcs_repo_url":                       nil,
		"vcs_branch":                         nil,
		"vcs_commit_url":                     nil,
	}
	if r.VCS.RepositoryURL != "" {
		payload["vcs_repo_url"] = r.VCS.RepositoryURL
		payload["vcs_branch"] = r.VCS.Branch
		payload["vcs_commit_url"] = r.VCS.RepositoryURL + "/commit/" + r.VCS.Commit
	}
	if r.VCS.PullRequestURL != "" {
		payload["vcs_pull_request_url"] = r.VCS.PullRequestURL
		payload["is_speculative"] = true
	}
	if r.Stage != "pre_plan" {
		payload["plan_json_api_url"] = api + "plans/" + r.ID + "/json-output"
	}
	if r.Archive != nil {
		payload["configuration_version_download_url"] = api + "configuration-versions/" + r.ID + "/download"
	}
	body, _ := json.Marshal(payload)
	return body
}

// Sign returns the value of X-TFC-Task-Signature.
func Sign(key string, body []byte) string {
	mac := hmac.New(sha512.New, []byte(key))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 512}}

// Post sends a signed request to a run task, and returns the answer's status.
func Post(ctx context.Context, taskURL, key string, body []byte) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, taskURL, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-TFC-Task-Signature", Sign(key, body))
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// Wait returns the run's final result.
func (r *Run) Wait(ctx context.Context) (Result, error) {
	select {
	case <-r.done:
		return *r.final, nil
	case <-ctx.Done():
		return Result{}, fmt.Errorf("run %s got no verdict: %w", r.ID, ctx.Err())
	}
}

// Running returns how many running callbacks have come.
func (r *Run) Running() int {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.running
}

// Finished reports whether the final result has come.
func (r *Run) Finished() bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.final != nil
}
