// Package fair shares a limited resource, such as workers or memory, between
// workspaces.
package fair

import (
	"context"
	"slices"
	"sync"
)

// Semaphore is a weighted semaphore on which no owner holds more than its share.
//
// The owner that holds least is served first. Among equals, the oldest and the
// newest waiter take turns: the oldest so that nobody starves, and the newest so
// that one small run need not wait for a whole backlog.
type Semaphore struct {
	capacity, share int64

	lock sync.Mutex
	used int64
	held map[string]int64
	// waiters are in order of arrival.
	waiters    []*waiter
	newestNext bool
}

type waiter struct {
	owner   string
	weight  int64
	granted chan struct{}
}

// Release gives back what was acquired. A second call does nothing.
type Release func()

// New returns a semaphore. An owner that holds nothing may exceed the share with
// one request, which must not exceed the capacity.
func New(capacity, share int64) *Semaphore {
	return &Semaphore{capacity: capacity, share: share, held: map[string]int64{}}
}

// Acquire waits for the owner's turn.
func (s *Semaphore) Acquire(ctx context.Context, owner string, weight int64) (Release, error) {
	w := s.join(owner, weight)
	select {
	case <-w.granted:
		return s.releaser(w), nil
	case <-ctx.Done():
	}
	if !s.leave(w) {
		s.releaser(w)()
	}
	return nil, context.Cause(ctx)
}

// TryAcquire returns nil if Acquire would have to wait.
func (s *Semaphore) TryAcquire(owner string, weight int64) Release {
	s.lock.Lock()
	defer s.lock.Unlock()
	w := &waiter{owner: owner, weight: weight}
	if s.next() >= 0 || !s.withinShare(w) || s.used+weight > s.capacity {
		return nil
	}
	s.add(owner, weight)
	return s.releaser(w)
}

func (s *Semaphore) join(owner string, weight int64) *waiter {
	s.lock.Lock()
	defer s.lock.Unlock()
	w := &waiter{owner: owner, weight: weight, granted: make(chan struct{})}
	s.waiters = append(s.waiters, w)
	s.grant()
	return w
}

// leave reports false if the waiter was served in the meantime.
func (s *Semaphore) leave(w *waiter) bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	i := slices.Index(s.waiters, w)
	if i < 0 {
		return false
	}
	s.waiters = slices.Delete(s.waiters, i, i+1)
	s.grant()
	return true
}

func (s *Semaphore) releaser(w *waiter) Release {
	return sync.OnceFunc(func() {
		s.lock.Lock()
		defer s.lock.Unlock()
		s.add(w.owner, -w.weight)
		s.grant()
	})
}

func (s *Semaphore) add(owner string, weight int64) {
	s.used += weight
	s.held[owner] += weight
	if s.held[owner] == 0 {
		delete(s.held, owner)
	}
}

// grant stops at a waiter that does not fit, so that light ones cannot keep a
// heavy one out for ever.
func (s *Semaphore) grant() {
	for s.used < s.capacity {
		i := s.next()
		if i < 0 || s.used+s.waiters[i].weight > s.capacity {
			return
		}
		w := s.waiters[i]
		s.waiters = slices.Delete(s.waiters, i, i+1)
		s.newestNext = !s.newestNext
		s.add(w.owner, w.weight)
		close(w.granted)
	}
}

// next returns the index of the waiter whose turn it is, or -1.
func (s *Semaphore) next() int {
	best := -1
	var least int64
	for i, w := range s.waiters {
		held := s.held[w.owner]
		goesFirst := best < 0 || held < least || (held == least && s.newestNext)
		if goesFirst && s.withinShare(w) {
			best = i
			least = held
		}
	}
	return best
}

func (s *Semaphore) withinShare(w *waiter) bool {
	held := s.held[w.owner]
	return held == 0 || held+w.weight <= s.share
}
