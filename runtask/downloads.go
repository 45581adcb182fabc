package runtask

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/plangate/plangate/runtask/spool"
)

// downloadLimit ends a download that trickles for ever.
const downloadLimit = 5 * time.Minute

// downloads is the Buffer of one try at a run. One goroutine uses it at a time.
type downloads struct {
	server  *Server
	ctx     context.Context
	request *request
	// idleTimeout is how long a download may deliver nothing.
	idleTimeout time.Duration
	// lastTry makes every failure final.
	lastTry bool

	memory reservation
	// want is the size of the next reservation.
	want   int64
	inputs map[Input]*download
	// retry is a failure that another try may not meet.
	retry error
}

// download is an input in memory, or why it is not.
type download struct {
	spool spool.Spool
	// rest is the part that the largest reservation cannot hold. It is streamed.
	rest *transfer
	// restTaken is set once a reader has been given the rest.
	restTaken bool
	err       error
}

// errNoRoom means that the run must wait for the memory that it now wants.
var errNoRoom = errors.New("the download does not fit")

// Fill implements Buffer.
func (d *downloads) Fill(inputs ...Input) (int64, error) {
	for {
		size, err := d.fill(inputs)
		if !errors.Is(err, errNoRoom) {
			return size, err
		}
		d.Release()
	}
}

func (d *downloads) fill(inputs []Input) (size int64, err error) {
	for _, input := range inputs {
		if d.request.url(input) == "" {
			continue
		}
		if d.inputs[input] == nil {
			if err := d.add(input); err != nil {
				return 0, err
			}
		}
		size += d.inputs[input].spool.Length
	}
	return size, nil
}

func (d *downloads) add(input Input) error {
	if d.memory.bytes == 0 {
		if err := d.memory.await(d.ctx, d.want); err != nil {
			return err
		}
	}
	fetched, err := d.fetchPromptly(input)
	if errors.Is(err, errNoRoom) {
		return err
	}
	if err != nil {
		fetched = &download{err: d.failed(input, asCallError(err))}
	}
	d.inputs[input] = fetched
	return d.retry
}

// failed notes whether the run should be tried again.
func (d *downloads) failed(input Input, failure *callError) error {
	err := fmt.Errorf("download the %s: %w", input, failure)
	if !failure.final {
		d.server.metrics.downloadErrors.Inc()
		if !d.lastTry {
			d.retry = err
		}
	}
	return err
}

// Release implements Buffer.
func (d *downloads) Release() {
	for input, held := range d.inputs {
		if held.rest == nil {
			continue
		}
		held.rest.close()
		if held.rest.broken != nil {
			_ = d.failed(input, held.rest.broken)
		}
	}
	clear(d.inputs)
	d.memory.free()
}

// opener returns nil if the request has no URL for the input.
func (d *downloads) opener(input Input) func() (io.Reader, error) {
	if d.request.url(input) == "" {
		return nil
	}
	return func() (io.Reader, error) {
		if _, err := d.Fill(input); err != nil {
			return nil, err
		}
		held := d.inputs[input]
		switch {
		case held.err != nil:
			return nil, held.err
		case held.rest == nil:
			return held.spool.Reader(nil), nil
		case !held.restTaken:
			held.restTaken = true
			return held.spool.Reader(held.rest), nil
		}
		// What was streamed is gone, so a second reader streams it all.
		again, failure := d.open(input)
		if failure != nil {
			return nil, d.failed(input, failure)
		}
		held.rest.close()
		held.rest = again
		return again, nil
	}
}

func (d *downloads) open(input Input) (*transfer, *callError) {
	return d.server.api.open(d.ctx, d.request.url(input), d.request.Token, d.idleTimeout)
}

// fetchPromptly repeats a call that fails at once, which is cheaper than another try.
func (d *downloads) fetchPromptly(input Input) (*download, error) {
	const maxCalls = 3
	for call := 1; ; call++ {
		started := time.Now()
		fetched, err := d.fetch(input)
		failure, ok := errors.AsType[*callError](err)
		if !ok || failure.final || call == maxCalls || max(failure.wait, time.Since(started)) > time.Second {
			return fetched, err
		}
		d.server.metrics.downloadErrors.Inc()
		select {
		case <-time.After(max(failure.wait, d.server.timing.backoff/2)):
		case <-d.ctx.Done():
			return nil, err
		}
	}
}

func (d *downloads) fetch(input Input) (*download, error) {
	body, failure := d.open(input)
	if failure != nil {
		return nil, failure
	}
	limit := time.AfterFunc(downloadLimit, func() {
		body.cancel(fmt.Errorf("it took longer than the limit of %s", downloadLimit))
	})
	defer limit.Stop()

	fetched := &download{}
	err := d.readInto(input, body, &fetched.spool)
	if err == nil {
		fetched.rest = body
		return fetched, nil
	}
	body.close()
	if errors.Is(err, io.EOF) {
		return fetched, nil
	}
	return nil, err
}

// readInto returns io.EOF if all of the body is in memory, and nil if the largest
// reservation is full.
func (d *downloads) readInto(input Input, body *transfer, into *spool.Spool) error {
	var others int64
	for _, held := range d.inputs {
		others += held.spool.Stored
	}
	// An archive is compressed already, so its length tells what it will take.
	if input == Archive && body.size > 0 {
		overhead := body.size/100 + 2*spool.BlockBytes
		if err := d.reserve(others + body.size + overhead); err != nil {
			return err
		}
	}
	for {
		if others+into.Stored+spool.BlockBytes > d.memory.bytes {
			if d.memory.bytes == d.memory.budget.largest {
				return nil
			}
			if err := d.reserve(max(d.memory.bytes*3/2, d.memory.budget.step)); err != nil {
				return err
			}
		}
		if err := into.ReadBlock(body); err != nil {
			return err
		}
	}
}

// reserve returns errNoRoom if the run would have to wait.
func (d *downloads) reserve(bytes int64) error {
	bytes = min(bytes, d.memory.budget.largest)
	if bytes <= d.memory.bytes {
		return nil
	}
	d.want = bytes
	if !d.memory.grow(bytes) {
		return errNoRoom
	}
	return nil
}
