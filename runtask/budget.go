package runtask

import (
	"context"

	"github.com/plangate/plangate/runtask/fair"
)

// smallBytes is what every run reserves at first. Most need no more, since plans
// are held compressed.
const smallBytes = 1 << 20

// budget is the memory for downloads. Small runs have a part of their own, so
// that they never wait for large ones.
type budget struct {
	small, large *fair.Semaphore
	// step is reserved for a large download of unknown size, and largest is the
	// most that one run can reserve.
	step, largest int64
}

func newBudget(bytes int64) budget {
	small := max(bytes/6, 4*smallBytes)
	large := max(bytes-small, 4*smallBytes)
	return budget{
		small:   fair.New(small, small/4),
		large:   fair.New(large, large/2),
		step:    large / 14,
		largest: large / 2,
	}
}

// reservation is one run's part of the budget. A run never waits for memory
// while it holds some, so runs cannot wait for each other for ever.
type reservation struct {
	budget   budget
	tenant   string
	bytes    int64
	releases []fair.Release
}

// await gives up what is held, and waits until that many bytes are free.
func (r *reservation) await(ctx context.Context, bytes int64) error {
	r.free()
	part := r.budget.small
	if bytes > smallBytes {
		part = r.budget.large
	}
	release, err := part.Acquire(ctx, r.tenant, bytes)
	if err != nil {
		return err
	}
	r.bytes = bytes
	r.releases = append(r.releases, release)
	return nil
}

// grow reports whether that many bytes in all could be had without waiting.
func (r *reservation) grow(bytes int64) bool {
	wasSmall := r.bytes <= smallBytes
	more := bytes
	if !wasSmall {
		more -= r.bytes
	}
	release := r.budget.large.TryAcquire(r.tenant, more)
	if release == nil {
		return false
	}
	if wasSmall {
		r.free()
	}
	r.bytes = bytes
	r.releases = append(r.releases, release)
	return true
}

func (r *reservation) free() {
	for _, release := range r.releases {
		release()
	}
	r.bytes = 0
	r.releases = nil
}
