// Package parallel spreads work over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Start begins work on another goroutine, and returns a function that waits for it.
// That function raises the work's panic again, so that the gate can turn it into an error.
func Start(work func()) (wait func()) {
	outcome := make(chan any, 1)
	go func() {
		defer func() { outcome <- recover() }()
		work()
	}()
	return func() {
		if cause := <-outcome; cause != nil {
			panic(cause)
		}
	}
}

// Each calls work, which must never block, for every item. It returns when all the calls have.
//
// It starts a goroutine for each further core and not for each item, since the
// HCL parser recurses, and growing a new stack costs as much as a small file does.
func Each[T any](items []T, work func(T)) {
	var taken atomic.Int64
	drain := func() {
		for i := taken.Add(1); i <= int64(len(items)); i = taken.Add(1) {
			work(items[i-1])
		}
	}
	for range min(runtime.GOMAXPROCS(0), len(items)) - 1 {
		wait := Start(drain)
		defer wait()
	}
	drain()
}

// Pool runs tasks on a fixed number of goroutines. They outlive each task, because
// the HCL parser and OPA recurse deeply, and a new goroutine would grow its stack again.
type Pool struct {
	tasks   chan func()
	workers sync.WaitGroup
}

// NewPool starts the goroutines. The caller must call Wait.
func NewPool(size int) *Pool {
	pool := &Pool{tasks: make(chan func())}
	for range size {
		pool.workers.Go(func() {
			for task := range pool.tasks {
				task()
			}
		})
	}
	return pool
}

// Go hands over a task as soon as a goroutine is free. The task must recover from its own panics.
func (p *Pool) Go(task func()) { p.tasks <- task }

// Wait ends the pool, and returns when all its tasks are done.
func (p *Pool) Wait() {
	close(p.tasks)
	p.workers.Wait()
}
