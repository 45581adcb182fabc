package runtask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"time"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/plangate/plangate/runtask/queue"
)

// timing holds the waits, so that tests can shorten them.
type timing struct {
	// backoff is the first wait between tries. It doubles 6 times at most.
	backoff time.Duration
	// stall is how long a download may at first deliver nothing.
	stall time.Duration
	// heartbeat is how long a try runs before it says so.
	heartbeat time.Duration
	// checkFor and deliverFor count from the acceptance. HCP Terraform waits
	// 10 minutes for an update, and 60 in all.
	checkFor, deliverFor time.Duration
}

var defaultTiming = timing{
	backoff: 250 * time.Millisecond, stall: 10 * time.Second, heartbeat: 5 * time.Second,
	checkFor: 5 * time.Minute, deliverFor: time.Hour,
}

const (
	// A run that was there for two crashes is checked with no other beside it,
	// and fails once the process has died three times with it alone.
	crashesBeforeAlone, crashesAlone = 2, 3
	// leastTries keeps a deadline that passed during an outage from ending a run untried.
	leastTries = 3
	// everyWorker is the weight that shuts the other checks out.
	everyWorker = queue.SmallWorkers + queue.LargeWorkers
)

// errMoved ends a try whose run goes on elsewhere.
var errMoved = errors.New("the run has moved on")

// work takes a run as far as it can: check, store the verdict, send it, erase.
func (s *Server) work(ctx context.Context, run queue.Run) time.Duration {
	r, err := unseal[request](s.keys, run.ID, run.Request)
	log := s.Logger.With("run", r.RunID, "workspace", r.Workspace, "organization", r.Organization, "stage", r.Stage, "task_result", r.TaskResultID)
	if err == nil && run.Verdict == nil {
		run.Verdict, err = s.decide(ctx, run, &r, log)
	}
	if err == nil {
		err = s.deliver(ctx, run, &r)
	}
	failure, _ := errors.AsType[*callError](err)
	switch {
	case errors.Is(err, errMoved):
		return 0
	case err == nil:
		s.metrics.runSeconds.Observe(time.Since(run.Accepted).Seconds())
	case failure != nil && failure.final, s.overdue(run, s.timing.deliverFor):
		s.metrics.undelivered.Inc()
		log.Error("the verdict could not be delivered", "error", err)
	default:
		log.Warn("will try again", "error", err, "tries", run.Retries+1)
		wait := s.timing.backoff << min(run.Retries, 6)
		if wait += rand.N(wait / 4); failure != nil {
			wait = max(wait, failure.wait)
		}
		return wait
	}
	if err := s.queue.Finish(context.WithoutCancel(ctx), run.ID); err != nil {
		log.Error("cannot mark the run as finished", "error", err)
		return time.Second
	}
	return 0
}

func (s *Server) overdue(run queue.Run, limit time.Duration) bool {
	return run.Retries+1 >= leastTries && time.Since(run.Accepted) > limit
}

// decide returns the sealed verdict that stands for the run.
func (s *Server) decide(ctx context.Context, run queue.Run, r *request, log *slog.Logger) ([]byte, error) {
	stop := s.heartbeat(ctx, run, r)
	verdict, err := s.check(ctx, run, r)
	if stop(); err != nil {
		return nil, err
	}
	sealed, err := seal(s.keys, run.ID, verdict.fit())
	if err != nil {
		return nil, err
	}
	standing, err := s.queue.Decide(ctx, run.ID, sealed)
	switch {
	case err != nil:
		return nil, err
	case standing == nil:
		return nil, errMoved
	case string(standing) == string(sealed):
		s.record(log, run, r, verdict)
	}
	return standing, nil
}

// check returns an error only if the run should be tried again.
func (s *Server) check(ctx context.Context, run queue.Run, r *request) (Verdict, error) {
	if run.CrashesAlone >= crashesAlone {
		return unchecked(errors.New("checking it crashed the server several times; the plan or the configuration may need more memory than the server has")), nil
	}
	// The rest of the try is kept for storing and sending the verdict.
	limit := queue.TryLimit - 12*time.Second
	limited, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took longer than the limit of %s", limit))
	defer cancel()

	weight := int64(1)
	if run.Crashes >= crashesBeforeAlone {
		weight = everyWorker
	}
	if err := s.company.Acquire(limited, weight); err != nil {
		return Verdict{}, err
	}
	defer s.company.Release(weight)
	if weight == everyWorker {
		if err := s.queue.MarkAlone(ctx, run.ID, run.CrashesAlone+1); err != nil {
			return Verdict{}, err
		}
		defer s.queue.MarkAlone(context.WithoutCancel(ctx), run.ID, run.CrashesAlone) //nolint:errcheck // At worst the run has one try less.
	}

	t := &try{Server: s, ctx: limited, run: run, request: r}
	verdict, err := t.check()
	if t.trouble != nil && !errors.Is(t.trouble, errLarge) {
		s.metrics.downloadErrors.Inc()
	}
	switch {
	case errors.Is(t.trouble, errLarge):
		return verdict, cmp.Or(s.queue.MoveToLarge(ctx, run.ID), errMoved)
	case ctx.Err() != nil:
		return verdict, context.Cause(ctx)
	case (t.trouble != nil || err != nil && limited.Err() != nil) && !s.overdue(run, s.timing.checkFor):
		return verdict, cmp.Or(t.trouble, err)
	case err != nil:
		return unchecked(err), nil
	}
	return verdict, nil
}

// heartbeat tells HCP Terraform that a slow run is alive. Stopping it waits for
// a call in progress, which must not arrive after the verdict.
func (s *Server) heartbeat(ctx context.Context, run queue.Run, r *request) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		wait := s.timing.heartbeat
		if run.Retries+run.Crashes > 0 && time.Since(run.Accepted) > s.timing.heartbeat {
			wait = 0
		}
		for ; ; wait = 6 * s.timing.heartbeat {
			if wait > 0 {
				select {
				case <-stopping:
					return
				case <-time.After(wait):
				}
			}
			if s.api.callback(ctx, r, tfe.TaskResultCallbackRequestOptions{Status: tfe.TaskRunning, Message: "plangate is checking this run"}) != nil {
				s.metrics.callbackErrors.Inc()
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

func (s *Server) deliver(ctx context.Context, run queue.Run, r *request) error {
	verdict, err := unseal[Verdict](s.keys, run.ID, run.Verdict)
	if err != nil {
		return err
	}
	withOutcomes := r.Capabilities.Outcomes && len(verdict.Outcomes) > 0
	failure := s.api.callback(ctx, r, verdict.options(withOutcomes))
	if failure != nil && withOutcomes && failure.final && failure.status != http.StatusUnauthorized && failure.status != http.StatusNotFound {
		// The status matters more than its details.
		s.metrics.callbackErrors.Inc()
		failure = s.api.callback(ctx, r, verdict.options(false))
	}
	if failure != nil {
		s.metrics.callbackErrors.Inc()
		return fmt.Errorf("send the verdict: %w", failure)
	}
	return nil
}

// record writes the one decision record of a verdict. It leaves out the
// findings' text, in which a user's policy may have put values from the plan.
func (s *Server) record(log *slog.Logger, run queue.Run, r *request, verdict Verdict) {
	result, counts := string(verdict.status()), map[Level]map[string]int{Error: {}, Warning: {}, Info: {}}
	for _, o := range verdict.Outcomes {
		counts[o.Level][o.ID]++
		s.metrics.findings.WithLabelValues(o.ID, string(o.Level)).Inc()
	}
	if verdict.Unchecked {
		result, log = "unchecked", log.With("cause", verdict.Message)
	}
	s.metrics.verdicts.WithLabelValues(r.metricStage(), result).Inc()
	log.Info("decision", "verdict", result, "failures", counts[Error], "warnings", counts[Warning], "waived", counts[Info],
		"seconds", time.Since(run.Accepted).Seconds())
}
