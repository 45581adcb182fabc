package runtask

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/plangate/plangate/runtask/queue"
)

// smallBytes is the largest download that the small lane takes.
const smallBytes = 4 << 20

var errLarge = errors.New("the run belongs in the large lane")

// try is one attempt to check a run.
//
// The small lane has many workers, so that slow servers cost little. Each reads
// its download into memory first, and only then takes one of the few seats at
// which checks run. The large lane has few workers, and streams.
type try struct {
	*Server
	ctx     context.Context
	run     queue.Run
	request *request
	seated  bool
	opened  []*download
	// trouble is errLarge, or a failed transfer that another try may not meet.
	trouble error
}

func (t *try) check() (verdict Verdict, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("internal error; please report it")
		}
		t.stand()
		for _, d := range t.opened {
			if d.close(); d.err != nil && t.trouble == nil {
				t.trouble = d.err
			}
		}
	}()
	return t.Check(t.ctx, Run{Details: t.request.Details, Plan: t.opener("plan", t.request.PlanURL), Archive: t.opener("configuration", t.request.ArchiveURL)})
}

func (t *try) stand() {
	if t.seated {
		t.seated = false
		t.seats.Release(1)
	}
}

func (t *try) opener(what, address string) func() (io.Reader, error) {
	if address == "" {
		return nil
	}
	return func() (io.Reader, error) {
		t.stand()
		content, err := t.fetch(address)
		if err != nil {
			err = fmt.Errorf("download the %s: %w", what, err)
			if call, ok := errors.AsType[*callError](err); !ok || !call.final {
				t.trouble = err
			}
			return nil, err
		}
		if t.run.Lane == queue.Small {
			err = t.seats.Acquire(t.ctx, 1)
			t.seated = err == nil
		}
		return content, err
	}
}

// fetch repeats a call that fails at once, which is cheaper than another try.
func (t *try) fetch(address string) (io.Reader, error) {
	const calls, quick = 3, time.Second
	for call := 1; ; call++ {
		started := time.Now()
		content, err := t.fetchOnce(address)
		failure, ok := errors.AsType[*callError](err)
		if !ok || failure.final || call == calls || failure.wait > quick || time.Since(started) > quick {
			return content, err
		}
		t.metrics.downloadErrors.Inc()
		select {
		case <-time.After(max(failure.wait, t.timing.backoff/2)):
		case <-t.ctx.Done():
			return nil, err
		}
	}
}

func (t *try) fetchOnce(address string) (io.Reader, error) {
	// A stall is given up quickly at first, and a slow server then waited for.
	patience := t.timing.stall
	if t.run.Retries > 1 {
		patience *= 10
	}
	d, failure := t.api.open(t.ctx, address, t.request.Token, patience)
	if failure != nil {
		return nil, failure
	}
	if t.run.Lane == queue.Large {
		t.opened = append(t.opened, d)
		return d, nil
	}
	defer d.close()
	if d.size > smallBytes {
		return nil, errLarge
	}
	content := bytes.NewBuffer(make([]byte, 0, max(d.size, 0)+bytes.MinRead))
	if n, err := content.ReadFrom(io.LimitReader(d, smallBytes+1)); err != nil || n <= smallBytes {
		return content, err
	}
	return nil, errLarge
}
