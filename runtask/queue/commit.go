package queue

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"
)

// change is one write that waits for its commit.
type change struct {
	// run is empty if the change is about no one run.
	run   ID
	apply func(context.Context, *sql.Tx) error
	done  chan error
}

// commit returns once the change is durable. Changes that arrive together share
// a transaction, since waiting for the disk is most of a commit's cost.
func (q *Queue) commit(ctx context.Context, run ID, apply func(context.Context, *sql.Tx) error) error {
	c := change{run: run, apply: apply, done: make(chan error, 1)}
	select {
	case q.changes <- c:
		return <-c.done
	case <-q.open.Done():
		return sql.ErrConnDone
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (q *Queue) exec(ctx context.Context, run ID, statement string, arguments ...any) error {
	return q.commit(ctx, run, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statement, arguments...)
		return err
	})
}

func (q *Queue) commitLoop() {
	for {
		select {
		case first := <-q.changes:
			batch := q.batch(first)
			err := q.commitAll(batch)
			q.writeFailed.Store(err != nil)
			for _, c := range batch {
				c.done <- err
			}
		case <-q.open.Done():
			return
		}
	}
}

// batch adds the changes that are already waiting.
func (q *Queue) batch(first change) []change {
	const maxBatch = 200
	batch := []change{first}
	for len(batch) < maxBatch {
		select {
		case c := <-q.changes:
			batch = append(batch, c)
		default:
			return batch
		}
	}
	return batch
}

func (q *Queue) commitAll(batch []change) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	tx, err := q.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It does nothing after a commit.
	if err := q.backend.verify(tx); err != nil {
		return err
	}
	// Replicas lock rows in the same order, and so cannot deadlock.
	slices.SortStableFunc(batch, func(a, b change) int { return cmp.Compare(a.run, b.run) })
	for _, c := range batch {
		if err := c.apply(ctx, tx); err != nil {
			return err
		}
	}
	return tx.Commit()
}
