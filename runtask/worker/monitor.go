package worker

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	system "github.com/shirou/gopsutil/v4/process"

	"github.com/plangate/plangate/runtask"
)

// measureInterval is short enough that the workers cannot fill the margin above
// Limits.Total between two measurements.
const measureInterval = 10 * time.Millisecond

// reason is why an attempt was stopped.
type reason string

const (
	overTime   reason = "time_limit"
	overMemory reason = "memory_limit"
	overTotal  reason = "total_memory"
	preempted  reason = "preempted"
)

// attempt is a check on a worker.
type attempt struct {
	// lightTime is the processor time after which the check is heavy, and timeBefore
	// what its worker had used when it began.
	lightTime, timeBefore time.Duration
	goOnHeavy             func(needsMemory bool) bool
	stop                  context.CancelCauseFunc

	// age leaves out the time for which the whole server was paused.
	age     time.Duration
	stopped bool
}

var cacheBootTime = sync.OnceFunc(func() { system.EnableBootTimeCache(true) })

// monitor holds the workers to their limits.
type monitor struct {
	limits Limits
	stops  *prometheus.CounterVec

	lock sync.Mutex
	// workers has a nil attempt for one that is idle or starting.
	workers map[*process]*attempt
	busy    int
}

func newMonitor(limits Limits, registry prometheus.Registerer) *monitor {
	// The library would otherwise read the machine's boot time with each processor time.
	cacheBootTime()
	m := &monitor{limits: limits, workers: map[*process]*attempt{}}
	factory := promauto.With(registry)
	m.stops = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "plangate_checks_stopped_total",
		Help: "Checks whose worker was ended, by the reason.",
	}, []string{"reason"})
	for _, r := range []reason{overTime, overMemory, overTotal, preempted} {
		m.stops.WithLabelValues(string(r))
	}
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "plangate_memory_bytes",
		Help: "Resident memory of the server and its workers together.",
	}, func() float64 {
		m.lock.Lock()
		defer m.lock.Unlock()
		total, _ := m.measure()
		return float64(total)
	})
	return m
}

func (m *monitor) add(worker *process) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.workers[worker] = nil
}

func (m *monitor) watch(worker *process, a *attempt) (unwatch func()) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.workers[worker] = a
	m.busy++
	return func() {
		m.lock.Lock()
		defer m.lock.Unlock()
		m.workers[worker] = nil
		m.busy--
	}
}

func (m *monitor) run(ctx context.Context) {
	ticks := time.Tick(measureInterval)
	last := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// A longer gap is a pause of the whole server, as CPU throttling gives, and no check's fault.
		passed := min(time.Since(last), 10*measureInterval)
		last = time.Now()
		if m.enforce(passed) {
			// The parent's own garbage may have been the cause.
			go debug.FreeOSMemory()
		}
	}
}

// enforce reports whether it stopped a check for the sake of the total.
func (m *monitor) enforce(passed time.Duration) bool {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.busy == 0 {
		return false
	}
	total, sizes := m.measure()
	var largest *attempt
	for worker, a := range m.workers {
		if a == nil {
			continue
		}
		size := sizes[a]
		a.age += passed
		if !a.stopped {
			m.enforceOwnLimits(a, size, worker.processorTime()-a.timeBefore)
		}
		switch {
		case a.stopped:
			// Its memory is about to be free.
			total -= size
		case largest == nil || size > sizes[largest]:
			largest = a
		}
	}
	if total <= m.limits.Total || largest == nil {
		return false
	}
	// With no other check and no downloads to wait for, another try would end the same way.
	if m.busy == 1 && residentBytes(os.Getpid()) < baseBytes {
		m.stop(largest, overMemory, fmt.Errorf("it needs more memory than the limit of %s leaves for one check; "+
			"raise --memory-limit", humanize.IBytes(uint64(m.limits.Memory))))
		return false
	}
	m.stop(largest, overTotal, fmt.Errorf("%w; raise --memory-limit", runtask.ErrBusy))
	return true
}

func (m *monitor) enforceOwnLimits(a *attempt, size int64, processorTime time.Duration) {
	needsMemory := size > m.limits.Ordinary
	// A check that waits, as for a policy's http.send, uses no processor and still holds its worker.
	isHeavy := needsMemory || processorTime > a.lightTime || a.age > m.limits.Idle
	switch {
	case size > m.limits.Check:
		m.stop(a, overMemory, fmt.Errorf("it needs more memory than the limit of %s for one check, "+
			"which --memory-limit sets", humanize.IBytes(uint64(m.limits.Check))))
	case a.age > m.limits.Time:
		m.stop(a, overTime, fmt.Errorf("it took longer than the time limit of %s", m.limits.Time))
	case isHeavy && !a.goOnHeavy(needsMemory):
		m.stop(a, preempted, errPreempted)
	}
}

func (m *monitor) stop(a *attempt, why reason, cause error) {
	a.stopped = true
	a.stop(cause)
	m.stops.WithLabelValues(string(why)).Inc()
}

// measure counts the program's own pages once for each process, which overstates
// the total a little.
func (m *monitor) measure() (total int64, sizes map[*attempt]int64) {
	total = residentBytes(os.Getpid())
	sizes = map[*attempt]int64{}
	for worker, a := range m.workers {
		if !worker.alive() {
			delete(m.workers, worker)
			continue
		}
		size := worker.residentBytes()
		total += size
		if a != nil {
			sizes[a] = size
		}
	}
	return total, sizes
}

func (p *process) residentBytes() int64 { return residentBytes(p.command.Process.Pid) }

// processorTime returns what the worker has used on all cores, or zero if it has ended.
func (p *process) processorTime() time.Duration {
	times, err := (&system.Process{Pid: int32(p.command.Process.Pid)}).Times()
	if err != nil {
		return 0
	}
	return time.Duration((times.User + times.System) * float64(time.Second))
}

// residentBytes returns zero for a process that has ended.
func residentBytes(pid int) int64 {
	memory, err := (&system.Process{Pid: int32(pid)}).MemoryInfo()
	if err != nil {
		return 0
	}
	return int64(memory.RSS)
}
