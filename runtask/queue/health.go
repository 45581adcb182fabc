package queue

import (
	"context"
	"database/sql"
	"time"
)

// Ready reports whether a run could be stored. After a failed commit it tries a
// write, since no request will reach a replica that is not ready.
func (q *Queue) Ready(ctx context.Context) error {
	if q.writeFailed.Load() {
		return q.exec(ctx, "", `INSERT INTO plangate_run (id, accepted_at, finished_at) VALUES ('probe', 0, $1)
			ON CONFLICT (id) DO UPDATE SET finished_at = $1`, time.Now().UnixMilli())
	}
	return verify(ctx, q.backend)
}

// verify reports an error unless the database is there, with its tables.
func verify(ctx context.Context, b backend) error {
	tx, err := b.pool().BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // Nothing was written.
	_, queryErr := tx.ExecContext(ctx, `SELECT heartbeat_until FROM plangate_run, river_job LIMIT 0`)
	if err := b.verify(tx); err != nil {
		return err
	}
	return queryErr
}

// keepRepaired brings back a SQLite file that was deleted, or the tables of a
// Postgres that came back empty. It acts on the second failure in a row, so that
// whatever is deleting the database has finished.
func (q *Queue) keepRepaired() {
	failedBefore := false
	q.every(time.Second, func(ctx context.Context) {
		cause := verify(ctx, q.backend)
		due := cause != nil && failedBefore
		failedBefore = cause != nil
		if !due {
			return
		}
		if err := q.backend.repair(ctx); err != nil {
			q.logger.Warn("the database is not available", "error", err)
			return
		}
		q.logger.Error("the database was lost, and has been set up again", "error", cause)
	})
}

// every calls the function at an interval until the queue is closed.
func (q *Queue) every(interval time.Duration, do func(context.Context)) {
	const timeout = 30 * time.Second
	ticks := time.Tick(interval)
	for {
		select {
		case <-q.open.Done():
			return
		case <-ticks:
		}
		ctx, cancel := context.WithTimeout(q.open, timeout)
		do(ctx)
		cancel()
	}
}
