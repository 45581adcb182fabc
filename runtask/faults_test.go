package runtask

import (
	"bytes"
	"context"
	"database/sql"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plangate/plangate/runtask/fakehcp"
	"github.com/plangate/plangate/runtask/queue"
)

var large = append([]byte("whole"), make([]byte, smallBytes)...)

func TestPassingFaultsAreRetried(t *testing.T) {
	h := newHarness(t, echoPlan)
	h.timing.stall = 200 * time.Millisecond
	h.start()
	for name, fault := range map[string]fakehcp.Spec{
		"unfinished plan":    {Intercept: first(4, fakehcp.GetPlan, status(http.StatusNoContent))},
		"rate limit":         {Intercept: first(4, fakehcp.GetPlan, status(http.StatusTooManyRequests, "X-RateLimit-Reset", "0.01"))},
		"server error":       {Intercept: first(4, fakehcp.GetPlan, status(http.StatusBadGateway))},
		"expired redirect":   {Intercept: first(4, fakehcp.PlanBlob, status(http.StatusForbidden))},
		"reset":              {Intercept: first(4, fakehcp.PlanBlob, reset)},
		"stall":              {Intercept: first(1, fakehcp.PlanBlob, hang)},
		"cut-off body":       {Intercept: first(4, fakehcp.PlanBlob, cutOff("100"))},
		"cut-off large body": {Intercept: first(3, fakehcp.PlanBlob, cutOff("9000000")), Plan: large},
		"callback error":     {Intercept: first(3, fakehcp.Callback, status(http.StatusServiceUnavailable))},
		"callback reset":     {Intercept: first(3, fakehcp.Callback, reset)},
		// go-tfe would end the process on this header.
		"odd reset header": {Intercept: first(3, fakehcp.Callback, status(http.StatusTooManyRequests, "X-RateLimit-Reset", "soon"))},
	} {
		if t.Log(name); fault.Plan == nil {
			fault.Plan = whole.Plan
		}
		run := h.send(fault)
		if h.expect(run, "passed", "whole"); strings.HasPrefix(name, "callback") && run.Calls(fakehcp.GetPlan) != 1 {
			t.Errorf("%s: the stored verdict was not used", name)
		}
	}
}

func TestLastingFaultsFailTheRun(t *testing.T) {
	h := newHarness(t, echoPlan)
	h.timing.checkFor = 0
	h.start()
	h.expect(h.send(fakehcp.Spec{Intercept: first(99, fakehcp.GetPlan, status(http.StatusNoContent))}), "failed", "download the plan: the server answered 204")
	h.expect(h.send(fakehcp.Spec{Intercept: first(99, fakehcp.PlanBlob, reset)}), "failed", "download the plan")
	h.expect(h.send(fakehcp.Spec{Intercept: first(99, fakehcp.PlanBlob, status(http.StatusFound, "Location", "?again"))}), "failed", "too many redirects")
	h.expect(h.send(fakehcp.Spec{Intercept: first(99, fakehcp.GetPlan, status(http.StatusFound, "Location", "/"+fakehcp.BlobSecret+"%"))}), "failed", "not a valid address")
	missing := h.send(fakehcp.Spec{Intercept: first(99, fakehcp.GetPlan, status(http.StatusNotFound))})
	if h.expect(missing, "failed", "404"); missing.Calls(fakehcp.GetPlan) != 1 {
		t.Error("a 404 was tried again")
	}
}

func TestTheServersOwnWaitIsKept(t *testing.T) {
	h := newHarness(t, echoPlan).start()
	run := h.send(fakehcp.Spec{Intercept: first(99, fakehcp.GetPlan, status(http.StatusTooManyRequests, "Retry-After", "60"))})
	h.until("the run is put off", func() bool {
		return h.sql(`UPDATE river_job SET kind = kind WHERE kind = 'check' AND unixepoch(scheduled_at) > unixepoch() + 30`) == 1
	})
	if run.Calls(fakehcp.GetPlan) != 1 {
		t.Errorf("%d calls", run.Calls(fakehcp.GetPlan))
	}
}

func TestARunThatKeepsBeingRetriedSaysThatItIsRunning(t *testing.T) {
	h := newHarness(t, echoPlan)
	h.timing.heartbeat = time.Second
	run := h.start().send(fakehcp.Spec{Intercept: first(999, fakehcp.GetPlan, status(http.StatusNoContent))})
	h.until("running is sent", func() bool { return run.Running() > 0 })
	if _, metrics := h.get("/metrics"); !regexp.MustCompile(`(?m)^plangate_queue_oldest_seconds [1-9]`).MatchString(metrics) {
		t.Error("the run's age is not reported")
	}
}

func TestARunGetsOnlyTheDownloadsThatItsRequestNames(t *testing.T) {
	h := newHarness(t, func(_ context.Context, run Run) (Verdict, error) {
		return Verdict{Passed: run.Plan != nil && run.Archive == nil, Message: "checked"}, nil
	}).start()
	h.expect(h.send(whole), "passed", "checked")
}

func TestARefusedVerdictIsNotSentAgain(t *testing.T) {
	h := newHarness(t, echoPlan).start()
	run := h.send(fakehcp.Spec{Plan: whole.Plan, Intercept: first(99, fakehcp.Callback, status(http.StatusNotFound))})
	if h.untilMetric("plangate_undelivered_total 1"); run.Calls(fakehcp.Callback) != 1 {
		t.Errorf("%d callbacks", run.Calls(fakehcp.Callback))
	}
}

// go-tfe takes any status under 400 for a success.
func TestAnUndeliverableVerdictIsCounted(t *testing.T) {
	h := newHarness(t, echoPlan)
	h.timing.deliverFor = 0
	h.start()
	for _, code := range []int{http.StatusUnauthorized, http.StatusFound, http.StatusInternalServerError} {
		h.send(fakehcp.Spec{Plan: whole.Plan, Intercept: first(99, fakehcp.Callback, status(code))})
	}
	h.untilMetric("plangate_undelivered_total 3")
	h.untilMetric("plangate_queue_depth 0")
}

// held makes runs in the workspace "slow" wait until the channel is closed.
func held(release <-chan struct{}, waiting *atomic.Int32) Checker {
	return func(ctx context.Context, run Run) (Verdict, error) {
		plan, err := run.Plan()
		if err == nil && run.Workspace == "slow" {
			waiting.Add(1)
			select {
			case <-release:
			case <-ctx.Done():
				return Verdict{}, ctx.Err()
			}
		}
		run.Plan = func() (io.Reader, error) { return plan, err }
		return echoPlan(ctx, run)
	}
}

func TestLargeRunsWaitTheirTurnAndDoNotHoldUpSmallOnes(t *testing.T) {
	var waiting atomic.Int32
	release := make(chan struct{})
	h := newHarness(t, held(release, &waiting))
	h.timing.heartbeat = 10 * time.Millisecond
	h.start()
	chunked := first(99, fakehcp.PlanBlob, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(large) })
	runs := []*fakehcp.Run{h.send(fakehcp.Spec{Workspace: "slow", Intercept: chunked})}
	for range queue.SmallWorkers {
		runs = append(runs, h.send(fakehcp.Spec{Workspace: "slow", Plan: large}))
	}
	h.until("the large lane fills", func() bool { return waiting.Load() >= queue.LargeWorkers })
	h.expect(h.send(whole), "passed", "whole")
	h.until("a slow run says that it is running", func() bool {
		total := 0
		for _, run := range runs {
			total += run.Running()
		}
		return total > 0
	})
	if waiting.Load() != queue.LargeWorkers {
		t.Errorf("%d large runs at once", waiting.Load())
	}
	close(release)
	for _, run := range runs {
		h.expect(run, "passed", "whole")
	}
}

func TestAFullQueueAnswers503(t *testing.T) {
	var waiting atomic.Int32
	release := make(chan struct{})
	h := newHarness(t, held(release, &waiting))
	h.config.MaxQueue = 1
	slow := h.start().send(fakehcp.Spec{Workspace: "slow", Plan: whole.Plan})
	next := h.hcp.NewRun(whole)
	h.post(testKey, next.Payload(), http.StatusServiceUnavailable)
	h.post(testKey, slow.Payload(), http.StatusOK)
	close(release)
	if h.untilMetric("plangate_queue_depth 0"); next.Calls(fakehcp.GetPlan) > 0 {
		t.Error("the refused run was stored")
	}
	h.post(testKey, next.Payload(), http.StatusOK)
	h.expect(next, "passed", "whole")
}

func (h *harness) sql(statement string) (rows int64) {
	h.Helper()
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: h.config.Database}).EscapedPath()+"?_pragma=busy_timeout(9000)")
	h.must(err)
	defer db.Close()
	result, err := db.Exec(statement)
	h.must(err)
	rows, _ = result.RowsAffected()
	return rows
}

func TestARunThatCannotBeStoredIsNotAcknowledged(t *testing.T) {
	h := newHarness(t, echoPlan).start()
	h.sql(`CREATE TRIGGER full_disk BEFORE INSERT ON plangate_run BEGIN SELECT RAISE(FAIL, 'disk is full'); END`)
	run := h.hcp.NewRun(whole)
	h.post(testKey, run.Payload(), http.StatusServiceUnavailable)
	ready := func() int {
		code, _ := h.get("/readyz")
		return code
	}
	if alive, _ := h.get("/healthz"); ready() != http.StatusServiceUnavailable || alive != http.StatusOK {
		t.Error("a replica that cannot write must be alive and not ready")
	}
	if h.sql(`DROP TRIGGER full_disk`); ready() != http.StatusOK {
		t.Error("it does not become ready again")
	}
	h.post(testKey, run.Payload(), http.StatusOK)
	h.expect(run, "passed", "whole")
}

func TestShutdownDrains(t *testing.T) {
	var waiting atomic.Int32
	release := make(chan struct{})
	h := newHarness(t, held(release, &waiting)).start()
	run := h.send(fakehcp.Spec{Workspace: "slow", Plan: whole.Plan})
	h.until("the check starts", func() bool { return waiting.Load() == 1 })
	go func() {
		h.until("draining", func() bool { return strings.Contains(h.log.String(), "draining") })
		close(release)
	}()
	h.stop()
	h.expect(run, "passed", "whole")
}

// interrupted leaves runs in the database of a stopped server.
func interrupted(t *testing.T, n int) (*harness, []*fakehcp.Run) {
	var waiting atomic.Int32
	h := newHarness(t, held(nil, &waiting))
	h.config.Drain = time.Millisecond
	h.start()
	var runs []*fakehcp.Run
	for range n {
		runs = append(runs, h.send(fakehcp.Spec{Workspace: "slow", Plan: []byte("whole plan-content")}))
	}
	h.until("the checks start", func() bool { return int(waiting.Load()) == n })
	h.stop()
	h.config.Check, h.config.Drain = echoPlan, time.Minute
	return h, runs
}

func (h *harness) stored() string {
	var all bytes.Buffer
	entries, _ := os.ReadDir(filepath.Dir(h.config.Database))
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(filepath.Dir(h.config.Database), entry.Name()))
		all.Write(content)
	}
	return all.String()
}

func TestAQueuedRunIsSealedSurvivesARotationAndIsErased(t *testing.T) {
	h, runs := interrupted(t, 1)
	h.lacks("the database", h.stored(), runs[0].Token, "plan-content")

	h.config.Keys = []string{"new"}
	h.start().until("the run waits for its key", func() bool { return strings.Contains(h.log.String(), errNoKey.Error()) })
	h.post(testKey, runs[0].Payload(), http.StatusUnauthorized)
	h.stop()

	h.config.Keys = []string{"new", testKey}
	h.start().expect(runs[0], "passed", "whole")
	h.expect(h.send(whole), "passed", "whole")
	h.untilMetric("plangate_queue_depth 0")
	h.lacks("the database", h.stored(), runs[0].Token, "plan-content")
	if h.sql(`DELETE FROM plangate_run WHERE request IS NOT NULL OR verdict IS NOT NULL`) != 0 {
		t.Error("a finished run keeps its request")
	}
	h.must(h.server.queue.Prune(t.Context(), time.Now()))
	if h.sql(`UPDATE plangate_run SET id = id`) != 2 {
		t.Error("a recent run was pruned")
	}
	h.must(h.server.queue.Prune(t.Context(), time.Now().Add(25*time.Hour)))
	if h.sql(`UPDATE plangate_run SET id = id`) != 0 {
		t.Error("an old run was kept")
	}
}

func TestOnlyTheRunThatCrashesAloneFails(t *testing.T) {
	h, runs := interrupted(t, 2)
	h.sql(`UPDATE river_job SET state = 'running', attempt = 5 WHERE kind = 'check'`)
	h.sql(`UPDATE plangate_run SET crashes_alone = 3 WHERE rowid = 1`)
	h.start().expect(runs[0], "failed", "crashed the server")
	h.expect(runs[1], "passed", "whole")
}

func TestARunThatWasThereForCrashesIsCheckedAlone(t *testing.T) {
	h, runs := interrupted(t, 3)
	h.sql(`UPDATE river_job SET state = 'running', attempt = 5 WHERE kind = 'check'`)
	h.config.Check = func(ctx context.Context, run Run) (Verdict, error) {
		if marked := h.sql(`UPDATE plangate_run SET id = id WHERE crashes_alone = 1`); marked != 1 {
			t.Errorf("a crash now would count against %d runs", marked)
		}
		return echoPlan(ctx, run)
	}
	h.start()
	for _, run := range runs {
		h.expect(run, "passed", "whole")
	}
}

func TestTheFirstVerdictStands(t *testing.T) {
	h, _ := interrupted(t, 1)
	h.sql(`UPDATE plangate_run SET id = 'x'`)
	h.start()
	for _, verdict := range []string{"first", "second"} {
		if standing, err := h.server.queue.Decide(t.Context(), "x", []byte(verdict)); err != nil || string(standing) != "first" {
			t.Errorf("after %s: %q, %v", verdict, standing, err)
		}
	}
	h.must(h.server.queue.Finish(t.Context(), "x"))
	if standing, err := h.server.queue.Decide(t.Context(), "x", []byte("late")); err != nil || standing != nil {
		t.Errorf("a finished run takes a verdict: %q, %v", standing, err)
	}
}

func TestSQLiteServesOneProcess(t *testing.T) {
	h := newHarness(t, echoPlan).start()
	if _, err := New(t.Context(), h.config); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("got %v", err)
	}
}
