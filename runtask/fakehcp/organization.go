package fakehcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// Organization is the part of the API that an audit reads.
type Organization struct {
	Name, Token string
	// Workspaces each have one applied run, unless they have no Plan and no Intercept.
	Workspaces []Spec
	// Histories are more workspaces, described in full.
	Histories []History
	// Task is nil if the organization has no run task. HidesTasks refuses to list them.
	Task       *Task
	HidesTasks bool
	// Rate is how many API calls a second are allowed.
	Rate int
	// UnknownIncludes are refused, as an older Terraform Enterprise refuses them.
	UnknownIncludes []string
	// Calls counts the API calls, and Refused those over the rate.
	Calls, Refused atomic.Int64
}

// History is a workspace with its runs.
type History struct {
	Name, Project, WorkingDirectory string
	// Tags maps each key to its value, which may be empty.
	Tags             map[string]string
	Local            bool
	TerraformVersion string
	// Attachment is nil unless the organization's task is attached to this workspace.
	Attachment *Attachment
	// Runs start with the latest.
	Runs []PastRun
}

// Task is an organization's run task.
type Task struct {
	Name     string
	Disabled bool
	// Global is nil unless the task applies to every workspace.
	Global *Attachment
}

// Attachment says when a task is called, and whether it can stop a run.
type Attachment struct {
	Level  string
	Stages []string
}

func (a *Attachment) attributes() map[string]any {
	return map[string]any{"enabled": true, "enforcement-level": a.Level, "stages": a.Stages}
}

// PastRun is a run as the API lists it.
type PastRun struct {
	Spec
	// Status is applied, and PlanStatus finished, if they are empty.
	Status, PlanStatus string
	Age                time.Duration
	Speculative        bool
	// Archived is set when the configuration can no longer be downloaded.
	Archived bool
}

// resource is a JSON:API resource, with those that it relates to.
type resource struct {
	kind, id   string
	attributes map[string]any
	toOne      map[string]*resource
	toMany     map[string][]*resource
}

// servedOrganization is an Organization that a server answers for.
type servedOrganization struct {
	*Organization
	server                  *Server
	limiter                 *rate.Limiter
	workspaces, attachments []*resource
	// runs is keyed by the workspace's ID.
	runs map[string][]*resource
}

// Serve adds the organization to the API.
func (s *Server) Serve(organization *Organization) {
	o := &servedOrganization{
		Organization: organization,
		server:       s,
		limiter:      rate.NewLimiter(rate.Limit(organization.Rate), organization.Rate),
		runs:         map[string][]*resource{},
	}
	for _, spec := range o.Workspaces {
		history := History{Name: spec.Workspace, WorkingDirectory: spec.WorkingDirectory}
		if spec.Plan != nil || spec.Intercept != nil {
			history.Runs = []PastRun{{Spec: spec}}
		}
		o.add(history)
	}
	for _, history := range o.Histories {
		o.add(history)
	}
	s.mux.HandleFunc("GET /api/v2/ping", func(w http.ResponseWriter, _ *http.Request) { o.limited(w) })
	s.mux.HandleFunc("GET /api/v2/organizations/{name}/workspaces", func(w http.ResponseWriter, r *http.Request) {
		o.list(w, r, o.workspaces, r.PathValue("name") == o.Name)
	})
	s.mux.HandleFunc("GET /api/v2/organizations/{name}/tasks", func(w http.ResponseWriter, r *http.Request) {
		o.list(w, r, o.tasks(), r.PathValue("name") == o.Name && !o.HidesTasks)
	})
	s.mux.HandleFunc("GET /api/v2/workspaces/{id}/runs", func(w http.ResponseWriter, r *http.Request) {
		runs, exists := o.runs[r.PathValue("id")]
		o.list(w, r, runs, exists)
	})
}

func (o *servedOrganization) tasks() []*resource {
	if o.Task == nil {
		return nil
	}
	task := &resource{
		kind:       "tasks",
		id:         "task-1",
		attributes: map[string]any{"name": o.Task.Name, "enabled": !o.Task.Disabled},
		toMany:     map[string][]*resource{"workspace-tasks": o.attachments},
	}
	if o.Task.Global != nil {
		task.attributes["global-configuration"] = o.Task.Global.attributes()
	}
	return []*resource{task}
}

// limited counts a call, and refuses it if it is over the rate.
func (o *servedOrganization) limited(w http.ResponseWriter) bool {
	o.Calls.Add(1)
	w.Header().Set("X-RateLimit-Limit", strconv.Itoa(o.Rate))
	if o.limiter.Allow() {
		return false
	}
	o.Refused.Add(1)
	w.Header().Set("X-RateLimit-Reset", "0.1")
	w.WriteHeader(http.StatusTooManyRequests)
	return true
}

func (o *servedOrganization) add(history History) {
	workspace := &resource{
		kind: "workspaces",
		id:   fmt.Sprint("ws-", len(o.workspaces)),
		attributes: map[string]any{
			"name": history.Name, "working-directory": history.WorkingDirectory, "execution-mode": "remote",
			"terraform-version": cmp.Or(history.TerraformVersion, "latest"),
		},
		toOne:  map[string]*resource{},
		toMany: map[string][]*resource{},
	}
	if history.Local {
		workspace.attributes["execution-mode"] = "local"
	}
	if history.Attachment != nil {
		o.attachments = append(o.attachments, &resource{
			kind:       "workspace-tasks",
			id:         "wstask-" + workspace.id,
			attributes: history.Attachment.attributes(),
			toOne:      map[string]*resource{"workspace": workspace},
		})
	}
	project := cmp.Or(history.Project, "Default Project")
	workspace.toOne["project"] = &resource{kind: "projects", id: project, attributes: map[string]any{"name": project}}
	for _, key := range slices.Sorted(maps.Keys(history.Tags)) {
		const kind = "effective-tag-bindings"
		attributes := map[string]any{"key": key, "value": history.Tags[key]}
		tag := &resource{kind: kind, id: workspace.id + key, attributes: attributes}
		workspace.toMany[kind] = append(workspace.toMany[kind], tag)
	}
	for _, past := range history.Runs {
		run := o.newRun(past)
		o.runs[workspace.id] = append(o.runs[workspace.id], run)
		if !past.Speculative && workspace.toOne["current-run"] == nil {
			workspace.toOne["current-run"] = run
		}
	}
	o.workspaces = append(o.workspaces, workspace)
}

func (o *servedOrganization) newRun(past PastRun) *resource {
	planStatus := cmp.Or(past.PlanStatus, "finished")
	spec := past.Spec
	spec.Intercept = func(call Call, n int, w http.ResponseWriter, r *http.Request) bool {
		isAPICall := call == GetPlan || call == GetArchive
		switch {
		case isAPICall && o.limited(w):
		case call == GetPlan && planStatus != "finished":
			w.WriteHeader(http.StatusNoContent)
		case call == GetArchive && past.Archived:
			w.WriteHeader(http.StatusNotFound)
		default:
			return past.Intercept != nil && past.Intercept(call, n, w, r)
		}
		return true
	}
	registered := o.server.NewRun(spec)
	registered.Token = o.Token

	id := registered.ID
	run := &resource{
		kind: "runs",
		id:   "run-" + id[:16],
		attributes: map[string]any{
			"status":     cmp.Or(past.Status, "applied"),
			"plan-only":  past.Speculative,
			"created-at": time.Now().Add(-past.Age).UTC().Format("2006-01-02T15:04:05.000Z"),
		},
		toOne: map[string]*resource{"plan": {kind: "plans", id: id, attributes: map[string]any{"status": planStatus}}},
	}
	status := "uploaded"
	if past.Archived {
		status = "archived"
	}
	if past.Archive != nil || past.Archived {
		attributes := map[string]any{"status": status}
		run.toOne["configuration-version"] = &resource{kind: "configuration-versions", id: id, attributes: attributes}
	}
	return run
}

func (o *servedOrganization) list(w http.ResponseWriter, r *http.Request, all []*resource, exists bool) {
	includes := strings.Split(r.FormValue("include"), ",")
	isUnknown := func(include string) bool { return slices.Contains(o.UnknownIncludes, include) }
	switch {
	case o.limited(w):
	case r.Header.Get("Authorization") != "Bearer "+o.Token:
		w.WriteHeader(http.StatusUnauthorized)
	case !exists:
		w.WriteHeader(http.StatusNotFound)
	case slices.ContainsFunc(includes, isUnknown):
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"errors":[{"status":"400","title":"Invalid include parameter"}]}`)
	default:
		writePage(w, r, all, includes)
	}
}

func writePage(w http.ResponseWriter, r *http.Request, all []*resource, includes []string) {
	const defaultSize, largestSize = 20, 100
	number, _ := strconv.Atoi(r.FormValue("page[number]"))
	number = max(number, 1)
	size, _ := strconv.Atoi(r.FormValue("page[size]"))
	size = min(cmp.Or(size, defaultSize), largestSize)
	from := min((number-1)*size, len(all))
	to := min(number*size, len(all))
	pagination := map[string]any{"current-page": number, "next-page": nil, "total-count": len(all)}
	if to < len(all) {
		pagination["next-page"] = number + 1
	}
	included := []*resource{}
	for _, item := range all[from:to] {
		for _, include := range includes {
			included = append(included, item.along(strings.ReplaceAll(include, "_", "-"))...)
		}
	}
	w.Header().Set("Content-Type", "application/vnd.api+json")
	_ = json.NewEncoder(w).Encode(map[string]any{
		"data": append([]*resource{}, all[from:to]...), "included": included,
		"meta": map[string]any{"pagination": pagination},
	})
}

// along returns the resources on a path of relations, such as current-run.plan.
func (r *resource) along(path string) []*resource {
	name, rest, _ := strings.Cut(path, ".")
	if next := r.toOne[name]; next != nil {
		return append(next.along(rest), next)
	}
	return r.toMany[name]
}

func (r *resource) identifier() map[string]any { return map[string]any{"type": r.kind, "id": r.id} }

// MarshalJSON gives related resources by their identifiers alone.
func (r *resource) MarshalJSON() ([]byte, error) {
	relationships := map[string]any{}
	for name, related := range r.toOne {
		relationships[name] = map[string]any{"data": related.identifier()}
	}
	for name, related := range r.toMany {
		identifiers := make([]any, len(related))
		for i, one := range related {
			identifiers[i] = one.identifier()
		}
		relationships[name] = map[string]any{"data": identifiers}
	}
	document := r.identifier()
	document["attributes"] = r.attributes
	document["relationships"] = relationships
	return json.Marshal(document)
}
