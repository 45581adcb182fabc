package fair

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
)

// order queues one waiter for each owner behind a holder, and returns the order
// in which they are served.
func order(t *testing.T, s *Semaphore, holder Release, owners ...string) string {
	var served []string
	for _, owner := range owners {
		go func() {
			release, _ := s.Acquire(t.Context(), owner, 1)
			served = append(served, owner)
			release()
		}()
		synctest.Wait()
	}
	holder()
	synctest.Wait()
	return strings.Join(served, " ")
}

func TestTheOldestAndTheNewestTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(1, 1)
		if got := order(t, s, s.TryAcquire("holder", 1), "a", "b", "c", "d", "e"); got != "a e b d c" {
			t.Error(got)
		}
	})
}

func TestTheOwnerThatHoldsLeastGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(2, 2)
		s.TryAcquire("busy", 1)
		if got := order(t, s, s.TryAcquire("holder", 1), "busy", "idle", "busy"); got != "idle busy busy" {
			t.Error(got)
		}
	})
}

func TestNoOwnerExceedsItsShare(t *testing.T) {
	s := New(10, 2)
	first := s.TryAcquire("a", 3)
	if first == nil || s.TryAcquire("a", 1) != nil {
		t.Fatal("only an owner's first request may exceed the share")
	}
	if s.TryAcquire("b", 8) != nil || s.TryAcquire("b", 7) == nil {
		t.Fatal("another owner must get exactly what is left")
	}
	first()
	first()
	if s.TryAcquire("c", 4) != nil {
		t.Error("a second release gave back more")
	}
}

func TestAHeavyWaiterIsNotOvertakenUntilItLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(2, 2)
		s.TryAcquire("holder", 1)
		ctx, cancel := context.WithCancel(t.Context())
		var err error
		go func() { _, err = s.Acquire(ctx, "heavy", 2) }()
		synctest.Wait()
		if s.TryAcquire("light", 1) != nil {
			t.Error("the heavy waiter was overtaken")
		}
		cancel()
		synctest.Wait()
		if err == nil || s.TryAcquire("light", 1) == nil {
			t.Errorf("a cancelled waiter is still in the way: %v", err)
		}
	})
}
