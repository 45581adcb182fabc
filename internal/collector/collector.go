package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// tuneCollector lets a small heap grow by a fixed amount between collections,
// which a short run then never needs, and a large heap by half.
var tuneCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		retune(struct{}{})
	}
})

// retune runs again after each collection, as the cleanup of a value that
// nothing keeps.
func retune(struct{}) {
	const headroom, smallestHeap, leastPercent = 28 << 20, 4 << 20, 50
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(headroom*100/max(live[0].Value.Uint64(), smallestHeap), leastPercent)))
	runtime.AddCleanup(new([32]byte), retune, struct{}{})
}
