package fakehcp

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/time/rate"
)

// Organization is the part of the API that an audit reads.
type Organization struct {
	Name, Token string
	// Workspaces each have one run, unless they have no Plan and no Intercept.
	Workspaces []Spec
	// Rate is how many API calls a second are allowed.
	Rate int
	// Calls counts the API calls, and Refused those over the rate.
	Calls, Refused atomic.Int64
}

// Serve adds the organization to the API.
func (s *Server) Serve(o *Organization) {
	limiter := rate.NewLimiter(rate.Limit(o.Rate), o.Rate)
	limited := func(w http.ResponseWriter) bool {
		o.Calls.Add(1)
		w.Header().Set("X-RateLimit-Limit", strconv.Itoa(o.Rate))
		if limiter.Allow() {
			return false
		}
		o.Refused.Add(1)
		w.Header().Set("X-RateLimit-Reset", "0.1")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	}
	workspaces, runs := make([]string, len(o.Workspaces)), make([]string, len(o.Workspaces))
	for i, spec := range o.Workspaces {
		related := ""
		if intercept := spec.Intercept; spec.Plan != nil || intercept != nil {
			spec.Intercept = func(call Call, n int, w http.ResponseWriter, r *http.Request) bool {
				return (call == GetPlan || call == GetArchive) && limited(w) || intercept != nil && intercept(call, n, w, r)
			}
			run := s.NewRun(spec)
			run.Token, related, runs[i] = o.Token, relation("current-run", "runs", run.ID), runResource(run)
		}
		workspaces[i] = fmt.Sprintf(`{"type":"workspaces","id":"ws-%d","attributes":{"name":%q,"working-directory":%q},"relationships":{%s}}`,
			i, spec.Workspace, spec.WorkingDirectory, related)
	}
	s.mux.HandleFunc("GET /api/v2/ping", func(w http.ResponseWriter, _ *http.Request) { limited(w) })
	s.mux.HandleFunc("GET /api/v2/organizations/{name}/workspaces", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case limited(w):
		case r.Header.Get("Authorization") != "Bearer "+o.Token:
			w.WriteHeader(http.StatusUnauthorized)
		case r.PathValue("name") != o.Name:
			w.WriteHeader(http.StatusNotFound)
		default:
			writePage(w, r, workspaces, runs)
		}
	})
}

func relation(name, kind, id string) string {
	return fmt.Sprintf(`%q:{"data":{"type":%q,"id":%q}}`, name, kind, id)
}

func runResource(run *Run) string {
	related := relation("plan", "plans", run.ID)
	if run.Archive != nil {
		related += "," + relation("configuration-version", "configuration-versions", run.ID)
	}
	return fmt.Sprintf(`{"type":"runs","id":%q,"attributes":{"status":"applied"},"relationships":{%s}}`, run.ID, related)
}

func writePage(w http.ResponseWriter, r *http.Request, workspaces, runs []string) {
	number, _ := strconv.Atoi(r.FormValue("page[number]"))
	size, _ := strconv.Atoi(r.FormValue("page[size]"))
	number, size = max(number, 1), min(max(size, 20), 100)
	from, to := min((number-1)*size, len(workspaces)), min(number*size, len(workspaces))
	next := "null"
	if to < len(workspaces) {
		next = strconv.Itoa(number + 1)
	}
	var included []string
	for _, run := range runs[from:to] {
		if run != "" && r.FormValue("include") == "current_run" {
			included = append(included, run)
		}
	}
	w.Header().Set("Content-Type", "application/vnd.api+json")
	fmt.Fprintf(w, `{"data":[%s],"included":[%s],"meta":{"pagination":{"current-page":%d,"next-page":%s,"total-count":%d}}}`,
		strings.Join(workspaces[from:to], ","), strings.Join(included, ","), number, next, len(workspaces))
}
