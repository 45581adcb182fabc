package fakehcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Estate is the part of the API that a migration uses: workspaces with their settings,
// locks, states and speculative runs. It answers as OTF does, and for what OTF lacks (run
// tasks, projects, sharing a state with one workspace) as HCP Terraform's documentation says.
type Estate struct {
	Organization, Token string
	// Plan makes a run's plan, and returns its JSON form.
	Plan func(Job) ([]byte, error)
	// TaskURL and TaskKey are those of the run task that workspaces may have attached.
	TaskURL, TaskKey string
	// SharesOnlyGlobally leaves out the call that shares a state with one workspace, as OTF does.
	SharesOnlyGlobally bool

	// API is set by ServeEstate. It speaks TLS, since Terraform accepts nothing else.
	API *httptest.Server

	server *Server
	// lock guards what follows, and every workspace.
	lock       sync.Mutex
	workspaces []*Workspace
	uploads    map[string]*upload
	runs       map[string]*speculativeRun
	running    sync.WaitGroup
}

// Workspace is a workspace of an Estate.
type Workspace struct {
	// Attributes are as the API spells them.
	Attributes map[string]any
	Project    string
	Tags       []string
	Variables  []Variable
	// Sets names the variable sets that are applied to it.
	Sets       []string
	Attachment *Attachment
	// Consumers names the workspaces that may read its state.
	Consumers []string
	// States holds every version of its state, the current one last.
	States [][]byte
	// LockedBy is the token of the lock's holder.
	LockedBy string
}

// Variable is a workspace's variable.
type Variable struct {
	Key       string `json:"key"`
	Value     string `json:"value"`
	Category  string `json:"category"`
	Sensitive bool   `json:"sensitive"`
}

func (w *Workspace) text(attribute string) string {
	value, _ := w.Attributes[attribute].(string)
	return value
}

func (w *Workspace) id() string { return "ws-" + w.text("name") }

func (w *Workspace) resource() *resource {
	attributes := maps.Clone(w.Attributes)
	attributes["locked"] = w.LockedBy != ""
	attributes["execution-mode"] = cmp.Or(w.text("execution-mode"), "remote")
	attributes["permissions"] = map[string]bool{"can-read-state-versions": true}
	r := &resource{kind: "workspaces", id: w.id(), attributes: attributes, toOne: map[string]*resource{}}
	if w.Project != "" {
		r.toOne["project"] = &resource{kind: "projects", id: w.Project}
	}
	if pool := w.text("agent-pool-id"); pool != "" {
		r.toOne["agent-pool"] = &resource{kind: "agent-pools", id: pool}
	}
	return r
}

// call is a request whose token and workspace have been checked.
type call struct {
	http.ResponseWriter
	*http.Request
	token     string
	workspace *Workspace
}

// ServeEstate starts the estate's API. Its run tasks call this server back, which also records its breaches.
func (s *Server) ServeEstate(e *Estate, workspaces ...*Workspace) {
	e.server = s
	e.workspaces = workspaces
	e.uploads = map[string]*upload{}
	e.runs = map[string]*speculativeRun{}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/terraform.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/", "tfe.v2.2": "/api/v2/"}`)
	})
	mux.HandleFunc("GET /api/v2/ping", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("TFP-API-Version", "2.5")
		w.WriteHeader(http.StatusNoContent)
	})
	mux.HandleFunc("PUT /signed/uploads/{id}", e.receiveUpload)
	mux.HandleFunc("GET /signed/logs/{id}", e.sendLog)
	// No call that deletes or changes a workspace's run task, or forces a lock, is among the routes.
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.breach("unexpected call: %s", r.Method+" "+r.URL.Path)
		w.WriteHeader(http.StatusNotFound)
	})
	for _, routes := range []map[string]func(call){e.workspaceRoutes(), e.stateRoutes(), e.runRoutes()} {
		for pattern, handle := range routes {
			mux.HandleFunc(strings.Replace(pattern, " ", " /api/v2/", 1), e.guarded(handle))
		}
	}
	e.API = httptest.NewTLSServer(mux)
}

// Close waits for the runs, and stops the API.
func (e *Estate) Close() {
	e.running.Wait()
	e.API.Close()
}

// With lets a test read or change a workspace. It passes nil for one that does not exist.
func (e *Estate) With(name string, use func(*Workspace)) {
	e.lock.Lock()
	defer e.lock.Unlock()
	use(e.find(name))
}

func (e *Estate) find(nameOrID string) *Workspace {
	for _, w := range e.workspaces {
		if w.id() == nameOrID || w.text("name") == nameOrID {
			return w
		}
	}
	return nil
}

// guarded lets a run's token only read, and only the workspaces that share their state with its own.
func (e *Estate) guarded(handle func(call)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		e.lock.Lock()
		defer e.lock.Unlock()
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		c := call{ResponseWriter: w, Request: r, token: token, workspace: e.find(r.PathValue("workspace"))}
		run := e.runs[token]
		switch {
		case token != e.Token && (run == nil || r.Method != http.MethodGet):
			w.WriteHeader(http.StatusUnauthorized)
		case r.PathValue("workspace") != "" && c.workspace == nil:
			w.WriteHeader(http.StatusNotFound)
		case run != nil && c.workspace != nil && !c.workspace.sharesWith(run.workspace):
			c.refuse(http.StatusForbidden, "access to the resource is not permitted")
		default:
			handle(c)
		}
	}
}

func (w *Workspace) sharesWith(reader *Workspace) bool {
	return w == reader || w.Attributes["global-remote-state"] == true || slices.Contains(w.Consumers, reader.text("name"))
}

func (c call) answer(status int, r *resource) {
	c.ResponseWriter.Header().Set("Content-Type", "application/vnd.api+json")
	c.WriteHeader(status)
	_ = json.NewEncoder(c.ResponseWriter).Encode(map[string]any{"data": r})
}

func (c call) list(all []*resource) { writePage(c.ResponseWriter, c.Request, all, nil) }

func (c call) refuse(status int, detail string) {
	c.WriteHeader(status)
	fmt.Fprintf(c.ResponseWriter, `{"errors": [{"status": "%d", "title": %q, "detail": %q}]}`,
		status, http.StatusText(status), detail)
}

// sent is the resource in a request's body.
type sent[Attributes any] struct {
	ID            string
	Attributes    Attributes
	Relationships map[string]struct{ Data json.RawMessage }
}

func decode[Data any](c call) Data {
	var body struct{ Data Data }
	_ = json.NewDecoder(c.Body).Decode(&body)
	return body.Data
}

// related returns the ID of a related resource.
func (s sent[Attributes]) related(name string) string {
	var one struct{ ID string }
	_ = json.Unmarshal(s.Relationships[name].Data, &one)
	return one.ID
}

func (e *Estate) workspaceRoutes() map[string]func(call) {
	show := func(c call) { c.answer(http.StatusOK, c.workspace.resource()) }
	return map[string]func(call){
		"GET organizations/{organization}/entitlement-set": func(c call) {
			attributes := map[string]any{"operations": true}
			c.answer(http.StatusOK, &resource{kind: "entitlement-sets", id: "set", attributes: attributes})
		},
		"GET organizations/{organization}/workspaces":             e.listWorkspaces,
		"POST organizations/{organization}/workspaces":            e.createWorkspace,
		"GET organizations/{organization}/workspaces/{workspace}": show,
		"GET workspaces/{workspace}":                              show,
		"PATCH workspaces/{workspace}": func(c call) {
			maps.Copy(c.workspace.Attributes, decode[sent[map[string]any]](c).Attributes)
			show(c)
		},
		"GET workspaces/{workspace}/vars": listVariables,
		"POST workspaces/{workspace}/vars": func(c call) {
			c.workspace.Variables = append(c.workspace.Variables, decode[sent[Variable]](c).Attributes)
			c.answer(http.StatusCreated, &resource{kind: "vars", id: "var-new"})
		},
		"GET workspaces/{workspace}/varsets":                               listSets,
		"POST varsets/{set}/relationships/workspaces":                      e.applySet,
		"GET workspaces/{workspace}/tasks":                                 listTasks,
		"POST workspaces/{workspace}/tasks":                                attachTask,
		"POST workspaces/{workspace}/relationships/remote-state-consumers": e.addConsumers,
	}
}

func (e *Estate) listWorkspaces(c call) {
	var all []*resource
	for _, w := range e.workspaces {
		lacks := func(tag string) bool { return tag != "" && !slices.Contains(w.Tags, tag) }
		hasTags := !slices.ContainsFunc(strings.Split(c.FormValue("search[tags]"), ","), lacks)
		if hasTags && strings.Contains(w.text("name"), c.FormValue("search[name]")) {
			all = append(all, w.resource())
		}
	}
	c.list(all)
}

func (e *Estate) createWorkspace(c call) {
	data := decode[sent[map[string]any]](c)
	w := &Workspace{Attributes: data.Attributes, Project: data.related("project")}
	if e.find(w.text("name")) != nil {
		c.refuse(http.StatusConflict, "resource already exists")
		return
	}
	var tags []sent[struct{ Name string }]
	_ = json.Unmarshal(data.Relationships["tags"].Data, &tags)
	for _, tag := range tags {
		w.Tags = append(w.Tags, tag.Attributes.Name)
	}
	e.workspaces = append(e.workspaces, w)
	c.answer(http.StatusCreated, w.resource())
}

func listVariables(c call) {
	var all []*resource
	for _, v := range c.workspace.Variables {
		attributes := map[string]any{"key": v.Key, "value": v.Value, "category": v.Category, "sensitive": v.Sensitive}
		if v.Sensitive {
			attributes["value"] = nil
		}
		all = append(all, &resource{kind: "vars", id: "var-" + v.Key, attributes: attributes})
	}
	c.list(all)
}

func listSets(c call) {
	var all []*resource
	for _, name := range c.workspace.Sets {
		all = append(all, &resource{
			kind: "varsets", id: name, attributes: map[string]any{"name": name},
			toMany: map[string][]*resource{"workspaces": {c.workspace.resource()}},
		})
	}
	c.list(all)
}

func (e *Estate) applySet(c call) {
	for _, data := range decode[[]sent[struct{}]](c) {
		w := e.find(data.ID)
		w.Sets = append(w.Sets, c.PathValue("set"))
	}
	c.WriteHeader(http.StatusNoContent)
}

func (w *Workspace) attachment() *resource {
	return &resource{
		kind: "workspace-tasks", id: "wstask-" + w.id(), attributes: w.Attachment.attributes(),
		toOne: map[string]*resource{"task": {kind: "tasks", id: "task-1"}},
	}
}

func listTasks(c call) {
	if c.workspace.Attachment == nil {
		c.list(nil)
		return
	}
	c.list([]*resource{c.workspace.attachment()})
}

func attachTask(c call) {
	type attributes struct {
		Level  string `json:"enforcement-level"`
		Stages []string
	}
	sent := decode[sent[attributes]](c).Attributes
	c.workspace.Attachment = &Attachment{Level: sent.Level, Stages: sent.Stages}
	c.answer(http.StatusCreated, c.workspace.attachment())
}

func (e *Estate) addConsumers(c call) {
	if e.SharesOnlyGlobally {
		c.WriteHeader(http.StatusNotFound)
		return
	}
	for _, data := range decode[[]sent[struct{}]](c) {
		c.workspace.Consumers = append(c.workspace.Consumers, e.find(data.ID).text("name"))
	}
	c.WriteHeader(http.StatusNoContent)
}
