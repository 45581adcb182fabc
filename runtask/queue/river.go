package queue

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// Work makes one try at a run. It returns how long to wait before the next, or
// zero if none is needed.
type Work func(context.Context, Run) time.Duration

// TryLimit is how long a try may take. River takes up a dead replica's jobs
// this long after they started, plus up to 35 s for its rescuer and scheduler,
// so it trades slow downloads against recovery within three minutes.
const TryLimit = 2 * time.Minute

// How many runs of each lane one process works on at once.
const (
	SmallWorkers = 32
	LargeWorkers = 2
)

func newClient(q *Queue, options Options) (*river.Client[*sql.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, &checkWorker{queue: q, work: options.Work, logger: options.Logger})
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[pruneArgs]) error { return q.Prune(ctx, time.Now()) }))
	return river.NewClient(q.db.driver, &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			string(Small): {MaxWorkers: SmallWorkers, FetchPollInterval: 40 * time.Millisecond},
			string(Large): {MaxWorkers: LargeWorkers, FetchPollInterval: 200 * time.Millisecond},
		},
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(time.Hour), func() (river.JobArgs, *river.InsertOpts) {
			return pruneArgs{}, &river.InsertOpts{Queue: string(Small), MaxAttempts: 1}
		}, &river.PeriodicJobOpts{RunOnStart: true})},
		// Polling needs no LISTEN, so any Postgres pooler will do.
		PollOnly:             true,
		FetchCooldown:        2 * time.Millisecond,
		JobTimeout:           TryLimit,
		RescueStuckJobsAfter: TryLimit,
		// Only crashes use up attempts. River discards a job after its last one
		// without running it, so that must never come.
		MaxAttempts:                 10_000,
		RetryPolicy:                 atOnce{},
		CompletedJobRetentionPeriod: time.Hour,
		ReindexerSchedule:           river.NeverSchedule(),
		Logger:                      options.Logger,
	})
}

type atOnce struct{}

func (atOnce) NextRetry(*rivertype.JobRow) time.Time { return time.Now().Add(time.Second) }

type pruneArgs struct{}

func (pruneArgs) Kind() string { return "prune" }

type checkArgs struct {
	ID ID `json:"id"`
}

func (checkArgs) Kind() string { return "check" }

type checkWorker struct {
	river.WorkerDefaults[checkArgs]
	queue  *Queue
	work   Work
	logger *slog.Logger
}

// Work asks for another try by snoozing, which River does not count as an attempt.
func (w *checkWorker) Work(ctx context.Context, job *river.Job[checkArgs]) error {
	var metadata struct {
		Snoozes int `json:"snoozes"`
	}
	_ = json.Unmarshal(job.Metadata, &metadata)
	run := Run{ID: job.Args.ID, Lane: Lane(job.Queue), Retries: metadata.Snoozes, Crashes: job.Attempt - 1}
	var accepted int64
	err := w.queue.db.QueryRowContext(ctx, `SELECT request, verdict, crashes_alone, accepted_at FROM plangate_run WHERE id = $1 AND finished_at IS NULL`,
		run.ID).Scan(&run.Request, &run.Verdict, &run.CrashesAlone, &accepted)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		w.logger.Error("cannot load a run", "error", err)
		return river.JobSnooze(time.Second)
	}
	run.Accepted = time.UnixMilli(accepted)
	if wait := w.work(ctx, run); wait > 0 {
		return river.JobSnooze(wait)
	}
	return nil
}
