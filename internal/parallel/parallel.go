// Package parallel spreads work that never blocks over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls work for every item, and returns when all the calls have.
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
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
}
