package queue

import (
	"context"
	"time"
)

// Heartbeat is a run that should be reported as still running.
type Heartbeat struct {
	ID      ID
	Request []byte
}

// Schedule says when a run without a verdict gets a heartbeat.
type Schedule struct {
	// First counts from the run's acceptance, and Every from its last heartbeat.
	First, Every time.Duration
	// Longest is how long sending one can take.
	Longest time.Duration
}

// ClaimHeartbeats returns runs whose heartbeat is due, wherever they are: queued,
// being checked, or on a dead replica. Each goes to one caller, which must call
// EndHeartbeat.
//
// A heartbeat must not arrive after the verdict. So a run that has a verdict is
// never claimed, and a verdict waits for a claim to end.
func (q *Queue) ClaimHeartbeats(ctx context.Context, schedule Schedule) ([]Heartbeat, error) {
	const due = `finished_at IS NULL AND verdict IS NULL AND accepted_at <= $1 AND heartbeat_at <= $2
		AND heartbeat_until <= $3`
	now := time.Now()
	rows, err := q.db.QueryContext(ctx, `UPDATE plangate_run SET heartbeat_at = $3, heartbeat_until = $4
		WHERE id IN (SELECT id FROM plangate_run WHERE `+due+` ORDER BY heartbeat_at LIMIT 50`+q.backend.skipLocked()+`)
		RETURNING id, request`,
		now.Add(-schedule.First).UnixMilli(), now.Add(-schedule.Every).UnixMilli(),
		now.UnixMilli(), now.Add(schedule.Longest).UnixMilli())
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var claimed []Heartbeat
	for rows.Next() {
		var h Heartbeat
		if err := rows.Scan(&h.ID, &h.Request); err != nil {
			return nil, err
		}
		claimed = append(claimed, h)
	}
	return claimed, rows.Err()
}

// EndHeartbeat lets the run's verdict be sent.
func (q *Queue) EndHeartbeat(ctx context.Context, id ID) error {
	return q.exec(ctx, id, `UPDATE plangate_run SET heartbeat_until = 0 WHERE id = $1`, id)
}

// awaitHeartbeat returns when the claim that lasts until the given time has ended.
func (q *Queue) awaitHeartbeat(ctx context.Context, id ID, until int64) error {
	for time.Now().UnixMilli() < until {
		time.Sleep(50 * time.Millisecond)
		err := q.db.QueryRowContext(ctx, `SELECT heartbeat_until FROM plangate_run WHERE id = $1`, id).Scan(&until)
		if err != nil {
			return err
		}
	}
	return nil
}
