package worker

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plangate/plangate/runtask"
	"github.com/plangate/plangate/runtask/fair"
)

// The test binary is its own worker.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "worker") {
		_ = Serve(context.Background(), os.Stdin, os.Stdout, &obedient{})
		return
	}
	m.Run()
}

// obedient does what a run's plan says.
type obedient struct{ config, settings string }

func (o *obedient) Setup(_ context.Context, config []byte) error {
	o.config = string(config)
	if o.config == "broken" {
		return errors.New("the config is broken")
	}
	return nil
}

func (o *obedient) UseSettings(settings []byte) error {
	o.settings = string(settings)
	return nil
}

func (o *obedient) Check(_ context.Context, run runtask.Run) (runtask.Verdict, error) {
	plan, _ := run.Plan()
	content, _ := io.ReadAll(plan)
	order, argument, _ := strings.Cut(string(content), " ")
	switch order {
	case "wait", "spin":
		// The file tells the test which process is waiting, and ends the wait.
		_ = os.WriteFile(argument, []byte(strconv.Itoa(os.Getpid())), 0o600)
		for _, err := os.Stat(argument); err == nil; _, err = os.Stat(argument) {
			if order == "wait" {
				time.Sleep(5 * time.Millisecond)
			}
		}
	case "allocate":
		var kept [][]byte
		for len(kept) < 4000 {
			kept = append(kept, bytes.Repeat([]byte{1}, 1<<20))
		}
	case "flood":
		return runtask.Verdict{Outcomes: slices.Repeat([]runtask.Outcome{{ID: "rule", Level: runtask.Error}}, 1000)}, nil
	case "crash":
		os.Exit(2)
	case "archive":
		archive, err := run.Archive()
		if err != nil {
			return runtask.Verdict{Message: fmt.Sprint("refused ", errors.Is(err, runtask.ErrRefused))}, nil
		}
		n, err := io.Copy(io.Discard, archive)
		return runtask.Verdict{Message: fmt.Sprint(n, " bytes")}, err
	}
	return runtask.Verdict{Message: fmt.Sprint(os.Getpid(), " ", o.config, " ", o.settings, " ", os.Environ())}, nil
}

// buffer calls a function in place of downloading.
type buffer func(inputs []runtask.Input)

func (b buffer) Fill(inputs ...runtask.Input) (int64, error) {
	b(inputs)
	return 0, nil
}

func (buffer) Shed() {}

func newRun(workspace, plan string) runtask.Run {
	return runtask.Run{
		Details: runtask.Details{Stage: runtask.PostPlan, Workspace: workspace},
		Plan:    func() (io.Reader, error) { return strings.NewReader(plan), nil },
		Buffer:  buffer(func([]runtask.Input) {}),
	}
}

func testOptions() Options {
	const plenty = 1 << 40
	return Options{
		Args:     []string{"worker"},
		Config:   []byte("config"),
		Settings: func() []byte { return nil },
		Limits:   Limits{Memory: plenty, Workers: 4, Total: plenty, Check: plenty, Ordinary: plenty, Time: time.Hour, Light: time.Hour, Idle: time.Hour},
		Logger:   slog.New(slog.DiscardHandler),
		Registry: prometheus.NewRegistry(),
	}
}

type testPool struct {
	*Pool
	t       *testing.T
	running sync.WaitGroup
}

func startPool(t *testing.T, options Options) *testPool {
	pool, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	p := &testPool{Pool: pool, t: t}
	t.Cleanup(func() {
		p.running.Wait()
		pool.Close()
	})
	return p
}

// say returns the verdict's message, or the error.
func (p *testPool) say(run runtask.Run) string {
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	defer cancel()
	verdict, err := p.Check(ctx, run)
	if err != nil {
		return "error: " + err.Error()
	}
	return verdict.Message
}

func (p *testPool) expect(run runtask.Run, want string) {
	p.t.Helper()
	if got := p.say(run); !strings.Contains(got, want) {
		p.t.Errorf("got %q, want %q", got, want)
	}
}

// hold starts checks that last until the test ends, and returns their folder.
func (p *testPool) hold(workspaces ...string) string {
	dir := p.t.TempDir()
	for i, workspace := range workspaces {
		p.running.Go(func() { p.say(newRun(workspace, fmt.Sprint("wait ", dir, "/", i))) })
	}
	return dir
}

func (p *testPool) untilStarted(dir string, n int) {
	for deadline := time.Now().Add(time.Minute); started(dir) < n; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("%d checks started, not %d", started(dir), n)
		}
	}
}

func started(dir string) int {
	entries, _ := os.ReadDir(dir)
	return len(entries)
}

func TestWorkersAreReusedAndGetOnlyWhatTheyAreGiven(t *testing.T) {
	t.Setenv("PLANGATE_HMAC_KEY", "secret")
	options := testOptions()
	settings := "first"
	options.Settings = func() []byte { return []byte(settings) }
	p := startPool(t, options)
	processes := map[string]bool{}
	for range 10 {
		pid, rest, _ := strings.Cut(p.say(newRun("web", "")), " ")
		processes[pid] = true
		if rest != "config first []" {
			t.Fatal(rest)
		}
	}
	if len(processes) > options.Limits.Workers || processes[strconv.Itoa(os.Getpid())] {
		t.Errorf("the checks ran in %v", processes)
	}
	settings = "second"
	p.expect(newRun("web", ""), "config second")
}

func TestAWorkerThatCannotBeSetUpStopsTheStart(t *testing.T) {
	options := testOptions()
	options.Config = []byte("broken")
	if _, err := Start(t.Context(), options); err == nil || !strings.Contains(err.Error(), "the config is broken") {
		t.Error(err)
	}
}

func TestACheckPastALimitFailsAloneWithTheCause(t *testing.T) {
	for _, c := range []struct {
		plan, want string
		limit      func(*Limits)
	}{
		{"allocate", "more memory than the limit of 200 MiB", func(l *Limits) { l.Check = 200 << 20 }},
		{"allocate", runtask.ErrBusy.Error(), func(l *Limits) { l.Total = 800 << 20 }},
		{"crash", "crashed (exit status 2)", func(*Limits) {}},
	} {
		options := testOptions()
		c.limit(&options.Limits)
		t.Run(c.want, func(t *testing.T) {
			p := startPool(t, options)
			dir := t.TempDir()
			p.running.Go(func() { p.expect(newRun("bystander", "wait "+dir+"/0"), "config") })
			p.untilStarted(dir, 1)
			p.expect(newRun("web", c.plan), c.want)
			p.expect(newRun("web", ""), "config")
			_ = os.Remove(dir + "/0")
			p.running.Wait()
		})
	}
}

func TestACheckThatDoesNotFitEvenAloneIsNotTriedAgain(t *testing.T) {
	options := testOptions()
	options.Limits.Total = 800 << 20
	startPool(t, options).expect(newRun("web", "allocate"), "leaves for one check")
}

func TestACheckIsEndedAtTheTimeLimit(t *testing.T) {
	options := testOptions()
	options.Limits.Time = 100 * time.Millisecond
	startPool(t, options).expect(newRun("web", "wait "+t.TempDir()+"/0"), "longer than the time limit of 100ms")
}

func TestOneWorkspaceHoldsNoMoreThanItsShare(t *testing.T) {
	p := startPool(t, testOptions())
	dir := p.hold("busy", "busy", "busy", "busy", "busy")
	p.untilStarted(dir, 2)
	p.expect(newRun("web", ""), "config")
	if started(dir) != 2 {
		t.Errorf("one workspace has %d of 4 workers", started(dir))
	}
}

func TestSlowChecksNeverTakeEveryWorker(t *testing.T) {
	for order, limit := range map[string]func(*Limits){
		"wait": func(l *Limits) { l.Idle = time.Second },
		"spin": func(l *Limits) { l.Light = 100 * time.Millisecond },
	} {
		t.Run(order, func(t *testing.T) {
			options := testOptions()
			limit(&options.Limits)
			p := startPool(t, options)
			dir := t.TempDir()
			for i := range 6 {
				p.running.Go(func() { p.say(newRun(fmt.Sprint(i), fmt.Sprint(order, " ", dir, "/", i))) })
			}
			p.untilStarted(dir, 6)
			p.expect(newRun("web", ""), "config")
		})
	}
}

func TestTimeOffTheProcessorMakesNoCheckHeavy(t *testing.T) {
	options := testOptions()
	options.Limits.Light = 200 * time.Millisecond
	p := startPool(t, options)
	// With every heavy place taken, a check that counted as heavy would never end.
	if !(&fair.Holder{}).Try(p.heavy, p.heavy.Capacity()) {
		t.Fatal("the places are not free")
	}
	dir := t.TempDir()
	p.running.Go(func() { p.expect(newRun("web", "wait "+dir+"/0"), "config") })
	p.untilStarted(dir, 1)
	time.Sleep(3 * options.Limits.Light)
	_ = os.Remove(dir + "/0")
	p.running.Wait()
}

func TestAPreemptedCheckRunsAgainWhenItsTurnComes(t *testing.T) {
	options := testOptions()
	options.Limits.Idle = 20 * time.Millisecond
	p := startPool(t, options)
	// Two checks of one workspace are more slow ones than its share.
	dir := t.TempDir()
	preempted := make(chan struct{})
	for _, name := range []string{"/0", "/1"} {
		run := newRun("web", "wait "+dir+name)
		run.Buffer = releaseNotice{run.Buffer, preempted}
		p.running.Go(func() { p.expect(run, "config") })
	}
	<-preempted
	_ = os.RemoveAll(dir)
	p.running.Wait()
}

type releaseNotice struct {
	runtask.Buffer
	released chan struct{}
}

func (r releaseNotice) Shed() { r.released <- struct{}{} }

func TestAnArchiveIsDownloadedOnlyIfNeededAndHoldsNoWorker(t *testing.T) {
	options := testOptions()
	options.Limits.Workers = 2
	p := startPool(t, options)
	downloads := 0
	run := func(plan string, failure error) runtask.Run {
		run := newRun("web", plan)
		run.Archive = func() (io.Reader, error) { return io.LimitReader(rand.Reader, 3*pieceBytes+1), failure }
		downloaded := false
		run.Buffer = buffer(func(inputs []runtask.Input) {
			if slices.Contains(inputs, runtask.Archive) && !downloaded {
				downloaded = true
				downloads++
				// This would wait for ever if the download held the workspace's one worker.
				p.expect(newRun("web", ""), "config")
			}
		})
		return run
	}
	p.expect(run("", nil), "config")
	p.expect(run("archive", nil), fmt.Sprint(3*pieceBytes+1, " bytes"))
	p.expect(run("archive", runtask.ErrRefused), "refused true")
	p.expect(run("archive", io.ErrClosedPipe), "refused false")
	if downloads != 3 {
		t.Errorf("%d downloads", downloads)
	}
}

func TestAWorkerEndsWithItsParentEvenDuringACheck(t *testing.T) {
	worker, err := start([]string{"worker"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer worker.kill()
	if _, err := worker.exchange(t.Context(), toWorker{Setup: &setup{HeapBytes: 1 << 30}}); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	go worker.check(t.Context(), newRun("web", "wait "+dir+"/0"), func(runtask.Input) bool { return true }, nil) //nolint:errcheck // It ends with the worker.
	(&testPool{t: t}).untilStarted(dir, 1)
	timeout := time.AfterFunc(time.Minute, worker.kill)
	defer timeout.Stop()
	worker.dismiss()
	if !worker.command.ProcessState.Success() {
		t.Error("the worker had to be killed")
	}
}

func TestAWorkerSendsNoMoreOutcomesThanCanBeShown(t *testing.T) {
	verdict, err := startPool(t, testOptions()).Check(t.Context(), newRun("web", "flood"))
	if err != nil || len(verdict.Outcomes) != 250 || verdict.Record.Counts[runtask.Error]["rule"] != 1000 {
		t.Errorf("%d outcomes, %v, %v", len(verdict.Outcomes), verdict.Record.Counts, err)
	}
}

func TestLargeWorkersAreFewer(t *testing.T) {
	for readyMiB, workers := range map[int64]int{50: 4, 150: 3, 300: 2, 400: 0} {
		limits, err := NewLimits(1<<30, 8, time.Minute).forWorkersOf(readyMiB << 20)
		if (err != nil) != (workers == 0) || (err == nil && (limits.Workers != workers || limits.Ordinary <= readyMiB<<20)) {
			t.Errorf("at %d MiB: %+v, %v", readyMiB, limits, err)
		}
	}
}

type largeBuffer struct{ buffer }

func (largeBuffer) Fill(...runtask.Input) (int64, error) { return 20 << 20, nil }

func TestASmallInputOvertakesABacklogOfLargeOnes(t *testing.T) {
	p := startPool(t, testOptions())
	dir := t.TempDir()
	sendLarge := func(from, to int) {
		for i := from; i < to; i++ {
			run := newRun(fmt.Sprint(i), fmt.Sprint("wait ", dir, "/", i))
			run.Buffer = largeBuffer{}
			p.running.Go(func() { p.say(run) })
		}
	}
	sendLarge(0, 4)
	p.untilStarted(dir, 4)
	sendLarge(4, 10)
	small := make(chan string)
	go func() { small <- p.say(newRun("web", "")) }()
	time.Sleep(200 * time.Millisecond)
	sendLarge(10, 16)
	// Two workers become free, and no other does until the test ends.
	_, _ = os.Remove(dir+"/0"), os.Remove(dir+"/1")
	if got := <-small; !strings.Contains(got, "config") {
		t.Error(got)
	}
}
