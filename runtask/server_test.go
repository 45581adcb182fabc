package runtask

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/plangate/plangate/internal/hcp"
	"github.com/plangate/plangate/runtask/fakehcp"
)

var whole = fakehcp.Spec{Plan: []byte("whole"), Workspace: "web"}

func TestSignatureMatchesThePublishedScheme(t *testing.T) {
	keys, _ := newKeyring([]string{"other", "secret"})
	body := []byte(`{"payload_version":1,"access_token":"test-token"}`)
	const signature = "f890e2a89bbe7c601e2c1f19ec136ed76f3c67e782c625730468fa8c4764385793865a9f6d915a21aaa6e2a219810284eac6c05c4d73dde32e49872279bf182d"
	if !keys.verifies(body, signature) {
		t.Error("the right signature is refused")
	}
	for _, wrong := range []string{"", signature[:64], "0" + signature[1:], "zz"} {
		if keys.verifies(body, wrong) {
			t.Errorf("%q is accepted", wrong)
		}
	}
	for _, secrets := range [][]string{nil, {""}, {"a", ""}} {
		if _, err := newKeyring(secrets); err == nil {
			t.Errorf("the keys %q are accepted", secrets)
		}
	}
}

func TestRefusedRequestsCauseNoCalls(t *testing.T) {
	h := newHarness(t, echoPlan).start()
	run := h.hcp.NewRun(fakehcp.Spec{Plan: []byte("x"), Archive: []byte("x")})
	ping := []byte(`{"access_token":"test-token","stage":"test","task_result_callback_url":"https://elsewhere.invalid/"}`)
	h.post("wrong", run.Payload(), http.StatusUnauthorized)
	h.post("wrong", ping, http.StatusUnauthorized)
	h.post("wrong", []byte("not JSON"), http.StatusUnauthorized)
	h.post(testKey, ping, http.StatusOK)
	h.post(testKey, []byte("not JSON"), http.StatusBadRequest)
	h.post(testKey, []byte("{}"), http.StatusBadRequest)
	for _, field := range []string{"access_token", "task_result_id", "task_result_callback_url"} {
		h.post(testKey, bytes.Replace(run.Payload(), []byte(field), []byte("other"), 1), http.StatusBadRequest)
	}
	h.post(testKey, bytes.Repeat([]byte(" "), 1<<20+1), http.StatusRequestEntityTooLarge)

	stranger := fakehcp.New()
	defer stranger.Close()
	for _, path := range []string{"/api/v2/plans", "/api/v2/task-results", "/api/v2/configuration-versions"} {
		for _, base := range []string{stranger.URL, strings.Replace(h.hcp.URL, "//", "//user@", 1)} {
			h.post(testKey, bytes.Replace(run.Payload(), []byte(h.hcp.URL+path), []byte(base+path), 1), http.StatusBadRequest)
		}
	}
	h.expect(h.send(whole), "passed", "whole")
	if n := run.Calls(fakehcp.GetPlan) + run.Calls(fakehcp.Callback); n > 0 {
		t.Errorf("%d calls for refused requests", n)
	}
}

func TestARepeatedRequestIsCheckedOnce(t *testing.T) {
	h := newHarness(t, echoPlan).start()
	run := h.send(whole)
	h.post(testKey, run.Payload(), http.StatusOK)
	h.expect(run, "passed", "whole")
	h.untilMetric("plangate_queue_depth 0")
	h.post(testKey, run.Payload(), http.StatusOK)
	h.untilMetric(`plangate_requests_total{result="repeated"} 2`)
	h.stop()
	if run.Calls(fakehcp.GetPlan) != 1 || run.Calls(fakehcp.Callback) != 1 || strings.Count(h.log.String(), `"decision"`) != 1 {
		t.Errorf("%d downloads, %d callbacks\n%s", run.Calls(fakehcp.GetPlan), run.Calls(fakehcp.Callback), h.log.String())
	}
	if !strings.Contains(h.log.String(), `"run":"run-`+run.ID+`","workspace":"web"`) {
		t.Errorf("the decision does not name its run: %s", h.log.String())
	}
}

func outcomes(n int) Checker {
	return func(context.Context, Run) (Verdict, error) {
		v := Verdict{Message: "two\nlines " + strings.Repeat("é", 2000)}
		for i := range n {
			v.Outcomes = append(v.Outcomes, Outcome{
				ID: fmt.Sprint(i, strings.Repeat("r", 99)), Description: "a\n" + strings.Repeat("b", 2000),
				Body: strings.Repeat("`code span`\n", 2000), Label: "Failed", Level: Error,
			})
		}
		return v, nil
	}
}

// The fake checks the limits, and that go-tfe kept each outcome's attributes.
func TestOutcomesFitTheProtocol(t *testing.T) {
	h := newHarness(t, outcomes(300)).start()
	result := h.expect(h.send(whole), "failed", "lines")
	if len(result.Outcomes) != 250 || !strings.Contains(result.Outcomes[249].Description, "51 more") {
		t.Fatalf("%d outcomes", len(result.Outcomes))
	}
	if body := result.Outcomes[0].Body; strings.Count(body, "`")%2 != 0 || !strings.HasSuffix(body, "(shortened)") {
		t.Errorf("the body ends in %q", body[len(body)-40:])
	}
	if result := h.expect(h.send(fakehcp.Spec{NoOutcomes: true}), "failed", "lines"); len(result.Outcomes) > 0 {
		t.Error("outcomes went to a server without the capability")
	}
	h.untilMetric(`plangate_verdicts_total{result="failed",stage="post_plan"} 2`)
}

func TestRefusedOutcomesDoNotLoseTheStatus(t *testing.T) {
	h := newHarness(t, outcomes(1)).start()
	run := h.send(fakehcp.Spec{Intercept: first(1, fakehcp.Callback, status(http.StatusUnprocessableEntity))})
	if result := h.expect(run, "failed", "lines"); len(result.Outcomes) > 0 {
		t.Error("the outcomes were sent again")
	}
}

func TestAFailedCheckEndsInACallbackAtOnce(t *testing.T) {
	var checks atomic.Int32
	h := newHarness(t, func(_ context.Context, run Run) (Verdict, error) {
		if checks.Add(1); run.Workspace == "panic" {
			panic("a value from the plan")
		}
		return Verdict{Passed: true}, errors.New("this is no plan")
	}).start()
	h.expect(h.send(whole), "failed", "could not check this run: this is no plan")
	h.lacks("the callback", h.expect(h.send(fakehcp.Spec{Workspace: "panic"}), "failed", "internal error").Message, "a value")
	h.untilMetric(`plangate_verdicts_total{result="unchecked",stage="post_plan"} 2`)
	if checks.Load() != 2 {
		t.Errorf("%d checks of 2 runs", checks.Load())
	}
}

func FuzzRequest(f *testing.F) {
	origins, _ := hcp.ParseOrigins([]string{"https://tfe.example"})
	keys, _ := newKeyring([]string{testKey})
	f.Add([]byte(`{"access_token":"t","task_result_id":"i","stage":"post_plan","task_result_callback_url":"https://tfe.example/c",
		"plan_json_api_url":"https://tfe.example:443/p","configuration_version_download_url":null,"capabilities":{"outcomes":true}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		var r request
		if json.Unmarshal(body, &r) != nil || r.validate(origins) != nil {
			return
		}
		for _, address := range []string{r.CallbackURL, r.PlanURL, r.ArchiveURL} {
			call, err := http.NewRequest(http.MethodGet, address, nil)
			if address != "" && (err != nil || call.URL.Scheme != "https" || !strings.EqualFold(call.URL.Hostname(), "tfe.example")) {
				t.Fatalf("the token would go to %q", address)
			}
		}
		sealed, _ := seal(keys, r.id(), r)
		if back, err := unseal[request](keys, r.id(), sealed); err != nil || back != r {
			t.Fatalf("stored %+v, got back %+v, %v", r, back, err)
		}
	})
}
