package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plangate/plangate/runtask"
	"github.com/plangate/plangate/runtask/fair"
)

// errPreempted stops a check that has turned out to be heavy while the places for those are taken.
// Nothing in a run tells that in advance: 72 KB can take minutes to parse.
var errPreempted = errors.New("the check must wait for its turn")

// Check is a runtask.Checker. It downloads what a check needs before it takes a
// worker, and starts the check again if that needs more.
func (p *Pool) Check(ctx context.Context, run runtask.Run) (runtask.Verdict, error) {
	// A worker can also be killed from outside, so one crash proves nothing.
	const maxCrashes = 3
	c := &check{pool: p, run: run, inputs: firstInputs(run.Stage), heavy: fair.Holder{Owner: run.Tenant()}}
	defer c.heavy.Release()
	for crashes := 0; ; {
		verdict, err := c.attempt(ctx)
		if err := c.awaitDownload(); err != nil {
			return verdict, err
		}
		switch {
		case errors.Is(err, errNotDownloaded):
		case errors.Is(err, errPreempted):
			run.Buffer.Shed()
			if err := c.heavy.Wait(ctx, p.heavy, c.places); err != nil {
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
	pool   *Pool
	run    runtask.Run
	inputs []runtask.Input
	// downloading gives the result of the download that an attempt started, if any.
	downloading chan error

	// places is how many of the heavy places the check needs. During an attempt, only
	// the monitor uses these two.
	places int64
	heavy  fair.Holder
}

func (c *check) attempt(ctx context.Context) (verdict runtask.Verdict, err error) {
	inputBytes, err := c.run.Buffer.Fill(c.inputs...)
	if err != nil {
		return verdict, err
	}
	turn := fair.Holder{Owner: c.run.Tenant(), Size: inputBytes}
	if err := turn.Wait(ctx, c.pool.workers, 1); err != nil {
		return verdict, err
	}
	defer turn.Release()
	worker, err := c.pool.take(ctx)
	if err != nil {
		return verdict, err
	}
	defer c.pool.putBack(worker)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	started := time.Now()
	unwatch := c.pool.monitor.watch(worker, &attempt{
		lightTime:  c.pool.options.Limits.lightTime(inputBytes),
		timeBefore: worker.processorTime(),
		goOnHeavy:  c.goOnHeavy,
		stop:       stop,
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

// goOnHeavy reports whether the check has, or can get at once, a place among the heavy
// ones. There is only room for one that needs much memory, so that takes every place.
func (c *check) goOnHeavy(needsMemory bool) bool {
	c.places = max(c.places, 1)
	if needsMemory {
		c.places = c.pool.heavy.Capacity()
	}
	return c.heavy.Weight() == c.places || c.heavy.Try(c.pool.heavy, c.places)
}
