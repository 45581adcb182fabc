package worker

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/plangate/plangate/runtask/fair"
)

// Options configure a pool.
type Options struct {
	// Args make this program call Serve. Env is its whole environment.
	Args, Env []string
	// Config and Settings are passed to the worker's Handler.
	Config   []byte
	Settings func() []byte
	Limits   Limits
	Logger   *slog.Logger
	Registry prometheus.Registerer
}

// Pool keeps worker processes ready, and shares them between workspaces.
type Pool struct {
	options Options
	idle    chan *process
	monitor *monitor
	// Every check waits for a worker. One that turns out to be heavy also needs a place
	// among the heavy ones, which are fewer, so that the others always find a worker.
	workers, heavy *fair.Semaphore

	// open ends when the pool is closed.
	open       context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Start returns once a first worker is ready, whose size decides how many there are.
func Start(ctx context.Context, options Options) (*Pool, error) {
	first, err := startReady(ctx, options, func(*process) {})
	if err != nil {
		return nil, err
	}
	options.Limits, err = options.Limits.forWorkersOf(first.readyBytes)
	if err != nil {
		first.dismiss()
		return nil, err
	}
	workers := int64(options.Limits.Workers)
	p := &Pool{
		options: options,
		idle:    make(chan *process, workers),
		monitor: newMonitor(options.Limits, options.Registry),
		workers: fair.New(workers),
		heavy:   fair.New(workers / 2),
	}
	p.open, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	p.monitor.add(first)
	p.idle <- first
	for range workers - 1 {
		p.background.Go(p.addWorker)
	}
	p.background.Go(func() { p.monitor.run(p.open) })
	options.Logger.Info("workers started", "workers", workers,
		"memory_limit", humanize.IBytes(uint64(options.Limits.Memory)),
		"check_memory_limit", humanize.IBytes(uint64(options.Limits.Check)))
	return p, nil
}

// Close ends the workers. No check may be in progress.
func (p *Pool) Close() {
	p.stop()
	p.background.Wait()
	for len(p.idle) > 0 {
		(<-p.idle).dismiss()
	}
}

// startReady calls started as soon as the process exists, and then sets it up.
func startReady(ctx context.Context, options Options, started func(*process)) (*process, error) {
	worker, err := start(options.Args, options.Env)
	if err != nil {
		return nil, fmt.Errorf("start a worker process: %w", err)
	}
	started(worker)
	// The rest of the limit is for the program's own pages and the collector's lag.
	heapBytes := options.Limits.Check * 3 / 4
	answer, err := worker.exchange(ctx, toWorker{Setup: &setup{Config: options.Config, HeapBytes: heapBytes}})
	if err == nil {
		err = answer.Failure.asError()
	}
	if err != nil {
		worker.kill()
		return nil, fmt.Errorf("set a worker process up: %w", err)
	}
	worker.readyBytes = worker.residentBytes()
	return worker, nil
}

// addWorker tries until it succeeds or the pool is closed.
func (p *Pool) addWorker() {
	for {
		worker, err := startReady(p.open, p.options, p.monitor.add)
		if err == nil {
			p.idle <- worker
			return
		}
		if p.open.Err() != nil {
			return
		}
		p.options.Logger.Error("cannot start a worker", "error", err)
		time.Sleep(time.Second)
	}
}

// take waits only while a worker is being replaced, since the caller has waited its turn.
func (p *Pool) take(ctx context.Context) (*process, error) {
	for {
		select {
		case worker := <-p.idle:
			if worker.alive() {
				return worker, nil
			}
			p.background.Go(p.addWorker)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// putBack replaces a worker that has died or grown. Go returns freed memory to the
// system only slowly, and other checks need it now.
func (p *Pool) putBack(worker *process) {
	grown := worker.residentBytes() > worker.readyBytes+p.options.Limits.Ordinary/2
	if worker.alive() && !grown {
		p.idle <- worker
		return
	}
	worker.kill()
	p.background.Go(p.addWorker)
}
