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
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
)

// ID names a run. Adding one twice has no effect.
type ID string

// Lane keeps large runs from holding up small ones.
type Lane string

// The lanes. Every run starts in Small.
const (
	Small Lane = "small"
	Large Lane = "large"
)

// ErrFull means that too many runs are waiting.
var ErrFull = errors.New("the queue is full")

// retention is how long a finished run is remembered, to recognise a repeat.
const retention = 24 * time.Hour

// Run is a stored run, at the start of one try.
type Run struct {
	ID       ID
	Request  []byte
	Verdict  []byte
	Accepted time.Time
	Lane     Lane
	// Retries counts the tries that asked for another.
	Retries int
	// Crashes counts the tries that the process did not survive, and
	// CrashesAlone those between MarkAlone and its undoing.
	Crashes, CrashesAlone int
}

// Queue is safe for concurrent use.
type Queue struct {
	db      *database
	client  *river.Client[*sql.Tx]
	limit   int
	changes chan change
	closed  chan struct{}
	// writeFailed is set while the last commit has failed, as on a full disk.
	writeFailed atomic.Bool
}

// Options configure a queue.
type Options struct {
	// Database is a SQLite file's path or a Postgres URL.
	Database string
	// Limit is how many runs may be unfinished.
	Limit  int
	Work   Work
	Logger *slog.Logger
}

// Open connects to the database and brings its schema up to date.
func Open(ctx context.Context, options Options) (*Queue, error) {
	db, err := openDatabase(ctx, options.Database, options.Logger)
	if err != nil {
		return nil, err
	}
	q := &Queue{db: db, limit: options.Limit, changes: make(chan change), closed: make(chan struct{})}
	if q.client, err = newClient(q, options); err != nil {
		return nil, errors.Join(err, db.close())
	}
	go q.commitLoop()
	return q, nil
}

// Start begins to work on runs.
func (q *Queue) Start() error { return q.client.Start(context.Background()) }

// Close lets the tries in progress end. When the context does, it cancels them,
// and they are taken up again at the next start.
func (q *Queue) Close(ctx context.Context) error {
	err := q.client.Stop(ctx)
	if err != nil {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*time.Second)
		defer cancel()
		err = q.client.StopAndCancel(last)
	}
	close(q.closed)
	return errors.Join(err, q.db.close())
}

// Add stores a run durably, and reports whether it is new.
func (q *Queue) Add(ctx context.Context, id ID, request []byte) (added bool, err error) {
	full := false
	err = q.commit(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var known, waiting int
		err := tx.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM plangate_run WHERE id = $1),
			(SELECT count(*) FROM plangate_run WHERE finished_at IS NULL)`, id).Scan(&known, &waiting)
		if full = known == 0 && waiting >= q.limit; err != nil || known > 0 || full {
			return err
		}
		// Another replica may have got the same request just now.
		result, err := tx.ExecContext(ctx, `INSERT INTO plangate_run (id, request, accepted_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			id, request, time.Now().UnixMilli())
		if err != nil {
			return err
		}
		rows, err := result.RowsAffected()
		if added = rows == 1; added {
			return q.enqueue(ctx, tx, id, Small)
		}
		return err
	})
	if err == nil && full {
		err = ErrFull
	}
	return added, err
}

func (q *Queue) enqueue(ctx context.Context, tx *sql.Tx, id ID, lane Lane) error {
	_, err := q.client.InsertTx(ctx, tx, checkArgs{id}, &river.InsertOpts{Queue: string(lane)})
	return err
}

// MoveToLarge queues the run in the large lane. The try in progress should end.
func (q *Queue) MoveToLarge(ctx context.Context, id ID) error {
	return q.commit(ctx, func(ctx context.Context, tx *sql.Tx) error { return q.enqueue(ctx, tx, id, Large) })
}

// MarkAlone records how many crashes the run will have had alone if the process
// ends now.
func (q *Queue) MarkAlone(ctx context.Context, id ID, crashes int) error {
	return q.exec(ctx, `UPDATE plangate_run SET crashes_alone = $1 WHERE id = $2`, crashes, id)
}

// Decide stores a verdict unless the run has one, and returns the one that
// stands. That is nil if the run has finished.
func (q *Queue) Decide(ctx context.Context, id ID, verdict []byte) (standing []byte, err error) {
	err = q.commit(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `UPDATE plangate_run SET verdict = coalesce(verdict, $1) WHERE id = $2 AND finished_at IS NULL RETURNING verdict`,
			verdict, id).Scan(&standing)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	return standing, err
}

// Finish erases the run's request and verdict.
func (q *Queue) Finish(ctx context.Context, id ID) error {
	return q.exec(ctx, `UPDATE plangate_run SET request = NULL, verdict = NULL, finished_at = $1 WHERE id = $2`, time.Now().UnixMilli(), id)
}

// Prune forgets the runs that finished more than a day before now.
func (q *Queue) Prune(ctx context.Context, now time.Time) error {
	return q.exec(ctx, `DELETE FROM plangate_run WHERE finished_at < $1`, now.Add(-retention).UnixMilli())
}

// Backlog returns how many runs are unfinished, and the age of the oldest.
func (q *Queue) Backlog(ctx context.Context) (depth int, age time.Duration, err error) {
	var oldest sql.NullInt64
	err = q.db.QueryRowContext(ctx, `SELECT count(*), min(accepted_at) FROM plangate_run WHERE finished_at IS NULL`).Scan(&depth, &oldest)
	if oldest.Valid {
		age = time.Since(time.UnixMilli(oldest.Int64))
	}
	return depth, age, err
}

// Ready reports whether a run could be stored. After a failed commit it tries a
// write, since no request will reach a replica that is not ready.
func (q *Queue) Ready(ctx context.Context) error {
	if q.writeFailed.Load() {
		return q.exec(ctx, `INSERT INTO plangate_run (id, accepted_at, finished_at) VALUES ('probe', 0, $1)
			ON CONFLICT (id) DO UPDATE SET finished_at = $1`, time.Now().UnixMilli())
	}
	_, _, err := q.Backlog(ctx)
	return err
}
