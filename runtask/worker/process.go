package worker

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/plangate/plangate/runtask"
)

// pieceBytes is how much of an input goes through the pipe at once.
const pieceBytes = 256 << 10

// errCrashed means that a worker ended without an answer.
var errCrashed = errors.New("its worker process crashed")

// errNotDownloaded means that a check gave up, since an input was not in memory.
var errNotDownloaded = errors.New("an input is not downloaded yet")

// process is the parent's end of one worker.
type process struct {
	command *exec.Cmd
	in      io.Closer
	encoder *gob.Encoder
	decoder *gob.Decoder
	// exited is closed when the process has ended and its memory is free.
	exited chan struct{}
	// settings are those that the worker has.
	settings []byte
	// readyBytes is its memory before its first check.
	readyBytes int64
	// piece is the buffer for what goes through the pipe.
	piece [pieceBytes]byte
}

// start leaves the worker's standard error unconnected, since a crash report can
// quote a plan.
func start(args, env []string) (*process, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	command := &exec.Cmd{Path: path, Args: append([]string{os.Args[0]}, args...), Env: append([]string{}, env...)}
	in, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{
		command: command,
		in:      in,
		encoder: gob.NewEncoder(in),
		decoder: gob.NewDecoder(out),
		exited:  make(chan struct{}),
	}
	go func() {
		_ = command.Wait()
		close(p.exited)
	}()
	return p, nil
}

// dismiss ends the worker as the parent's death would, by closing its pipe.
func (p *process) dismiss() {
	_ = p.in.Close()
	<-p.exited
}

// kill returns when the process has ended.
func (p *process) kill() {
	_ = p.command.Process.Kill()
	<-p.exited
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// exchange kills the worker if the context ends first.
func (p *process) exchange(ctx context.Context, message toWorker) (toParent, error) {
	stop := context.AfterFunc(ctx, p.kill)
	var answer toParent
	err := p.encoder.Encode(message)
	if err == nil {
		err = p.decoder.Decode(&answer)
	}
	cancelled := !stop()
	if err == nil && !cancelled {
		return answer, nil
	}
	p.kill()
	if cancelled {
		return answer, context.Cause(ctx)
	}
	return answer, fmt.Errorf("%w (%s)", errCrashed, p.command.ProcessState)
}

// check gives the worker a job, and serves its reads of the inputs that are available.
func (p *process) check(
	ctx context.Context, run runtask.Run, available func(runtask.Input) bool, settings []byte,
) (runtask.Verdict, error) {
	readers := map[runtask.Input]io.Reader{}
	gaveUp := false
	message := toWorker{Job: p.newJob(run, settings)}
	for {
		answer, err := p.exchange(ctx, message)
		switch {
		case err != nil:
			return runtask.Verdict{}, err
		case answer.Read == "" && gaveUp:
			return runtask.Verdict{}, errNotDownloaded
		case answer.Read == "":
			return answer.Verdict, answer.Failure.asError()
		case gaveUp || !available(answer.Read):
			gaveUp = true
			message = toWorker{NotDownloaded: true}
		default:
			message = p.nextPiece(run, readers, answer)
		}
	}
}

func (p *process) newJob(run runtask.Run, settings []byte) *job {
	j := &job{Details: run.Details}
	for _, input := range []runtask.Input{runtask.Plan, runtask.Archive} {
		if run.Opener(input) != nil {
			j.Inputs = append(j.Inputs, input)
		}
	}
	if !bytes.Equal(settings, p.settings) {
		j.NewSettings = true
		j.Settings = settings
		p.settings = settings
	}
	return j
}

func (p *process) nextPiece(run runtask.Run, readers map[runtask.Input]io.Reader, request toParent) toWorker {
	if request.FromStart {
		r, err := run.Opener(request.Read)()
		if err != nil {
			return toWorker{Failure: newFailure(err)}
		}
		readers[request.Read] = r
	}
	// A transfer that breaks off gives an error of its own, never these two.
	n, err := io.ReadFull(readers[request.Read], p.piece[:])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return toWorker{Piece: p.piece[:n], End: true}
	}
	return toWorker{Piece: p.piece[:n], Failure: newFailure(err)}
}
