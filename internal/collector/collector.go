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
)

func init() {
	if os.Getenv("GOGC") == "" {
		retune(struct{}{})
	}
}

// retune runs again after each collection, as the cleanup of a value that
// nothing keeps.
func retune(struct{}) {
	const headroom, smallestHeap, leastPercent = 28 << 20, 4 << 20, 50
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(headroom*100/max(live[0].Value.Uint64(), smallestHeap), leastPercent)))
	runtime.AddCleanup(new([32]byte), retune, struct{}{})
}
