package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plangate/plangate/runtask"
	"github.com/plangate/plangate/runtask/fair"
)

// class is what a check has turned out to need. Nothing in a run tells that in
// advance: 72 KB can take minutes to parse.
type class int

const (
	quick class = iota
	slow
	// large checks count as slow too.
	large
)

// bulkBytes is the size of input from which a check takes a while in any case.
const bulkBytes = 4 << 20

// errPreempted stops a check that has outgrown its class while the next is full.
var errPreempted = errors.New("the check must wait for its turn")

// Check is a runtask.Checker. It downloads what a check needs before it takes a
// worker, and starts the check again if that needs more.
func (p *Pool) Check(ctx context.Context, run runtask.Run) (runtask.Verdict, error) {
	// A worker can also be killed from outside, so one crash proves nothing.
	const maxCrashes = 3
	c := &check{pool: p, run: run, inputs: firstInputs(run.Stage), releaseBulk: func() {}}
	defer c.releasePermits()
	for crashes := 0; ; {
		verdict, err := c.attempt(ctx)
		if err := c.awaitDownload(); err != nil {
			return verdict, err
		}
		switch {
		case errors.Is(err, errNotDownloaded):
		case errors.Is(err, errPreempted):
			if err := c.awaitPermits(ctx); err != nil {
				return verdict, err
			}
		case errors.Is(err, errCrashed) && crashes+1 < maxCrashes:
			crashes++
			p.options.Logger.Warn("starting a check again", "run", run.RunID, "error", err)
		default:
			return verdict, err
		}
	}
}

// firstInputs leaves out the archive after the plan, since few plans need it.
func firstInputs(stage runtask.Stage) []runtask.Input {
	switch stage {
	case runtask.PrePlan:
		return []runtask.Input{runtask.Archive}
	case runtask.PostPlan, runtask.PreApply:
		return []runtask.Input{runtask.Plan}
	default:
		return nil
	}
}

// check is one run's way through the pool.
type check struct {
	pool       *Pool
	run        runtask.Run
	inputs     []runtask.Input
	inputBytes int64
	// downloading gives the result of the download that an attempt started, if any.
	downloading chan error

	// permits has one for each class above quick that the check is in. During an
	// attempt, only the monitor uses these three.
	permits     []fair.Release
	needs       class
	releaseBulk fair.Release
}

func (c *check) attempt(ctx context.Context) (verdict runtask.Verdict, err error) {
	c.inputBytes, err = c.run.Buffer.Fill(c.inputs...)
	if err != nil {
		return verdict, err
	}
	// A slow check has waited for its own permit, and would hold this one for long.
	if c.inputBytes > bulkBytes && c.needs == quick {
		c.releaseBulk, err = c.pool.bulk.Acquire(ctx, c.run.Tenant(), 1)
		if err != nil {
			return verdict, err
		}
		defer c.releaseBulk()
	}
	release, err := c.pool.workers.Acquire(ctx, c.run.Tenant(), 1)
	if err != nil {
		return verdict, err
	}
	defer release()
	worker, err := c.pool.take(ctx)
	if err != nil {
		return verdict, err
	}
	defer c.pool.putBack(worker)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	started := time.Now()
	unwatch := c.pool.monitor.watch(worker, &attempt{
		started:   started,
		quickTime: c.pool.options.Limits.quickTime(c.inputBytes),
		promote:   c.promote,
		stop:      stop,
	})
	defer unwatch()
	available := func(input runtask.Input) bool {
		return slices.Contains(c.inputs, input) || c.download(input, time.Since(started))
	}
	return worker.check(ctx, c.run, available, c.pool.options.Settings())
}

// download starts to fetch an input that a check has turned out to need, and reports
// whether it came soon. Giving the worker up means doing its work again, so it waits
// about as long as that work took.
func (c *check) download(input runtask.Input, worked time.Duration) bool {
	const shortestWait, longestWait = 50 * time.Millisecond, 250 * time.Millisecond
	c.inputs = append(c.inputs, input)
	done := make(chan error, 1)
	c.downloading = done
	go func() {
		_, err := c.run.Buffer.Fill(c.inputs...)
		done <- err
	}()
	select {
	case err := <-done:
		done <- err
		return err == nil
	case <-time.After(min(max(worked, shortestWait), longestWait)):
		return false
	}
}

func (c *check) awaitDownload() error {
	if c.downloading == nil {
		return nil
	}
	err := <-c.downloading
	c.downloading = nil
	return err
}

// nextSemaphore returns nil if the check has all the permits that it needs.
func (c *check) nextSemaphore() *fair.Semaphore {
	switch held := class(len(c.permits)); {
	case held >= c.needs:
		return nil
	case held == quick:
		return c.pool.slow
	default:
		return c.pool.large
	}
}

// promote reports whether the check may go on in a higher class without waiting.
func (c *check) promote(to class) bool {
	c.needs = max(c.needs, to)
	for next := c.nextSemaphore(); next != nil; next = c.nextSemaphore() {
		release := next.TryAcquire(c.run.Tenant(), 1)
		if release == nil {
			return false
		}
		c.permits = append(c.permits, release)
		c.releaseBulk()
	}
	return true
}

// awaitPermits keeps the downloads only for a time that grows with their size,
// since the wait can last minutes and other runs need the memory.
func (c *check) awaitPermits(ctx context.Context) error {
	const bytesPerSecond = 1 << 20
	keepFor := min(time.Duration(c.inputBytes)*time.Second/bytesPerSecond, 30*time.Second)
	released := make(chan struct{})
	timer := time.AfterFunc(keepFor, func() {
		c.run.Buffer.Release()
		close(released)
	})
	defer func() {
		if !timer.Stop() {
			<-released
		}
	}()
	for next := c.nextSemaphore(); next != nil; next = c.nextSemaphore() {
		release, err := next.Acquire(ctx, c.run.Tenant(), 1)
		if err != nil {
			return err
		}
		c.permits = append(c.permits, release)
	}
	return nil
}

func (c *check) releasePermits() {
	for _, release := range c.permits {
		release()
	}
}
