package fakehcp

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Job is what a speculative run is planned from.
type Job struct {
	Workspace, WorkingDirectory string
	Archive, State              []byte
	Variables                   []Variable
	Sets                        []string
	Targets                     []string
	RefreshOnly                 bool
	// Token reads the states that are shared with the workspace.
	Token string
}

// upload is a configuration version. Its archive is nil until it arrives.
type upload struct{ archive []byte }

type speculativeRun struct {
	workspace          *Workspace
	status, planStatus string
	plan               []byte
	log                string
}

func (e *Estate) runRoutes() map[string]func(call) {
	showUpload := func(c call) { c.answer(http.StatusOK, e.uploadResource(c.PathValue("id"))) }
	showRun := func(c call) { c.answer(http.StatusOK, e.runResource(c.PathValue("id"))) }
	showPlan := func(c call) { c.answer(http.StatusOK, e.runResource(c.PathValue("id")).toOne["plan"]) }
	sendPlan := func(c call) { send(c.ResponseWriter, e.runs[c.PathValue("id")].plan) }
	return map[string]func(call){
		"POST workspaces/{workspace}/configuration-versions": e.createUpload,
		"GET configuration-versions/{id}":                    showUpload,
		"POST runs":                                          e.createRun,
		"GET runs/{id}":                                      showRun,
		"GET plans/{id}":                                     showPlan,
		"GET plans/{id}/json-output":                         sendPlan,
	}
}

func (e *Estate) createUpload(c call) {
	attributes := decode[sent[map[string]bool]](c).Attributes
	if !attributes["speculative"] {
		e.server.breach("code that could be applied was uploaded to %s", c.workspace.id())
	}
	id := "cv-" + rand.Text()
	e.uploads[id] = &upload{}
	c.answer(http.StatusCreated, e.uploadResource(id))
}

func (e *Estate) uploadResource(id string) *resource {
	attributes := map[string]any{"status": "pending", "upload-url": e.API.URL + "/signed/uploads/" + id}
	if e.uploads[id].archive != nil {
		attributes["status"] = "uploaded"
	}
	return &resource{kind: "configuration-versions", id: id, attributes: attributes}
}

func (e *Estate) receiveUpload(_ http.ResponseWriter, r *http.Request) {
	archive, _ := io.ReadAll(r.Body)
	e.lock.Lock()
	defer e.lock.Unlock()
	e.uploads[r.PathValue("id")].archive = archive
}

// createRun starts the run at once, since a lock does not hold a speculative one up.
func (e *Estate) createRun(c call) {
	type attributes struct {
		PlanOnly    bool     `json:"plan-only"`
		RefreshOnly bool     `json:"refresh-only"`
		Targets     []string `json:"target-addrs"`
	}
	data := decode[sent[attributes]](c)
	w := e.find(data.related("workspace"))
	if !data.Attributes.PlanOnly || w.text("execution-mode") == "local" {
		e.server.breach("a run that is not a remote, speculative one was started in %s", w.id())
	}
	id := "run-" + rand.Text()
	run := &speculativeRun{workspace: w, status: "planning", planStatus: "running"}
	e.runs[id] = run
	job := Job{
		Workspace: w.text("name"), WorkingDirectory: w.text("working-directory"),
		Archive: e.uploads[data.related("configuration-version")].archive, State: w.State(),
		Variables: slices.Clone(w.Variables), Sets: slices.Clone(w.Sets),
		Targets: data.Attributes.Targets, RefreshOnly: data.Attributes.RefreshOnly, Token: id,
	}
	attachment := w.Attachment
	e.running.Go(func() {
		finished := e.execute(job, attachment)
		finished.workspace = w
		e.lock.Lock()
		defer e.lock.Unlock()
		*run = finished
	})
	c.answer(http.StatusCreated, e.runResource(id))
}

func (e *Estate) execute(job Job, attachment *Attachment) speculativeRun {
	if !e.passes(attachment, "pre_plan", job, nil) {
		return speculativeRun{status: "errored", planStatus: "unreachable"}
	}
	plan, err := e.Plan(job)
	switch {
	case err != nil:
		return speculativeRun{status: "errored", planStatus: "errored", log: err.Error()}
	case !e.passes(attachment, "post_plan", job, plan):
		return speculativeRun{status: "errored", planStatus: "finished", plan: plan}
	}
	return speculativeRun{status: "planned_and_finished", planStatus: "finished", plan: plan}
}

// passes calls the run task, if it is attached at a stage, and reports whether the run may go on.
func (e *Estate) passes(attachment *Attachment, stage string, job Job, plan []byte) bool {
	if attachment == nil || !slices.Contains(attachment.Stages, stage) {
		return true
	}
	run := e.server.NewRun(Spec{
		Stage: stage, Organization: e.Organization, Workspace: job.Workspace, WorkingDirectory: job.WorkingDirectory,
		Plan: plan, Archive: job.Archive, VCS: VCS{PullRequestURL: e.API.URL},
	})
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	_, err := Post(ctx, e.TaskURL, e.TaskKey, run.Payload())
	var result Result
	if err == nil {
		result, _ = run.Wait(ctx)
	}
	return result.Status == "passed" || attachment.Level != "mandatory"
}

func (e *Estate) runResource(id string) *resource {
	run := e.runs[id]
	attributes := map[string]any{"status": run.planStatus, "log-read-url": e.API.URL + "/signed/logs/" + id}
	return &resource{
		kind: "runs", id: id, attributes: map[string]any{"status": run.status},
		toOne: map[string]*resource{"plan": {kind: "plans", id: id, attributes: attributes}},
	}
}

// sendLog sends the log from an offset, between the control characters that mark its start and its end.
func (e *Estate) sendLog(w http.ResponseWriter, r *http.Request) {
	e.lock.Lock()
	defer e.lock.Unlock()
	log := "\x02" + e.runs[r.PathValue("id")].log + "\x03"
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	fmt.Fprint(w, log[min(offset, len(log)):min(offset+limit, len(log))])
}
