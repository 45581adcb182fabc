package queue

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// Version 0.1 had two River queues, and its databases can hold jobs in both.
const (
	riverQueue    = "small"
	oldRiverQueue = "large"
)

// maxRunning is how many runs one process takes from the database at once. Most
// of them only wait, where the server can choose fairly among their workspaces.
const maxRunning = 2000

func newClient(q *Queue, work Work) (*river.Client[*sql.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, &checkWorker{queue: q, work: work})
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[pruneArgs]) error {
		return q.Prune(ctx, time.Now())
	}))
	prune := river.NewPeriodicJob(river.PeriodicInterval(time.Hour), func() (river.JobArgs, *river.InsertOpts) {
		return pruneArgs{}, &river.InsertOpts{Queue: riverQueue, MaxAttempts: 1}
	}, &river.PeriodicJobOpts{RunOnStart: true})

	return river.NewClient(q.backend.driver(), &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			riverQueue:    {MaxWorkers: maxRunning, FetchPollInterval: 40 * time.Millisecond},
			oldRiverQueue: {MaxWorkers: maxRunning, FetchPollInterval: 2 * time.Second},
		},
		PeriodicJobs: []*river.PeriodicJob{prune},
		// Polling needs no LISTEN, so any Postgres pooler will do.
		PollOnly:      true,
		FetchCooldown: 2 * time.Millisecond,
		// The server limits a run's time, and leases replace River's rescuer.
		JobTimeout: -1,
		// Only crashes use up attempts. River discards a job after its last one
		// without running it, so that must never come.
		MaxAttempts:                 10_000,
		RetryPolicy:                 retrySoon{},
		CompletedJobRetentionPeriod: time.Hour,
		ReindexerSchedule:           river.NeverSchedule(),
		Logger:                      q.logger,
	})
}

type retrySoon struct{}

func (retrySoon) NextRetry(*rivertype.JobRow) time.Time { return time.Now().Add(time.Second) }

type pruneArgs struct{}

func (pruneArgs) Kind() string { return "prune" }

type checkArgs struct {
	ID ID `json:"id"`
}

func (checkArgs) Kind() string { return "check" }

type checkWorker struct {
	river.WorkerDefaults[checkArgs]
	queue *Queue
	work  Work
}

// Work asks River to run the job again later with JobSnooze, which River does not
// count as a failed attempt.
func (w *checkWorker) Work(ctx context.Context, job *river.Job[checkArgs]) error {
	release := w.queue.leases.hold(job.ID)
	defer release()

	run, err := w.queue.load(ctx, job)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		w.queue.logger.Error("cannot load a run", "error", err)
		return river.JobSnooze(time.Second)
	}
	if wait := w.work(ctx, run); wait > 0 {
		return river.JobSnooze(wait)
	}
	return nil
}

// load returns sql.ErrNoRows for a run that has finished.
func (q *Queue) load(ctx context.Context, job *river.Job[checkArgs]) (Run, error) {
	var metadata struct {
		Snoozes int `json:"snoozes"`
	}
	_ = json.Unmarshal(job.Metadata, &metadata)
	run := Run{ID: job.Args.ID, Retries: metadata.Snoozes}

	var accepted, heartbeatUntil int64
	err := q.db.QueryRowContext(ctx, `SELECT request, verdict, accepted_at, heartbeat_until FROM plangate_run
		WHERE id = $1 AND finished_at IS NULL`, run.ID).Scan(&run.Request, &run.Verdict, &accepted, &heartbeatUntil)
	run.Accepted = time.UnixMilli(accepted)
	if err != nil || run.Verdict == nil {
		return run, err
	}
	return run, q.awaitHeartbeat(ctx, run.ID, heartbeatUntil)
}
