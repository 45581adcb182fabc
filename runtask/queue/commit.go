package queue

import (
	"context"
	"database/sql"
	"time"
)

// change is one write that waits for its commit.
type change struct {
	apply func(context.Context, *sql.Tx) error
	done  chan error
}

// commit returns once the change is durable. Changes that arrive together share
// a transaction, since waiting for the disk is most of a commit's cost.
func (q *Queue) commit(ctx context.Context, apply func(context.Context, *sql.Tx) error) error {
	c := change{apply, make(chan error, 1)}
	select {
	case q.changes <- c:
		return <-c.done
	case <-q.closed:
		return sql.ErrConnDone
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (q *Queue) commitLoop() {
	const largestBatch = 200
	for {
		var batch []change
		select {
		case c := <-q.changes:
			batch = append(batch, c)
		case <-q.closed:
			return
		}
		for waiting := true; waiting && len(batch) < largestBatch; {
			select {
			case c := <-q.changes:
				batch = append(batch, c)
			default:
				waiting = false
			}
		}
		err := q.commitAll(batch)
		q.writeFailed.Store(err != nil)
		for _, c := range batch {
			c.done <- err
		}
	}
}

func (q *Queue) commitAll(batch []change) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	tx, err := q.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It does nothing after a commit.
	for _, c := range batch {
		if err := c.apply(ctx, tx); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (q *Queue) exec(ctx context.Context, statement string, arguments ...any) error {
	return q.commit(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statement, arguments...)
		return err
	})
}
