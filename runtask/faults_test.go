package runtask

import (
	"bytes"
	"context"
	"database/sql"
	"io"
	"math/rand/v2"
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
)

// noise returns content that does not compress.
func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	copy(content, "whole, and then noise")
	return content
}

func TestPassingFaultsAreRetried(t *testing.T) {
	h := newHarness(t, echoPlan)
	h.timing.idleTimeout = 200 * time.Millisecond
	h.start()
	for name, fault := range map[string]fakehcp.Spec{
		"unfinished plan":  {Intercept: first(4, fakehcp.GetPlan, status(http.StatusNoContent))},
		"rate limit":       {Intercept: first(4, fakehcp.GetPlan, status(http.StatusTooManyRequests, "X-RateLimit-Reset", "0.01"))},
		"server error":     {Intercept: first(4, fakehcp.GetPlan, status(http.StatusBadGateway))},
		"expired redirect": {Intercept: first(4, fakehcp.PlanBlob, status(http.StatusForbidden))},
		"reset":            {Intercept: first(4, fakehcp.PlanBlob, reset)},
		"stall":            {Intercept: first(1, fakehcp.PlanBlob, hang)},
		"cut-off body":     {Intercept: first(4, fakehcp.PlanBlob, cutOff("100"))},
		"callback error":   {Intercept: first(3, fakehcp.Callback, status(http.StatusServiceUnavailable))},
		"callback reset":   {Intercept: first(3, fakehcp.Callback, reset)},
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
	h.timing.retryFor = 0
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

func TestARunOfADeadReplicaIsTakenUpWhenItsLeaseEnds(t *testing.T) {
	h, runs := interrupted(t, 1)
	h.sql(`UPDATE river_job SET state = 'pending' WHERE kind = 'check'`)
	h.start().sql(`UPDATE river_job SET state = 'running', attempted_at = datetime('now', '-1 minute') WHERE kind = 'check'`)
	h.expect(runs[0], "passed", "whole")
}

func TestALongTryKeepsItsLease(t *testing.T) {
	var waiting atomic.Int32
	release := make(chan struct{})
	h := newHarness(t, held(release, &waiting)).start()
	run := h.send(fakehcp.Spec{Workspace: "slow", Plan: whole.Plan})
	h.until("the check starts", func() bool { return waiting.Load() == 1 })
	h.sql(`UPDATE river_job SET attempted_at = datetime('now', '-20 seconds') WHERE kind = 'check'`)
	h.until("the lease is renewed", func() bool {
		return h.sql(`UPDATE river_job SET kind = kind WHERE kind = 'check' AND attempted_at > datetime('now', '-10 seconds')`) == 1
	})
	close(release)
	h.expect(run, "passed", "whole")
	if waiting.Load() != 1 {
		t.Errorf("%d checks of one run", waiting.Load())
	}
}

func TestARunThatNoReplicaHasTakenGetsItsHeartbeat(t *testing.T) {
	h, runs := interrupted(t, 1)
	h.sql(`UPDATE river_job SET state = 'pending' WHERE kind = 'check'`)
	h.timing.heartbeat = 20 * time.Millisecond
	h.start().until("running is sent again and again", func() bool { return runs[0].Running() >= 2 })
}

// The fake reports a heartbeat after the verdict as a breach.
func TestAVerdictWaitsForAHeartbeatInProgress(t *testing.T) {
	var waiting atomic.Int32
	release := make(chan struct{})
	h := newHarness(t, held(release, &waiting))
	h.timing.heartbeat = 20 * time.Millisecond
	run := h.start().send(fakehcp.Spec{Workspace: "slow", Plan: whole.Plan,
		Intercept: func(call fakehcp.Call, n int, _ http.ResponseWriter, _ *http.Request) bool {
			if call == fakehcp.Callback && n == 1 {
				close(release)
				time.Sleep(500 * time.Millisecond)
			}
			return false
		}})
	h.expect(run, "passed", "whole")
	if run.Running() != 1 {
		t.Errorf("%d heartbeats came before the verdict", run.Running())
	}
}

func TestADeletedSQLiteFileComesBackWithItsRuns(t *testing.T) {
	for name, remove := range map[string]func(string) error{
		"the file":   os.Remove,
		"its WAL":    func(file string) error { return os.Remove(file + "-wal") },
		"its folder": func(file string) error { return os.RemoveAll(filepath.Dir(file)) },
	} {
		t.Run(name, func(t *testing.T) {
			var waiting atomic.Int32
			h := newHarness(t, held(nil, &waiting))
			h.config.Drain = time.Millisecond
			before := h.start().send(fakehcp.Spec{Workspace: "slow", Plan: whole.Plan})
			h.must(remove(h.config.Database))
			if code, _ := h.get("/readyz"); code != http.StatusServiceUnavailable {
				t.Errorf("/readyz answers %d", code)
			}
			h.until("it is ready again", func() bool {
				code, _ := h.get("/readyz")
				return code == http.StatusOK
			})
			after := h.send(fakehcp.Spec{Workspace: "slow", Plan: whole.Plan})
			h.stop()

			h.config.Check = echoPlan
			h.start().expect(before, "passed", "whole")
			h.expect(after, "passed", "whole")
		})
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
