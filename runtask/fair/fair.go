// Package fair shares a limited resource, such as workers or memory, between
// workspaces.
package fair

import (
	"context"
	"slices"
	"sync"
)

// Semaphore is a weighted semaphore. No owner holds more than half of it.
//
// The owner that holds least is served first. Among equals, the oldest and the
// smallest run take turns: the oldest so that nobody starves, and the smallest so
// that it need not wait for a whole backlog.
type Semaphore struct {
	capacity int64

	lock sync.Mutex
	used int64
	held map[string]int64
	// waiters are in order of arrival.
	waiters      []*request
	smallestNext bool
}

type request struct {
	owner        string
	size, weight int64
	granted      chan struct{}
}

// New returns a semaphore. An owner that holds nothing may take more than half with
// one request, which must not exceed the capacity.
func New(capacity int64) *Semaphore {
	return &Semaphore{capacity: capacity, held: map[string]int64{}}
}

// Capacity returns the weight that all holders may have together.
func (s *Semaphore) Capacity() int64 { return s.capacity }

// Holder is one run's part of a semaphore. It gives up what it has before it asks for
// more, so runs cannot wait for each other for ever. One goroutine uses it at a time.
type Holder struct {
	Owner string
	// Size says how much work the run is likely to be. Among equals, the newest counts as smallest.
	Size int64

	from   *Semaphore
	weight int64
}

// Weight returns how much is held.
func (h *Holder) Weight() int64 { return h.weight }

// Wait takes the weight when it is the holder's turn.
func (h *Holder) Wait(ctx context.Context, s *Semaphore, weight int64) error {
	h.Release()
	r := &request{owner: h.Owner, size: h.Size, weight: weight, granted: make(chan struct{})}
	s.change(func() { s.waiters = append(s.waiters, r) })
	select {
	case <-r.granted:
		h.from = s
		h.weight = weight
		return nil
	case <-ctx.Done():
	}
	s.change(func() {
		if i := slices.Index(s.waiters, r); i >= 0 {
			s.waiters = slices.Delete(s.waiters, i, i+1)
		} else {
			// It was served in the meantime.
			s.add(r.owner, -weight)
		}
	})
	return context.Cause(ctx)
}

// Try takes the weight only if that needs no waiting. Otherwise it holds nothing.
func (h *Holder) Try(s *Semaphore, weight int64) bool {
	h.Release()
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.next() >= 0 || !s.withinShare(h.Owner, weight) || s.used+weight > s.capacity {
		return false
	}
	s.add(h.Owner, weight)
	h.from = s
	h.weight = weight
	return true
}

// Release gives back what is held, if anything.
func (h *Holder) Release() {
	if s := h.from; s != nil {
		s.change(func() { s.add(h.Owner, -h.weight) })
	}
	h.from = nil
	h.weight = 0
}

// change runs under the lock, and then serves the waiters. It stops at one that does
// not fit, so that light ones cannot keep a heavy one out for ever.
func (s *Semaphore) change(apply func()) {
	s.lock.Lock()
	defer s.lock.Unlock()
	apply()
	for s.used < s.capacity {
		i := s.next()
		if i < 0 || s.used+s.waiters[i].weight > s.capacity {
			return
		}
		r := s.waiters[i]
		s.waiters = slices.Delete(s.waiters, i, i+1)
		s.smallestNext = !s.smallestNext
		s.add(r.owner, r.weight)
		close(r.granted)
	}
}

func (s *Semaphore) add(owner string, weight int64) {
	s.used += weight
	s.held[owner] += weight
	if s.held[owner] == 0 {
		delete(s.held, owner)
	}
}

// next returns the index of the waiter whose turn it is, or -1.
func (s *Semaphore) next() int {
	best := -1
	for i, r := range s.waiters {
		if !s.withinShare(r.owner, r.weight) {
			continue
		}
		if best < 0 || s.overtakes(r, s.waiters[best]) {
			best = i
		}
	}
	return best
}

func (s *Semaphore) overtakes(newer, older *request) bool {
	if s.held[newer.owner] != s.held[older.owner] {
		return s.held[newer.owner] < s.held[older.owner]
	}
	return s.smallestNext && newer.size <= older.size
}

func (s *Semaphore) withinShare(owner string, weight int64) bool {
	return s.held[owner] == 0 || s.held[owner]+weight <= s.capacity/2
}
