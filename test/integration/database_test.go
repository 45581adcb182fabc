//go:build integration

package integration

import (
	"net/http"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/plangate/plangate/runtask/fakehcp"
	"github.com/plangate/plangate/test/rig"
)

// releases holds the commit of each released version.
var releases = map[string]string{"0.1.0": "256d2e1", "0.2.0": "7ea6204"}

func buildRelease(t *testing.T, commit string) string {
	sh := shell{t: t, dir: t.TempDir()}
	sh.run("git", "-C", top, "archive", "--output", filepath.Join(sh.dir, "source.tar"), commit)
	sh.run("tar", "-xf", "source.tar")
	sh.run("env", "CGO_ENABLED=0", "go", "build", "-o", "released", "./cmd/plangate")
	return filepath.Join(sh.dir, "released")
}

func TestRunsThatAReleasedVersionQueuedAreFinished(t *testing.T) {
	t.Parallel()
	for version, commit := range releases {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			upgradeFrom(t, buildRelease(t, commit))
		})
	}
}

// upgradeFrom kills the released server with runs in each state that it can leave them in.
func upgradeFrom(t *testing.T, binary string) {
	onBothDatabases(t, func(t *testing.T, database string) {
		t.Parallel()
		hcp := newHCP(t)
		old := &rig.Server{Binary: binary, Database: database, TFE: hcp.URL, Log: filepath.Join(t.TempDir(), "log")}
		must(t, old.Start())
		t.Cleanup(func() { _ = old.Process.Process.Kill() })

		var upgraded atomic.Bool
		var runs []*fakehcp.Run
		queue := func(stuckAt fakehcp.Call, n int, answer http.HandlerFunc) {
			var reached atomic.Bool
			spec := exampleRun(t, "same-state")
			spec.Intercept = func(call fakehcp.Call, _ int, w http.ResponseWriter, r *http.Request) bool {
				if call != stuckAt || upgraded.Load() {
					return false
				}
				reached.Store(true)
				answer(w, r)
				return true
			}
			for range n {
				runs = append(runs, hcp.NewRun(spec))
				must(t, old.Send(t.Context(), runs[len(runs)-1]))
			}
			for !reached.Load() {
				time.Sleep(10 * time.Millisecond)
			}
		}
		unavailable := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }
		stall := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
		queue(fakehcp.Callback, 2, unavailable)
		queue(fakehcp.GetPlan, 2, unavailable)
		// These move to its queue for large downloads, which takes two at a time.
		queue(fakehcp.PlanBlob, 4, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "9000000")
			_ = http.NewResponseController(w).Flush()
			stall(w, r)
		})
		// It works on 32 runs at once, so the last of these stay queued.
		queue(fakehcp.PlanBlob, 40, stall)
		_ = old.Stop(syscall.SIGKILL)

		upgraded.Store(true)
		startReplicas(t, hcp, database, 1)
		for _, run := range runs {
			expectVerdict(t, 3*time.Minute, run, "failed", "1 failure (same-state-cluster)")
		}
	})
}

func TestTheServerRecoversWhenPostgresComesBackEmpty(t *testing.T) {
	t.Parallel()
	hcp := newHCP(t)
	database := postgres(t)
	replicas := startReplicas(t, hcp, database.URL, 2)
	check := func() {
		for _, server := range replicas {
			must(t, rig.Await(rig.Answers("http://"+server.Address+"/readyz")))
			run := hcp.NewRun(exampleRun(t, "split-state"))
			must(t, rig.Await(func() error { return server.Send(t.Context(), run) }))
			expectVerdict(t, time.Minute, run, "passed", "No findings.")
		}
	}
	check()
	database.Stop()
	if rig.Answers("http://"+replicas[0].Address+"/readyz")() == nil {
		t.Error("the server is ready without its database")
	}
	must(t, database.Start())
	check()
}
