// Package collector tunes the garbage collector of a program that imports it.
// A small heap may grow by a fixed amount between collections, so a short run
// never needs one, and a large heap may grow by half. GOGC overrides this.
//
// It imports little, so that Go initialises it before the libraries whose own
// start-up would otherwise trigger the first collection.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// isBatch is set by ExpectBatch.
var isBatch atomic.Bool

// ExpectBatch gives a small heap more room. A run over many roots makes garbage of each root's
// syntax, and would otherwise spend a quarter of its time on collections.
func ExpectBatch() { isBatch.Store(true) }

func init() {
	if os.Getenv("GOGC") == "" {
		retune(struct{}{})
	}
}

// retune runs again after each collection, as the cleanup of a value that
// nothing keeps.
func retune(struct{}) {
	const smallestHeap, leastPercent = 4 << 20, 50
	headroom := uint64(28 << 20)
	if isBatch.Load() {
		headroom = 64 << 20
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(headroom*100/max(live[0].Value.Uint64(), smallestHeap), leastPercent)))
	runtime.AddCleanup(new([32]byte), retune, struct{}{})
}
