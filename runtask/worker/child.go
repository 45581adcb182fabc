package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"

	"github.com/plangate/plangate/runtask"
)

// Handler is what a worker process does.
type Handler interface {
	// Setup is called once, with Options.Config.
	Setup(ctx context.Context, config []byte) error
	// UseSettings is called before a check if Options.Settings has changed.
	UseSettings(settings []byte) error
	Check(ctx context.Context, run runtask.Run) (runtask.Verdict, error)
}

// Serve is a worker's main function. It returns when the parent closes the pipe
// or dies, even during a check, and the process must then exit.
func Serve(ctx context.Context, in io.Reader, out io.Writer, handler Handler) error {
	// A signal to the whole process group must not cut the parent's drain short.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	markAsWorker()

	c := &child{handler: handler, encoder: gob.NewEncoder(out), messages: make(chan toWorker)}
	go c.serve(ctx)
	decoder := gob.NewDecoder(in)
	for {
		var message toWorker
		err := decoder.Decode(&message)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		c.messages <- message
	}
}

type child struct {
	handler  Handler
	encoder  *gob.Encoder
	messages chan toWorker
	// turn is held from a request to its answer, since a check may read its
	// inputs on several goroutines.
	turn sync.Mutex
}

// ask waits for ever if the parent has gone; Serve then returns.
func (c *child) ask(message toParent) toWorker {
	c.turn.Lock()
	defer c.turn.Unlock()
	_ = c.encoder.Encode(message)
	return <-c.messages
}

func (c *child) serve(ctx context.Context) {
	first := <-c.messages
	debug.SetMemoryLimit(first.Setup.HeapBytes)
	err := c.handler.Setup(ctx, first.Setup.Config)
	// The parent takes the size that it measures next for a worker at rest.
	debug.FreeOSMemory()
	var verdict runtask.Verdict
	for {
		// The parent has no limit of its own, so it must not be sent a huge verdict.
		next := c.ask(toParent{Verdict: verdict.Fit(), Failure: newFailure(err)})
		verdict, err = c.check(ctx, next.Job)
	}
}

func (c *child) check(ctx context.Context, j *job) (runtask.Verdict, error) {
	if j.NewSettings {
		if err := c.handler.UseSettings(j.Settings); err != nil {
			return runtask.Verdict{}, err
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	run := runtask.Run{Details: j.Details}
	for _, input := range j.Inputs {
		open := func() (io.Reader, error) { return c.open(input, cancel) }
		if input == runtask.Plan {
			run.Plan = open
		} else {
			run.Archive = open
		}
	}
	return c.handler.Check(ctx, run)
}

// open reads a download that the parent holds.
func (c *child) open(input runtask.Input, giveUp context.CancelCauseFunc) (io.Reader, error) {
	r := &inputReader{child: c, input: input, giveUp: giveUp}
	r.fetch(true)
	if r.err != nil && !errors.Is(r.err, io.EOF) {
		return nil, r.err
	}
	return r, nil
}

// inputReader asks the parent for one piece after another.
type inputReader struct {
	child  *child
	input  runtask.Input
	giveUp context.CancelCauseFunc
	unread []byte
	// err follows what is unread.
	err error
}

func (r *inputReader) fetch(fromStart bool) {
	answer := r.child.ask(toParent{Read: r.input, FromStart: fromStart})
	r.unread = answer.Piece
	r.err = answer.Failure.asError()
	switch {
	case answer.NotDownloaded:
		r.giveUp(errNotDownloaded)
		r.err = errNotDownloaded
	case answer.End:
		r.err = io.EOF
	}
}

func (r *inputReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.fetch(false)
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
