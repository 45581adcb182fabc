package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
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
	if report.Count(audit.Blocked) != 3 || report.Count(audit.Clean) != 392 || len(report.Unread) != 5 || len(hcp.Breaches()) > 0 {
		t.Errorf("%d blocked, %d clean, unread %v, breaches %v", report.Count(audit.Blocked), report.Count(audit.Clean), report.Unread, hcp.Breaches())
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
