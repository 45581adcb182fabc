package worker

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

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
	// A check needs a permit for a worker. One that turns out to be slow needs
	// another, and one that needs much memory needs all three.
	workers, slow, large *fair.Semaphore

	// open ends when the pool is closed.
	open       context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Start returns once a first worker is ready.
func Start(options Options) (*Pool, error) {
	workers := int64(options.Limits.Workers)
	p := &Pool{
		options: options,
		idle:    make(chan *process, workers),
		monitor: newMonitor(options.Limits, options.Registry),
		workers: fair.New(workers, workers/2),
		slow:    fair.New(workers/2, workers/4),
		large:   fair.New(1, 1),
	}
	p.open, p.stop = context.WithCancel(context.Background())
	if err := p.addWorker(); err != nil {
		p.Close()
		return nil, err
	}
	for range workers - 1 {
		p.background.Go(p.keepAddingWorker)
	}
	p.background.Go(func() { p.monitor.run(p.open) })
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

func (p *Pool) addWorker() error {
	worker, err := start(p.options.Args, p.options.Env)
	if err != nil {
		return fmt.Errorf("start a worker process: %w", err)
	}
	p.monitor.add(worker)
	// The rest of the limit is for the program's own pages and the collector's lag.
	heapBytes := p.options.Limits.Check * 3 / 4
	answer, err := worker.exchange(p.open, toWorker{Setup: &setup{Config: p.options.Config, HeapBytes: heapBytes}})
	if err == nil {
		err = answer.Failure.asError()
	}
	if err != nil {
		worker.kill()
		return fmt.Errorf("set a worker process up: %w", err)
	}
	worker.readyBytes = worker.residentBytes()
	p.idle <- worker
	return nil
}

func (p *Pool) keepAddingWorker() {
	for {
		err := p.addWorker()
		if err == nil || p.open.Err() != nil {
			return
		}
		p.options.Logger.Error("cannot start a worker", "error", err)
		time.Sleep(time.Second)
	}
}

// take waits only while a worker is being replaced, since the caller has a permit.
func (p *Pool) take(ctx context.Context) (*process, error) {
	for {
		select {
		case worker := <-p.idle:
			if worker.alive() {
				return worker, nil
			}
			p.background.Go(p.keepAddingWorker)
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
	p.background.Go(p.keepAddingWorker)
}
