// Package worker runs checks in processes of their own, so that a check which
// takes too long or too much memory can be ended without harm to any other.
//
// The parent keeps the keys and tokens, and does the downloads. A worker gets
// the run's details and reads its inputs through a pipe.
package worker

import (
	"errors"

	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/runtask"
)

// The two sides exchange these messages as gob, strictly in turn. The worker asks
// for each piece of an input, so its end of the pipe is always being read, and it
// notices at once when the parent has gone.

// toWorker is the setup, a job, or the answer to the worker's request.
type toWorker struct {
	Setup *setup
	Job   *job
	// Piece is the next part of an input. End is set on the last.
	Piece []byte
	End   bool
	// NotDownloaded makes the worker give the job up, rather than wait for the network.
	NotDownloaded bool
	Failure       *failure
}

type setup struct {
	Config []byte
	// HeapBytes is the size near which the worker should collect garbage harder.
	HeapBytes int64
}

type job struct {
	Details runtask.Details
	Inputs  []runtask.Input
	// Settings are sent only when they have changed.
	NewSettings bool
	Settings    []byte
}

// toParent is a request for an input or, if Read is empty, the end of the setup
// or the job.
type toParent struct {
	Read      runtask.Input
	FromStart bool
	Verdict   runtask.Verdict
	Failure   *failure
}

// failure carries an error between the processes.
type failure struct {
	Cause   string
	Refused bool
}

func newFailure(err error) *failure {
	if err == nil {
		return nil
	}
	const maxCause = 10_000
	return &failure{Cause: text.Clip(err.Error(), maxCause), Refused: errors.Is(err, runtask.ErrRefused)}
}

func (f *failure) Error() string { return f.Cause }

func (f *failure) Is(target error) bool { return f.Refused && target == runtask.ErrRefused }

// asError avoids an error that holds a nil pointer.
func (f *failure) asError() error {
	if f == nil {
		return nil
	}
	return f
}
