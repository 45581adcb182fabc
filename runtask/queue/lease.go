package queue

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// River can only take a job from a dead replica once the job's whole time limit
// has passed, and a run may wait long for its turn. So a replica renews the
// start time of its running jobs, and a job whose time is old is made available.
const (
	renewInterval = 5 * time.Second
	leaseSeconds  = 30
)

// leases are the IDs of the jobs that this process is working on.
type leases struct {
	lock sync.Mutex
	jobs []string
}

func (l *leases) hold(job int64) (release func()) {
	id := strconv.FormatInt(job, 10)
	l.lock.Lock()
	defer l.lock.Unlock()
	l.jobs = append(l.jobs, id)
	return func() {
		l.lock.Lock()
		defer l.lock.Unlock()
		i := slices.Index(l.jobs, id)
		l.jobs = slices.Delete(l.jobs, i, i+1)
	}
}

func (l *leases) sqlList() string {
	l.lock.Lock()
	defer l.lock.Unlock()
	return strings.Join(l.jobs, ",")
}

// renewLeases logs no error: keepRepaired reports a database that is away, and a
// run that is taken twice still gets one verdict.
func (q *Queue) renewLeases(ctx context.Context) {
	if held := q.leases.sqlList(); held != "" {
		if q.updateRunning(ctx, `attempted_at = `+q.backend.secondsAgo(0), `id IN (`+held+`)`) != nil {
			return
		}
	}
	_ = q.updateRunning(ctx, `state = 'available'`, `attempted_at < `+q.backend.secondsAgo(leaseSeconds))
}

// updateRunning leaves out the jobs that River is changing, with which it could deadlock.
func (q *Queue) updateRunning(ctx context.Context, assignment, condition string) error {
	_, err := q.db.ExecContext(ctx, `UPDATE river_job SET `+assignment+` WHERE id IN
		(SELECT id FROM river_job WHERE state = 'running' AND `+condition+q.backend.skipLocked()+`)`)
	return err
}
