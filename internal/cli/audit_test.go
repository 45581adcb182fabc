package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/audit"
	"github.com/plangate/plangate/runtask/fakehcp"
)

func TestAuditOfAnOrganization(t *testing.T) {
	answer := func(call fakehcp.Call, times, status int) func(fakehcp.Call, int, http.ResponseWriter, *http.Request) bool {
		return func(this fakehcp.Call, n int, w http.ResponseWriter, _ *http.Request) bool {
			if this == call && n <= times {
				// go-tfe would end the process on this header.
				w.Header().Set("X-RateLimit-Reset", "soon")
				w.WriteHeader(status)
			}
			return this == call && n <= times
		}
	}
	sound, hidden := read(t, top, "examples/split-state/plan.json"), filepath.Join(top, "testdata/cases/helm3-config-path-function")
	archive, _ := fakehcp.Pack(os.DirFS(hidden))
	organization := &fakehcp.Organization{Name: "acme", Token: "user-token", Rate: 2000, Workspaces: []fakehcp.Spec{
		{Plan: read(t, top, "examples/same-state/plan.json")}, {Plan: read(t, hidden, "create.json"), Archive: archive},
		{Plan: read(t, top, "testdata/cases/tag-change/destroy.json")},
		{Plan: sound, Intercept: answer(fakehcp.GetPlan, 2, http.StatusTooManyRequests)}, {Plan: sound, Intercept: answer(fakehcp.PlanBlob, 1, http.StatusBadGateway)},
		{}, {Plan: []byte("{}")}, {Intercept: answer(fakehcp.GetPlan, 9, http.StatusNoContent)}, {Intercept: answer(fakehcp.GetPlan, 9, http.StatusNotFound)},
		{Intercept: func(call fakehcp.Call, _ int, _ http.ResponseWriter, _ *http.Request) bool {
			if call == fakehcp.PlanBlob {
				panic(http.ErrAbortHandler)
			}
			return false
		}},
	}}
	for len(organization.Workspaces) < 400 {
		organization.Workspaces = append(organization.Workspaces, fakehcp.Spec{Plan: sound})
	}
	for i := range organization.Workspaces {
		organization.Workspaces[i].Workspace = fmt.Sprint("ws-", i)
	}
	hcp, home := fakehcp.New(), t.TempDir()
	defer hcp.Close()
	hcp.Serve(organization)
	t.Setenv("HOME", home)
	t.Setenv("TFE_TOKEN", "")
	write(t, filepath.Join(home, ".terraform.d/credentials.tfrc.json"), fmt.Appendf(nil, `{"credentials": {%q: {"token": "user-token"}}}`, strings.TrimPrefix(hcp.URL, "http://")))

	draft := filepath.Join(home, "draft.yaml")
	code, output := run(nil, "audit", "--organization=acme", "--tfe-url", hcp.URL, "-o", "json", "--waivers", draft)
	var report audit.Report
	if err := json.Unmarshal([]byte(output), &report); err != nil || code != 1 {
		t.Fatalf("exit %d: %.2000s", code, output)
	}
	if report.Totals.Blocked != 3 || report.Totals.Clean != 392 || len(report.Unread) != 5 || len(hcp.Breaches()) > 0 {
		t.Errorf("%d blocked, %d clean, unread %v, breaches %v", report.Totals.Blocked, report.Totals.Clean, report.Unread, hcp.Breaches())
	}
	for _, cause := range []string{"it has no run", "has not finished", "needs admin access"} {
		if !strings.Contains(output, cause) {
			t.Errorf("no workspace is unread because %q: %v", cause, report.Unread)
		}
	}
	if strings.Contains(output, fakehcp.BlobSecret) || strings.Contains(output, "user-token") {
		t.Error("the report shows a secret")
	}
	// The ratchet covers the old mixed state, and a harmful run gets no waiver.
	if waivers := string(read(t, draft)); strings.Count(waivers, "- rule:") != 1 || !strings.Contains(waivers, "rule: kubeconfig-provider\n    workspace: ws-1\n") {
		t.Error(waivers)
	}

	t.Setenv("TFE_TOKEN", "wrong")
	if code, output := run(nil, "audit", "--organization=acme", "--tfe-url", hcp.URL); code != 3 || !strings.Contains(output, "check the name and the token") {
		t.Errorf("exit %d: %s", code, output)
	}
}

func TestAuditPicksTheLatestFinishedPlan(t *testing.T) {
	workspace := func(name, mode, run string) string {
		return fmt.Sprintf(`{"type":"workspaces","id":%q,"attributes":{"name":%[1]q,"execution-mode":%q},"relationships":{"current-run":{"data":%s}}}`, name, mode, run)
	}
	runOf := func(id, status string, planOnly bool) string {
		return fmt.Sprintf(`{"type":"runs","id":%q,"attributes":{"status":%q,"plan-only":%t}}`, id, status, planOnly)
	}
	api := http.NewServeMux()
	for path, body := range map[string]string{
		"organizations/empty/workspaces": `{"data":[]}`,
		"organizations/acme/workspaces": `{"data":[` + workspace("laptop", "local", "null") + "," + workspace("busy", "remote", `{"type":"runs","id":"now"}`) +
			"," + workspace("locked", "remote", `{"type":"runs","id":"secret"}`) + `],"included":[` + runOf("now", "planning", false) + "," + runOf("secret", "applied", false) + "]}",
		"workspaces/busy/runs":       `{"data":[` + runOf("now", "planning", false) + "," + runOf("trial", "planned_and_finished", true) + "," + runOf("last", "applied", false) + "]}",
		"runs/last/plan/json-output": string(read(t, top, "examples/same-state/plan.json")),
	} {
		api.HandleFunc("/api/v2/"+path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
	}
	api.HandleFunc("/api/v2/runs/secret/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	server := httptest.NewServer(api)
	defer server.Close()
	t.Setenv("TFE_TOKEN", "user-token")

	code, output := run(nil, "audit", "--organization=acme", "--tfe-url", server.URL)
	for _, want := range []string{`blocked +busy`, `laptop +it runs locally`, `locked +.*needs admin access`} {
		if code != 1 || !regexp.MustCompile(want).MatchString(output) {
			t.Errorf("want %s; exit %d: %s", want, code, output)
		}
	}
	if code, output := run(nil, "audit", "--organization=empty", "--tfe-url", server.URL); code != 3 || !strings.Contains(output, "can see no workspace") {
		t.Errorf("exit %d: %s", code, output)
	}
}
