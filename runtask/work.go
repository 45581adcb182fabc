package runtask

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/plangate/plangate/runtask/fair"
	"github.com/plangate/plangate/runtask/queue"
)

// timing holds the waits, so that tests can shorten them.
type timing struct {
	// backoff is the first wait between tries. It doubles 6 times at most.
	backoff time.Duration
	// idleTimeout is how long a download may at first deliver nothing.
	idleTimeout time.Duration
	// heartbeat is how old a run is when it is first reported as running.
	heartbeat time.Duration
	// retryFor and deliverFor count from the acceptance. HCP Terraform waits
	// 10 minutes for an update, and 60 in all.
	retryFor, deliverFor time.Duration
}

var defaultTiming = timing{
	backoff:     250 * time.Millisecond,
	idleTimeout: 10 * time.Second,
	heartbeat:   5 * time.Second,
	retryFor:    5 * time.Minute,
	deliverFor:  time.Hour,
}

// tryLimit ends a try that is still waiting for its turn, in time to say so.
const tryLimit = 50 * time.Minute

// errFinished ends a try at a run that another try has finished.
var errFinished = errors.New("the run has finished")

// work takes a run as far as it can: check, store the verdict, send it, erase.
func (s *Server) work(ctx context.Context, run queue.Run) time.Duration {
	r, err := unseal[request](s.keys, run.ID, run.Request)
	log := s.Logger.With("run", r.RunID, "workspace", r.Workspace, "organization", r.Organization,
		"stage", r.Stage, "task_result", r.TaskResultID)
	if err == nil && run.Verdict == nil {
		run.Verdict, err = s.decide(ctx, run, &r, log)
	}
	if err == nil {
		err = s.deliver(ctx, run, &r)
	}
	failure, _ := errors.AsType[*callError](err)
	refused := failure != nil && failure.final
	switch {
	case errors.Is(err, errFinished):
		return 0
	case err == nil:
		s.metrics.runSeconds.Observe(time.Since(run.Accepted).Seconds())
	case refused || overdue(run, s.timing.deliverFor):
		s.metrics.undelivered.Inc()
		log.Error("the verdict could not be delivered", "error", err)
	default:
		log.Warn("will try again", "error", err, "tries", run.Retries+1)
		return s.backoff(run, failure)
	}
	if err := s.queue.Finish(context.WithoutCancel(ctx), run.ID); err != nil {
		log.Error("cannot mark the run as finished", "error", err)
		return time.Second
	}
	return 0
}

func (s *Server) backoff(run queue.Run, failure *callError) time.Duration {
	wait := s.timing.backoff << min(run.Retries, 6)
	wait += rand.N(wait / 4)
	if failure != nil {
		return max(wait, failure.wait)
	}
	return wait
}

// overdue allows three tries in any case, so that a deadline which passed during
// an outage does not end a run untried.
func overdue(run queue.Run, limit time.Duration) bool {
	const leastTries = 3
	return run.Retries+1 >= leastTries && time.Since(run.Accepted) > limit
}

// decide returns the sealed verdict that stands for the run.
func (s *Server) decide(ctx context.Context, run queue.Run, r *request, log *slog.Logger) ([]byte, error) {
	verdict, err := s.check(ctx, run, r)
	if err != nil {
		return nil, err
	}
	verdict = verdict.Fit()
	sealed, err := seal(s.keys, run.ID, verdict)
	if err != nil {
		return nil, err
	}
	standing, err := s.queue.Decide(ctx, run.ID, sealed)
	if bytes.Equal(standing, sealed) {
		s.record(log, run, r, verdict)
	}
	if err == nil && standing == nil {
		return nil, errFinished
	}
	return standing, err
}

// check returns an error only if the run should be tried again.
func (s *Server) check(ctx context.Context, run queue.Run, r *request) (Verdict, error) {
	tooLong := fmt.Errorf("it waited longer than the limit of %s for its turn", tryLimit)
	limited, cancel := context.WithTimeoutCause(ctx, tryLimit, tooLong)
	defer cancel()
	d := &downloads{
		server:      s,
		ctx:         limited,
		request:     r,
		idleTimeout: s.timing.idleTimeout,
		lastTry:     overdue(run, s.timing.retryFor),
		memory:      fair.Holder{Owner: r.Tenant()},
		want:        smallBytes,
		inputs:      map[Input]*download{},
	}
	// A stall is given up quickly at first, and a slow server then waited for.
	if run.Retries > 1 {
		d.idleTimeout *= 10
	}
	verdict, err := s.callChecker(limited, d)
	switch {
	case ctx.Err() != nil:
		return verdict, context.Cause(ctx)
	case d.retry != nil || (errors.Is(err, ErrBusy) && !d.lastTry):
		return verdict, cmp.Or(d.retry, err)
	case err != nil:
		return s.Unchecked(r.Details, err), nil
	}
	return verdict, nil
}

// callChecker leaves a panic's value out of the error, since it can quote the plan.
func (s *Server) callChecker(ctx context.Context, d *downloads) (verdict Verdict, err error) {
	defer d.release()
	defer func() {
		if recover() != nil {
			err = errors.New("internal error; please report it")
		}
	}()
	return s.Check(ctx, Run{Details: d.request.Details, Plan: d.opener(Plan), Archive: d.opener(Archive), Buffer: d})
}

func (s *Server) deliver(ctx context.Context, run queue.Run, r *request) error {
	verdict, err := unseal[Verdict](s.keys, run.ID, run.Verdict)
	if err != nil {
		return err
	}
	if !r.Capabilities.Outcomes {
		verdict.Outcomes = nil
	}
	failure := s.api.callback(ctx, r, verdict.options())
	if failure != nil && len(verdict.Outcomes) > 0 && mayBeAboutContent(failure) {
		// The status matters more than its details.
		s.metrics.callbackErrors.Inc()
		verdict.Outcomes = nil
		failure = s.api.callback(ctx, r, verdict.options())
	}
	if failure != nil {
		s.metrics.callbackErrors.Inc()
		return fmt.Errorf("send the verdict: %w", failure)
	}
	return nil
}

func mayBeAboutContent(failure *callError) bool {
	return failure.final && failure.status != http.StatusUnauthorized && failure.status != http.StatusNotFound
}
