package worker

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// MinMemory is the least memory in which a server and two workers can run.
const MinMemory = 256 << 20

const (
	// baseBytes is generous for a process at rest, with the pages of its program.
	baseBytes      = 96 << 20
	bytesPerWorker = 256 << 20
	minWorkers     = 2
	maxWorkers     = 16
)

// Limits divide a server's memory and cores.
//
// The parts add up to more than the whole, because the largest check and a full
// download buffer rarely meet. When they do, the check is stopped and runs again.
type Limits struct {
	Memory  int64
	Workers int
	// Total is what all the processes may use together. It leaves a margin for
	// what they can allocate between two measurements.
	Total int64
	// Downloads is the parent's buffer, and ParentHeap its heap with that buffer.
	Downloads, ParentHeap int64
	// Check is the most memory for one worker. Only one at a time may use more than
	// Ordinary.
	Check, Ordinary int64
	// Time is the longest that a check may run.
	Time time.Duration
	// A check is heavy once it has used Light of processor time, or has run for Idle without.
	Light, Idle time.Duration
}

// NewLimits divides a memory limit.
func NewLimits(memory int64, cores int, checkTime time.Duration) Limits {
	downloads := (memory - baseBytes*2) / 2
	return Limits{
		Memory:     memory,
		Workers:    max(min(2*cores, int(memory/bytesPerWorker), maxWorkers), minWorkers),
		Total:      memory * 9 / 10,
		Downloads:  downloads,
		ParentHeap: downloads + baseBytes/2,
		Check:      memory * 5 / 8,
		Ordinary:   max(memory/5, baseBytes),
		Time:       checkTime,
		Light:      time.Second / 2,
		Idle:       5 * time.Second,
	}
}

// forWorkersOf makes room for workers that are large at rest, as they are when
// policies have much data.
func (l Limits) forWorkersOf(readyBytes int64) (Limits, error) {
	extra := readyBytes - baseBytes
	if extra <= 0 {
		return l, nil
	}
	l.Workers = max(min(l.Workers, int(l.Memory/(bytesPerWorker+extra))), minWorkers)
	l.Ordinary += extra
	if minWorkers*readyBytes+2*baseBytes > l.Total {
		return l, fmt.Errorf("a worker takes %s with your policies and data, and two do not fit in %s; raise --memory-limit",
			humanize.IBytes(uint64(readyBytes)), humanize.IBytes(uint64(l.Memory)))
	}
	return l, nil
}

// lightTime allows more for large inputs, which take time in any case.
func (l Limits) lightTime(inputBytes int64) time.Duration {
	const (
		bytesPerLight = 10 << 20
		maxFactor     = 3
	)
	return time.Duration(float64(l.Light) * min(1+float64(inputBytes)/bytesPerLight, maxFactor))
}
