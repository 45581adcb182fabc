package runtask

import (
	"context"
	"sync"
	"time"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/plangate/plangate/runtask/queue"
)

// sendHeartbeats tells HCP Terraform of each run that is still waiting for its
// verdict, since it gives up on a task that is silent for ten minutes.
func (s *Server) sendHeartbeats(ctx context.Context) {
	schedule := queue.Schedule{
		First:   s.timing.heartbeat,
		Every:   6 * s.timing.heartbeat,
		Longest: callbackTimeout + 5*time.Second,
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	// A call that was cancelled could still arrive, and after the verdict.
	uncancelled := context.WithoutCancel(ctx)
	ticks := time.Tick(s.timing.heartbeat / 10)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// The queue itself reports a database that is away.
		due, _ := s.queue.ClaimHeartbeats(ctx, schedule)
		for _, heartbeat := range due {
			sending.Go(func() { s.sendHeartbeat(uncancelled, heartbeat) })
		}
	}
}

func (s *Server) sendHeartbeat(ctx context.Context, heartbeat queue.Heartbeat) {
	defer s.queue.EndHeartbeat(ctx, heartbeat.ID) //nolint:errcheck // The claim also ends by itself.
	r, err := unseal[request](s.keys, heartbeat.ID, heartbeat.Request)
	if err != nil {
		return
	}
	running := tfe.TaskResultCallbackRequestOptions{Status: tfe.TaskRunning, Message: "plangate is checking this run"}
	if s.api.callback(ctx, &r, running) != nil {
		s.metrics.callbackErrors.Inc()
	}
}
