// Package parallel spreads work over the cores. A panic in the work is raised
// again in the goroutine that waits for it, where the gate turns it into an error.
package parallel

import (
	"runtime"
	"sync/atomic"
)

// Start begins work on another goroutine, and returns a function that waits for it.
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
