package fair

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
)

// take returns nil if the weight cannot be had at once.
func take(s *Semaphore, owner string, weight int64) *Holder {
	h := &Holder{Owner: owner}
	if !h.Try(s, weight) {
		return nil
	}
	return h
}

// order queues one waiter for each owner behind a holder, and returns the order
// in which they are served. An owner's size is the length of its name.
func order(t *testing.T, s *Semaphore, holder *Holder, owners ...string) string {
	var served []string
	for _, owner := range owners {
		go func() {
			h := Holder{Owner: owner, Size: int64(len(owner))}
			_ = h.Wait(t.Context(), s, 1)
			served = append(served, owner)
			h.Release()
		}()
		synctest.Wait()
	}
	holder.Release()
	synctest.Wait()
	return strings.Join(served, " ")
}

func TestTheOldestAndTheSmallestTakeTurns(t *testing.T) {
	for owners, want := range map[string]string{"a b c d e": "a e b d c", "aa bb c dd ee": "aa c bb ee dd"} {
		synctest.Test(t, func(t *testing.T) {
			s := New(1)
			if got := order(t, s, take(s, "holder", 1), strings.Fields(owners)...); got != want {
				t.Error(got)
			}
		})
	}
}

func TestTheOwnerThatHoldsLeastGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(4)
		take(s, "busy", 1)
		take(s, "other", 2)
		if got := order(t, s, take(s, "holder", 1), "busy", "idle", "busy"); got != "idle busy busy" {
			t.Error(got)
		}
	})
}

func TestNoOwnerExceedsItsShare(t *testing.T) {
	s := New(10)
	first := take(s, "a", 6)
	if first == nil || take(s, "a", 1) != nil {
		t.Fatal("only an owner's first request may exceed the share")
	}
	if take(s, "b", 5) != nil || take(s, "b", 4) == nil {
		t.Fatal("another owner must get exactly what is left")
	}
	first.Release()
	first.Release()
	if take(s, "c", 7) != nil {
		t.Error("a second release gave back more")
	}
}

func TestAHolderThatCannotGrowHoldsNothing(t *testing.T) {
	s := New(4)
	take(s, "other", 1)
	h := take(s, "a", 2)
	if !h.Try(s, 3) || h.Try(s, 4) || h.Weight() != 0 || take(s, "b", 3) == nil {
		t.Errorf("it holds %d", h.Weight())
	}
}

func TestAHeavyWaiterIsNotOvertakenUntilItLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(2)
		take(s, "holder", 1)
		ctx, cancel := context.WithCancel(t.Context())
		var err error
		go func() { err = (&Holder{Owner: "heavy"}).Wait(ctx, s, 2) }()
		synctest.Wait()
		if take(s, "light", 1) != nil {
			t.Error("the heavy waiter was overtaken")
		}
		cancel()
		synctest.Wait()
		if err == nil || take(s, "light", 1) == nil {
			t.Errorf("a cancelled waiter is still in the way: %v", err)
		}
	})
}
