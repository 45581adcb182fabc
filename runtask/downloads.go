package runtask

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/plangate/plangate/runtask/fair"
)

const (
	// downloadLimit ends a download that trickles for ever.
	downloadLimit = 5 * time.Minute
	// smallBytes is what every run reserves at first. Most need no more, since a
	// plan shrinks to a tenth when it is compressed.
	smallBytes = 1 << 20
	blockBytes = 64 << 10
)

// budget is the memory for downloads. Small runs have a part of their own, so
// that they never wait for large ones.
type budget struct{ small, large *fair.Semaphore }

func newBudget(bytes int64) budget {
	small := max(bytes/6, 4*smallBytes)
	return budget{small: fair.New(small), large: fair.New(max(bytes-small, 4*smallBytes))}
}

func (b budget) partFor(bytes int64) *fair.Semaphore {
	if bytes > smallBytes {
		return b.large
	}
	return b.small
}

var (
	errNoRoom   = errors.New("the download must wait for memory")
	errTooLarge = errors.New("the download is more than one run may hold")
)

// downloads is the Buffer of one try at a run. One goroutine uses it at a time.
type downloads struct {
	server  *Server
	ctx     context.Context
	request *request
	// idleTimeout is how long a download may deliver nothing.
	idleTimeout time.Duration
	// lastTry makes every failure final.
	lastTry bool

	memory fair.Holder
	// used is the part of the memory that is filled, and want what the run asks for next.
	used, want int64
	inputs     map[Input]*download
	// retry is a failure that another try may not meet.
	retry error
}

// download is an input in memory, or why it is not.
type download struct {
	compressed net.Buffers
	length     int64
	// err is errTooLarge for an input that is streamed each time it is read.
	err    error
	stream *transfer
}

// Fill implements Buffer.
func (d *downloads) Fill(inputs ...Input) (size int64, err error) {
	for _, input := range inputs {
		if d.request.url(input) == "" {
			continue
		}
		if d.inputs[input] == nil {
			err = d.add(input)
		}
		if errors.Is(err, errNoRoom) {
			d.release()
			return d.Fill(inputs...)
		}
		if err != nil {
			return 0, err
		}
		size += d.inputs[input].length
	}
	return size, nil
}

func (d *downloads) add(input Input) error {
	if d.memory.Weight() == 0 {
		if err := d.memory.Wait(d.ctx, d.server.budget.partFor(d.want), d.want); err != nil {
			return err
		}
	}
	fetched, err := d.fetchPromptly(input)
	switch {
	case errors.Is(err, errNoRoom):
		return err
	case errors.Is(err, errTooLarge):
		fetched = &download{err: errTooLarge, length: d.server.budget.large.Capacity()}
	case err != nil:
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

// Shed implements Buffer.
func (d *downloads) Shed() {
	if d.memory.Weight() <= smallBytes {
		d.release()
	}
}

func (d *downloads) release() {
	for input := range d.inputs {
		d.endStream(input)
	}
	clear(d.inputs)
	d.used = 0
	d.memory.Release()
}

func (d *downloads) endStream(input Input) {
	stream := d.inputs[input].stream
	if stream == nil {
		return
	}
	stream.close()
	if stream.broken != nil {
		_ = d.failed(input, stream.broken)
	}
	d.inputs[input].stream = nil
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
		if held.err == nil {
			blocks := slices.Clone(held.compressed)
			return s2.NewReader(&blocks, s2.ReaderMaxBlockSize(blockBytes)), nil
		}
		if !errors.Is(held.err, errTooLarge) {
			return nil, held.err
		}
		d.endStream(input)
		stream, failure := d.open(input)
		if failure != nil {
			return nil, d.failed(input, failure)
		}
		held.stream = stream
		return stream, nil
	}
}

func (d *downloads) open(input Input) (*transfer, *callError) {
	return d.server.api.open(d.ctx, d.request.url(input), d.request.Token, d.idleTimeout)
}

// fetchPromptly repeats a call that fails at once, which is cheaper than another try.
func (d *downloads) fetchPromptly(input Input) (*download, error) {
	const maxCalls = 3
	usedBefore := d.used
	for call := 1; ; call++ {
		started := time.Now()
		fetched, err := d.fetch(input)
		if err != nil {
			d.used = usedBefore
		}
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

var compressors = sync.Pool{New: func() any {
	return s2.NewWriter(nil, s2.WriterBlockSize(blockBytes), s2.WriterConcurrency(1))
}}

func (d *downloads) fetch(input Input) (*download, error) {
	body, failure := d.open(input)
	if failure != nil {
		return nil, failure
	}
	defer body.close()
	limit := time.AfterFunc(downloadLimit, func() {
		body.cancel(fmt.Errorf("it took longer than the limit of %s", downloadLimit))
	})
	defer limit.Stop()

	// An archive is compressed already, so its length tells what it will take.
	if expected := d.used + body.size + body.size/100; input == Archive && body.size > 0 {
		if err := d.reserve(expected, expected); err != nil {
			return nil, err
		}
	}
	fetched := &download{}
	compressor := compressors.Get().(*s2.Writer)
	defer compressors.Put(compressor)
	defer compressor.Reset(nil)
	compressor.Reset(keeper{d, fetched})
	var err error
	if fetched.length, err = compressor.ReadFrom(body); err != nil {
		return nil, err
	}
	return fetched, compressor.Close()
}

// keeper adds what is written to a download, within the run's memory.
type keeper struct {
	*downloads
	into *download
}

func (k keeper) Write(block []byte) (int, error) {
	// Large steps keep a run from starting its download again too often.
	if err := k.reserve(k.used+int64(len(block)), 4*k.memory.Weight()); err != nil {
		return 0, err
	}
	k.used += int64(len(block))
	k.into.compressed = append(k.into.compressed, bytes.Clone(block))
	return len(block), nil
}

// reserve makes room for the bytes that are needed, by asking for as many as are wanted.
func (d *downloads) reserve(needed, wanted int64) error {
	large := d.server.budget.large
	most := large.Capacity() / 2
	switch {
	case needed <= d.memory.Weight():
		return nil
	case needed > most:
		return errTooLarge
	}
	d.want = min(wanted, most)
	if !d.memory.Try(large, d.want) {
		return errNoRoom
	}
	return nil
}
