// Package queue keeps accepted runs until their verdict is delivered, on River
// with SQLite or Postgres.
//
// A River job holds only a run's ID, because River keeps the arguments of
// finished jobs. The request and the verdict are opaque bytes in a table of
// their own, and are erased when the run ends.
package queue

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
)

// ID names a run. Adding one twice has no effect.
type ID string

// ErrFull means that too many runs are waiting.
var ErrFull = errors.New("the queue is full")

// retention is how long a finished run is remembered, to recognise a repeat.
const retention = 24 * time.Hour

// Run is a stored run, at the start of one try.
type Run struct {
	ID      ID
	Request []byte
	// Verdict is nil until Decide has stored one.
	Verdict  []byte
	Accepted time.Time
	// Retries counts the tries that asked for another.
	Retries int
}

// Work makes one try at a run. It returns how long to wait before the next, or
// zero if none is needed.
type Work func(context.Context, Run) time.Duration

// Options configure a queue.
type Options struct {
	// Database is a SQLite file's path or a Postgres URL.
	Database string
	// Limit is how many runs may be unfinished.
	Limit  int
	Work   Work
	Logger *slog.Logger
}

// Queue is safe for concurrent use.
type Queue struct {
	backend backend
	db      *sql.DB
	client  *river.Client[*sql.Tx]
	limit   int
	logger  *slog.Logger
	changes chan change
	leases  leases
	// writeFailed is set while the last commit has failed, as on a full disk.
	writeFailed atomic.Bool

	// open ends when the queue is closed, and the background loops with it.
	open       context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open connects to the database and brings its schema up to date.
func Open(ctx context.Context, options Options) (*Queue, error) {
	b, err := openBackend(ctx, options.Database, options.Logger)
	if err != nil {
		return nil, err
	}
	q := &Queue{backend: b, db: b.pool(), limit: options.Limit, logger: options.Logger, changes: make(chan change)}
	q.client, err = newClient(q, options.Work)
	if err != nil {
		return nil, errors.Join(err, b.close())
	}
	q.open, q.stop = context.WithCancel(context.Background())
	q.background.Go(q.commitLoop)
	q.background.Go(q.keepRepaired)
	q.background.Go(func() { q.every(renewInterval, q.renewLeases) })
	return q, nil
}

// Start begins to work on runs.
func (q *Queue) Start() error { return q.client.Start(context.Background()) }

// Close lets the tries in progress end. When the context does, it cancels them,
// and they are taken up again at the next start.
func (q *Queue) Close(ctx context.Context) error {
	err := q.client.Stop(ctx)
	if err != nil {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		err = q.client.StopAndCancel(last)
	}
	q.stop()
	q.background.Wait()
	return errors.Join(err, q.backend.close())
}

// Add stores a run durably, and reports whether it is new.
func (q *Queue) Add(ctx context.Context, id ID, request []byte) (added bool, err error) {
	full := false
	err = q.commit(ctx, id, func(ctx context.Context, tx *sql.Tx) error {
		var known, waiting int
		err := tx.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM plangate_run WHERE id = $1),
			(SELECT count(*) FROM plangate_run WHERE finished_at IS NULL)`, id).Scan(&known, &waiting)
		if err != nil || known > 0 {
			return err
		}
		full = waiting >= q.limit
		if !full {
			added, err = q.insert(ctx, tx, id, request)
		}
		return err
	})
	if err == nil && full {
		err = ErrFull
	}
	return added, err
}

// insert reports false if another replica has just stored the same run.
func (q *Queue) insert(ctx context.Context, tx *sql.Tx, id ID, request []byte) (bool, error) {
	result, err := tx.ExecContext(ctx, `INSERT INTO plangate_run (id, request, accepted_at) VALUES ($1, $2, $3)
		ON CONFLICT DO NOTHING`, id, request, time.Now().UnixMilli())
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	if err != nil || rows == 0 {
		return false, err
	}
	_, err = q.client.InsertTx(ctx, tx, checkArgs{id}, &river.InsertOpts{Queue: riverQueue})
	return err == nil, err
}

// Decide stores a verdict unless the run has one, and returns the one that
// stands as soon as it may be sent. That is nil if the run has finished.
func (q *Queue) Decide(ctx context.Context, id ID, verdict []byte) (standing []byte, err error) {
	var heartbeatUntil int64
	err = q.commit(ctx, id, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `UPDATE plangate_run SET verdict = coalesce(verdict, $1)
			WHERE id = $2 AND finished_at IS NULL RETURNING verdict, heartbeat_until`,
			verdict, id).Scan(&standing, &heartbeatUntil)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return standing, q.awaitHeartbeat(ctx, id, heartbeatUntil)
}

// Finish erases the run's request and verdict.
func (q *Queue) Finish(ctx context.Context, id ID) error {
	return q.exec(ctx, id, `UPDATE plangate_run SET request = NULL, verdict = NULL, finished_at = $1 WHERE id = $2`,
		time.Now().UnixMilli(), id)
}

// Prune forgets the runs that finished more than a day before now.
func (q *Queue) Prune(ctx context.Context, now time.Time) error {
	return q.exec(ctx, "", `DELETE FROM plangate_run WHERE finished_at < $1`, now.Add(-retention).UnixMilli())
}

// Backlog returns how many runs are unfinished, and the age of the oldest.
func (q *Queue) Backlog(ctx context.Context) (depth int, age time.Duration, err error) {
	var oldest sql.NullInt64
	err = q.db.QueryRowContext(ctx, `SELECT count(*), min(accepted_at) FROM plangate_run WHERE finished_at IS NULL`).
		Scan(&depth, &oldest)
	if oldest.Valid {
		age = time.Since(time.UnixMilli(oldest.Int64))
	}
	return depth, age, err
}
