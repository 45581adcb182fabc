//go:build integration

package integration

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/plangate/plangate/runtask/fakehcp"
	"github.com/plangate/plangate/test/rig"
)

// chaos fails a fifth of the calls, each in a way that the call can fail.
type chaos struct {
	lock          sync.Mutex
	random        *rand.Rand
	calls, faults int
}

func (c *chaos) intercept(call fakehcp.Call, _ int, w http.ResponseWriter, r *http.Request) bool {
	c.lock.Lock()
	strikes := c.random.IntN(5) == 0
	kind := c.random.IntN(20)
	c.calls++
	if strikes {
		c.faults++
	}
	c.lock.Unlock()
	isBlob := call == fakehcp.PlanBlob || call == fakehcp.ArchiveBlob
	switch {
	case !strikes:
		return false
	case kind == 0:
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-r.Context().Done():
		case <-time.After(15 * time.Second):
		}
		panic(http.ErrAbortHandler)
	case kind < 4:
		panic(http.ErrAbortHandler)
	case kind < 8 && isBlob:
		w.Header().Set("Content-Length", "99999")
		_, _ = w.Write([]byte(`{"format_version":`))
	case kind < 12 && isBlob:
		w.WriteHeader(http.StatusForbidden)
	case kind < 8 && call == fakehcp.GetPlan:
		w.WriteHeader(http.StatusNoContent)
	case kind < 14:
		w.Header().Set("X-RateLimit-Reset", "0.2")
		w.WriteHeader(http.StatusTooManyRequests)
	default:
		w.WriteHeader(http.StatusBadGateway)
	}
	return true
}

func startReplicas(t *testing.T, hcp *fakehcp.Server, database string, n int, args ...string) []*rig.Server {
	replicas := make([]*rig.Server, n)
	var started sync.WaitGroup
	for i := range replicas {
		s := &rig.Server{Binary: plangate, Database: database, TFE: hcp.URL, Log: filepath.Join(t.TempDir(), "log"), Args: args}
		replicas[i] = s
		// Starting together makes the replicas race to migrate.
		started.Go(func() {
			if err := s.Start(); err != nil {
				t.Error(err, read(t, s.Log))
			}
		})
		t.Cleanup(func() {
			if s.Process.ProcessState == nil {
				must(t, s.Stop(syscall.SIGTERM))
			}
			if log := read(t, s.Log); strings.Contains(log, "run-token-") || strings.Contains(log, fakehcp.BlobSecret) {
				t.Error("the log shows a token or a download URL")
			}
		})
	}
	started.Wait()
	return replicas
}

func newHCP(t *testing.T) *fakehcp.Server {
	hcp := fakehcp.New()
	t.Cleanup(func() {
		hcp.Close()
		if len(hcp.Breaches()) > 0 {
			t.Errorf("breaches of the protocol: %q", hcp.Breaches())
		}
	})
	return hcp
}

func postgres(t *testing.T) *rig.Postgres {
	database := &rig.Postgres{}
	must(t, database.Start())
	t.Cleanup(database.Stop)
	return database
}

func exampleRun(t *testing.T, name string) fakehcp.Spec {
	dir := filepath.Join(top, "examples", name)
	archive, err := fakehcp.Pack(os.DirFS(dir))
	must(t, err)
	return fakehcp.Spec{Plan: []byte(read(t, dir, "plan.json")), Archive: archive}
}

func expectVerdict(t *testing.T, within time.Duration, run *fakehcp.Run, status, message string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), within)
	defer cancel()
	if result, err := run.Wait(ctx); err != nil || result.Status != status || !strings.HasPrefix(result.Message, message) {
		t.Fatalf("got %s %q (%v), want %s %q", result.Status, result.Message, err, status, message)
	}
}

func TestNoRunIsLostOnSQLite(t *testing.T) {
	t.Parallel()
	surviveFaults(t, filepath.Join(t.TempDir(), "runs.db"), 1)
}

func TestNoRunIsLostOnPostgres(t *testing.T) {
	t.Parallel()
	surviveFaults(t, postgres(t).URL, 2)
}

// The fake reports a second, different verdict as a breach.
func surviveFaults(t *testing.T, database string, replicaCount int) {
	const kills = 5
	hcp := newHCP(t)
	faults := &chaos{random: rand.New(rand.NewPCG(1, 2))}
	replicas := startReplicas(t, hcp, database, replicaCount)
	specs := []fakehcp.Spec{exampleRun(t, "same-state"), exampleRun(t, "split-state"), {Plan: []byte(`{"not":"a plan"}`)}}
	verdicts := [][2]string{{"failed", "1 failure (same-state-cluster)"}, {"passed", "No findings."}, {"failed", "plangate could not check this run: this JSON is not"}}

	var sending sync.WaitGroup
	runs := make([]*fakehcp.Run, size(100, 1000))
	killed := 0
	for i := range runs {
		spec := specs[i%len(specs)]
		spec.Workspace = fmt.Sprint("w", i%50)
		spec.Intercept = faults.intercept
		if i%4 == 0 && spec.Archive != nil {
			spec.Stage = "pre_plan"
		}
		runs[i] = hcp.NewRun(spec)
		// HCP Terraform sends a request again until it is acknowledged.
		sending.Go(func() {
			if err := rig.Await(func() error { return replicas[rand.IntN(replicaCount)].Send(t.Context(), runs[i]) }); err != nil {
				t.Error(err)
			}
		})
		time.Sleep(5 * time.Millisecond)
		if i == (killed+1)*len(runs)/(kills+1) && killed < kills {
			victim := replicas[killed%replicaCount]
			_ = victim.Stop(syscall.SIGKILL)
			must(t, victim.Start())
			killed++
		}
	}
	sending.Wait()
	lastSent := time.Now()
	for i, run := range runs {
		expectVerdict(t, 8*time.Minute, run, verdicts[i%len(specs)][0], verdicts[i%len(specs)][1])
	}
	faults.lock.Lock()
	defer faults.lock.Unlock()
	t.Logf("%d runs, %d kills, %d of %d calls failed; the last verdict came %s after the last request", len(runs), killed, faults.faults, faults.calls, time.Since(lastSent).Round(time.Second))
}

func TestAnotherReplicaResumesARunWhileASlowDownloadFinishes(t *testing.T) {
	t.Parallel()
	hcp := newHCP(t)
	database := postgres(t).URL
	doomed := startReplicas(t, hcp, database, 1)[0]
	spec := exampleRun(t, "split-state")
	spec.Intercept = func(call fakehcp.Call, n int, _ http.ResponseWriter, _ *http.Request) bool {
		if call == fakehcp.PlanBlob && n == 1 {
			_ = doomed.Process.Process.Kill()
			panic(http.ErrAbortHandler)
		}
		return false
	}
	orphan := hcp.NewRun(spec)
	must(t, doomed.Send(t.Context(), orphan))
	_ = doomed.Process.Wait()
	died := time.Now()

	spec.Intercept = func(call fakehcp.Call, _ int, w http.ResponseWriter, _ *http.Request) bool {
		if call != fakehcp.PlanBlob {
			return false
		}
		// This outlasts a lease, which must be renewed.
		for range 40 {
			_, _ = w.Write([]byte(" "))
			_ = http.NewResponseController(w).Flush()
			time.Sleep(time.Second)
		}
		_, _ = w.Write(spec.Plan)
		return true
	}
	slow := hcp.NewRun(spec)
	must(t, startReplicas(t, hcp, database, 1)[0].Send(t.Context(), slow))
	expectVerdict(t, 5*time.Minute, orphan, "passed", "No findings.")
	t.Logf("resumed %s after the crash", time.Since(died).Round(time.Second))
	expectVerdict(t, 5*time.Minute, slow, "passed", "No findings.")
	if slow.Calls(fakehcp.PlanBlob) != 1 || slow.Running() == 0 || orphan.Running() == 0 {
		t.Errorf("%d downloads; %d and %d heartbeats", slow.Calls(fakehcp.PlanBlob), slow.Running(), orphan.Running())
	}
}
