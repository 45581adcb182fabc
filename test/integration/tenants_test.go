//go:build integration

package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/plangate/plangate/runtask/fakehcp"
	"github.com/plangate/plangate/test/rig"
)

// The short form of these tests shows the same behaviour with less input, and holds
// the server to no speed, since it shares the machine with other tests.
var fullSize = flag.Bool("full", false, "run the fault tests at full size, and hold them to their times")

const memoryLimitMiB = 1024

// size picks the value for the form that is running.
func size[T int | time.Duration](short, full T) T {
	if *fullSize {
		return full
	}
	return short
}

func onBothDatabases(t *testing.T, test func(t *testing.T, database string)) {
	t.Run("SQLite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "runs.db")) })
	t.Run("Postgres", func(t *testing.T) { test(t, postgres(t).URL) })
}

// tenants is one server within the default memory limit, and its workspaces.
type tenants struct {
	t      *testing.T
	hcp    *fakehcp.Server
	server *rig.Server
	peak   func() int
}

func newTenants(t *testing.T, database string, args ...string) *tenants {
	hcp := newHCP(t)
	server := startReplicas(t, hcp, database, 1, append(args, "--memory-limit=1GiB", "--drain=1s")...)[0]
	c := &tenants{t: t, hcp: hcp, server: server, peak: rig.WatchMemory(server)}
	t.Cleanup(func() {
		t.Logf("the processes took %d MiB at most", c.peak())
		if c.peak() > memoryLimitMiB {
			t.Error("that is past the limit")
		}
		// Nothing here restarts a server that has died.
		metrics := shell{t: t}.run("curl", "--silent", "--fail", "--noproxy", "*", "http://"+server.Address+"/metrics")
		t.Log("checks stopped:", regexp.MustCompile(`\{reason=.*`).FindAllString(metrics, -1))
	})
	return c
}

func (c *tenants) send(workspace string, spec fakehcp.Spec) *fakehcp.Run {
	spec.Workspace = workspace
	run := c.hcp.NewRun(spec)
	must(c.t, c.server.Send(c.t.Context(), run))
	return run
}

func (c *tenants) sendEach(n int, prefix string, spec fakehcp.Spec) []*fakehcp.Run {
	var runs []*fakehcp.Run
	for i := range n {
		runs = append(runs, c.send(fmt.Sprint(prefix, i), spec))
	}
	return runs
}

// smallRunsPass sends one small run after another for as long as the condition holds.
func (c *tenants) smallRunsPass(while func() bool) {
	spec := exampleRun(c.t, "split-state")
	var slowest time.Duration
	count := 0
	for ; count < 3 || while(); count++ {
		sent := time.Now()
		expectVerdict(c.t, size(time.Minute, 5*time.Second), c.send("small", spec), "passed", "No findings.")
		slowest = max(slowest, time.Since(sent))
		time.Sleep(200 * time.Millisecond)
	}
	c.t.Logf("the slowest of %d small runs took %s", count, slowest.Round(time.Millisecond))
}

func anyUnfinished(runs []*fakehcp.Run) func() bool {
	return func() bool {
		for _, run := range runs {
			if !run.Finished() {
				return true
			}
		}
		return false
	}
}

func pack(t *testing.T, files fstest.MapFS) []byte {
	archive, err := fakehcp.Pack(files)
	must(t, err)
	return archive
}

// endlessSource stays within every limit on source, and takes many minutes to parse.
func endlessSource(t *testing.T) fakehcp.Spec {
	files := fstest.MapFS{}
	lines := strings.Repeat("xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx\n", 25_000)
	for i := range 60 {
		files[fmt.Sprint(i, ".tf")] = &fstest.MapFile{Data: fmt.Appendf(nil, "locals {\n a%d = <<END\n%sEND\n}\n", i, lines)}
	}
	return fakehcp.Spec{Stage: "pre_plan", Archive: pack(t, files)}
}

func TestSmallRunsPassBesideRunsThatNeverFinishParsing(t *testing.T) {
	endless := endlessSource(t)
	onBothDatabases(t, func(t *testing.T, database string) {
		// In the short form the limit is out of reach, so a small run that waited for a
		// slow one would never pass.
		c := newTenants(t, database, "--check-timeout="+size(time.Hour, 20*time.Second).String())
		slow := c.sendEach(6, "slow", endless)
		c.smallRunsPass(func() bool { return *fullSize && anyUnfinished(slow)() })
		for _, run := range slow {
			must(t, rig.Await(func() error { return hasHeartbeat(run) }))
			if *fullSize {
				expectVerdict(t, time.Second, run, "failed", "plangate could not check this run: it took longer than the time limit")
			} else if run.Finished() {
				t.Error("a run finished that was meant not to")
			}
		}
	})
}

func hasHeartbeat(run *fakehcp.Run) error {
	if run.Running() == 0 {
		return fmt.Errorf("%s has had no heartbeat", run.Workspace)
	}
	return nil
}

const greedyPolicy = `package main

megabyte := concat("", [sprintf("%1000d", [i]) | some i in numbers.range(1, 1000)])

deny contains "never" if {
	startswith(data.plangate.run.workspace, "greedy")
	count([concat("", [megabyte, format_int(i, 10)]) | some i in numbers.range(1, 100000)]) == 0
}
`

func TestSmallRunsPassBesideAPolicyThatAllocatesWithoutEnd(t *testing.T) {
	policy := filepath.Join(t.TempDir(), "main.rego")
	write(t, policy, greedyPolicy)
	onBothDatabases(t, func(t *testing.T, database string) {
		c := newTenants(t, database, "--policy="+policy)
		greedy := c.sendEach(size(2, 12), "greedy", exampleRun(t, "split-state"))
		c.smallRunsPass(anyUnfinished(greedy))
		for _, run := range greedy {
			expectVerdict(t, time.Second, run, "failed", "plangate could not check this run: it needs more memory than the limit")
		}
	})
}

// monorepo is 20 MB when packed: one root with a hazard, beside 2,000 other roots
// and their documents, about 55 MB in all.
func monorepo(t *testing.T) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	prose := func(format string, lines int) *fstest.MapFile {
		var content []byte
		for range lines {
			content = fmt.Appendf(content, format, random.Uint64(), random.Uint64())
		}
		return &fstest.MapFile{Data: content}
	}
	files := fstest.MapFS{
		"stacks/prod/main.tf":     {Data: []byte(`module "cluster" { source = "../../modules/cluster" }`)},
		"modules/cluster/main.tf": {Data: []byte(read(t, top, "examples/same-state/main.tf"))},
	}
	for i := range 2000 {
		files[fmt.Sprintf("envs/%d/main.tf", i)] = prose("resource \"aws_s3_bucket\" \"b%x\" { bucket = \"%x\" }\n", 140)
		files[fmt.Sprintf("envs/%d/README.md", i)] = prose("See %x and %x.\n", 360)
	}
	return pack(t, files)
}

// throttled sends the archive at 5 MB a second on each connection.
func throttled(archive []byte) func(fakehcp.Call, int, http.ResponseWriter, *http.Request) bool {
	const piece, interval = 250_000, 50 * time.Millisecond
	return func(call fakehcp.Call, _ int, w http.ResponseWriter, _ *http.Request) bool {
		if call != fakehcp.ArchiveBlob {
			return false
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(archive)))
		ticks := time.Tick(interval)
		for sent := 0; sent < len(archive); sent += piece {
			if _, err := w.Write(archive[sent:min(sent+piece, len(archive))]); err != nil {
				break
			}
			<-ticks
		}
		return true
	}
}

func TestManyWorkspacesShareALargeArchive(t *testing.T) {
	archive := monorepo(t)
	if len(archive) < 20_000_000 {
		t.Fatalf("the archive has only %d bytes", len(archive))
	}
	spec := fakehcp.Spec{Stage: "pre_plan", WorkingDirectory: "stacks/prod", Archive: archive, Intercept: throttled(archive)}
	onBothDatabases(t, func(t *testing.T, database string) {
		c := newTenants(t, database)
		started := time.Now()
		runs := c.sendEach(size(20, 400), "w", spec)
		c.smallRunsPass(func() bool { return time.Since(started) < 3*time.Minute && anyUnfinished(runs)() })
		for _, run := range runs {
			expectVerdict(t, size(time.Minute, 100*time.Millisecond), run, "failed", "1 failure (same-state-cluster)")
		}
		t.Logf("%d runs with an archive of %d bytes took %s", len(runs), len(archive), time.Since(started).Round(time.Second))
	})
}

func TestWorkersHaveNoSecretAndKeepThePoliciesOfTheStart(t *testing.T) {
	policy := filepath.Join(t.TempDir(), "main.rego")
	write(t, policy, "package main\ndeny contains \"first\"")
	t.Setenv("PGPASSWORD", rig.Key)
	c := newTenants(t, filepath.Join(t.TempDir(), "runs.db"), "--policy="+policy)
	write(t, policy, "package main\ndeny contains")

	workers := c.server.Workers()
	if len(workers) == 0 {
		t.Fatal("the server has no workers")
	}
	for _, worker := range workers {
		if strings.Contains(read(t, "/proc", worker, "environ")+read(t, "/proc", worker, "cmdline"), rig.Key) {
			t.Error("a worker has a secret")
		}
		pid, _ := strconv.Atoi(worker)
		process, err := os.FindProcess(pid)
		must(t, err)
		must(t, process.Kill())
	}
	for _, run := range c.sendEach(8, "w", exampleRun(t, "split-state")) {
		expectVerdict(t, time.Minute, run, "failed", "1 failure (main.deny)")
	}
}
