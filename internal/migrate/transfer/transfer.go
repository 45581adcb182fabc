// Package transfer moves objects between the two states of one environment, in either
// direction. It knows backends and plans only as interfaces.
//
// No lock spans two states, so its safety rests on three rules:
//
//   - The state that gains objects is written, and read back, before the one that loses them.
//   - It is written even if it has them already. That raises its serial, and so stops a
//     transfer in the other direction that is about to empty it.
//   - Each write follows the version that was read, and a store refuses it if another came between.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/proof"
	"github.com/plangate/plangate/internal/migrate/state"
	"github.com/plangate/plangate/internal/text"
)

// Store keeps one state.
type Store interface {
	// Pull returns nil where there is no state.
	Pull(ctx context.Context) (*state.File, error)
	// Push waits for the state's lock. Unless the state is blank, it refuses another
	// lineage, a lower serial, and the same serial with other content.
	Push(ctx context.Context, next *state.File) error
}

// Side is one of the two states.
type Side struct {
	Store
	// Place names the backend and the workspace.
	Place string
	// Dir is the root's folder.
	Dir string

	// current is the state as it was last read or written, and started is its objects at the start.
	current *state.File
	started []state.Object
	isRead  bool
}

// Workspaces are two stores that a server keeps, and can lock for longer than one write.
// Such a server lets no state change its lineage.
type Workspaces interface {
	// Preparations says what Prepare will create or change.
	Preparations(ctx context.Context) ([]string, error)
	// Prepare makes the new workspace ready. It fails if a person must do something first.
	Prepare(ctx context.Context, varFiles VarFiles) error
	// Lock waits for both locks. With takeOver, it first frees those that its own user holds.
	Lock(ctx context.Context, takeOver bool) (unlock func() error, err error)
}

// Transfer is the migration of one environment.
type Transfer struct {
	// Name is what the user calls the environment.
	Name     string
	Root     manifest.Root
	Old, New Side
	Planner  Planner
	// Workspaces is nil for an ordinary backend.
	Workspaces Workspaces
	// Candidates are the sets of var files that the state may be planned with, the likeliest first.
	Candidates []VarFiles
	Ledger     Ledger
	// Say shows a line of progress.
	Say func(format string, args ...any)

	forward, back state.Moves
	record        Record
	varFiles      VarFiles
	baseline      proof.Baseline
	// oldHalf and newHalf are the states that a move leaves.
	oldHalf, newHalf *state.File
	// awaited names the outputs that the patch adds, and that have no value while changes are pending.
	awaited []string
	// whole is the state before the move, for as long as the old code may be planned on it again.
	whole      *state.File
	hasWritten bool
}

// ErrNoState is for an environment that was never applied, or is destroyed.
var ErrNoState = errors.New("it has no state, so there is nothing to move")

// Read pulls both states, and refuses any but the two that belong together.
func (t *Transfer) Read(ctx context.Context) error {
	t.forward, t.back = state.NewMoves(t.Root.Moves)
	if t.Old.Place == t.New.Place {
		return t.sameState()
	}
	for _, side := range []*Side{&t.Old, &t.New} {
		if err := side.pull(ctx); err != nil {
			return err
		}
		side.started = side.current.Managed()
	}
	return t.identify()
}

func (s *Side) pull(ctx context.Context) error {
	pulled, err := s.Pull(ctx)
	s.isRead = err == nil
	if err != nil {
		return fmt.Errorf("the state of %s could not be read: %w", s.Dir, err)
	}
	s.current = pulled
	return nil
}

// hold waits until no run is writing the state that will lose objects, and then checks
// that what was read and proved still stands.
func (t *Transfer) hold(ctx context.Context, source *Side) (release func() error, err error) {
	release = func() error { return nil }
	sides := []*Side{source}
	if t.Workspaces != nil {
		sides = []*Side{&t.Old, &t.New}
		if release, err = t.lockWorkspaces(ctx); err != nil {
			return nil, err
		}
	}
	for _, side := range sides {
		if err := side.checkUnchanged(ctx); err != nil {
			return nil, errors.Join(err, release())
		}
	}
	if t.Workspaces == nil && !source.current.IsBlank() {
		// A push of the very same state writes nothing, and is the only way to wait for its lock.
		t.Say("waiting for the lock on the state of %s", source.Dir)
		if err := source.Push(ctx, source.current); err != nil {
			return nil, t.afterFailedPush(ctx, source, err)
		}
	}
	return release, nil
}

func (s *Side) checkUnchanged(ctx context.Context) error {
	read := s.current
	if err := s.pull(ctx); err != nil {
		return err
	}
	if !read.IsSameVersion(s.current) {
		return s.changed()
	}
	return nil
}

func (s *Side) changed() error {
	return fmt.Errorf("the state of %s has changed since it was read; keep other runs out, and run this again", s.Dir)
}

// lockWorkspaces notes the locks first, so that the next run frees them if this one is killed.
func (t *Transfer) lockWorkspaces(ctx context.Context) (func() error, error) {
	t.Say("locking both workspaces")
	takeOver := t.record.HoldsLocks
	note := func(holdsLocks bool) error {
		t.record.HoldsLocks = holdsLocks
		return t.Ledger.save(t.record)
	}
	if err := note(true); err != nil {
		return nil, err
	}
	unlock, err := t.Workspaces.Lock(ctx, takeOver)
	if err != nil {
		return nil, errors.Join(err, note(false))
	}
	return func() error {
		if err := unlock(); err != nil {
			return err
		}
		return note(false)
	}, nil
}

// write counts the objects, backs up a state, and replaces it. It leaves the side as it then is.
func (t *Transfer) write(ctx context.Context, side *Side, wanted *state.File) error {
	// The count is of the very bytes that are sent.
	content, err := wanted.Next().Encode()
	if err != nil {
		return err
	}
	next, err := state.Parse(content)
	if err != nil {
		return err
	}
	if missing := t.missingWith(side, next); len(missing) > 0 {
		return fmt.Errorf("the state of %s was not written, since these objects would then be in neither state:%s",
			side.Dir, list(state.Names(missing)))
	}
	if err := t.Ledger.backUp(t.record, side.current); err != nil {
		return fmt.Errorf("the state of %s could not be backed up: %w", side.Dir, err)
	}
	t.Say("writing the state of %s", side.Dir)
	t.hasWritten = true
	if err := side.Push(ctx, next); err != nil {
		return t.afterFailedPush(ctx, side, err)
	}
	side.current = next
	return nil
}

// writeAndConfirm is write for a state that others will rely on.
func (t *Transfer) writeAndConfirm(ctx context.Context, side *Side, wanted *state.File) error {
	if err := t.write(ctx, side, wanted); err != nil {
		return err
	}
	if err := side.pull(ctx); err != nil {
		return err
	}
	if side.current == nil || side.current.Lineage != wanted.Lineage || !side.current.HoldsSame(wanted) {
		return fmt.Errorf("the state of %s does not hold what was just written to it; "+
			"keep other runs out, and run this again", side.Dir)
	}
	return nil
}

// missingWith returns the objects of the start that no state would hold if one side were replaced.
func (t *Transfer) missingWith(side *Side, next *state.File) []state.Object {
	inOld := t.Old.current
	inNew := t.New.current
	if side == &t.Old {
		inOld = next
	} else {
		inNew = next
	}
	return slices.Concat(t.forward.Missing(t.Old.started, inOld, inNew), t.back.Missing(t.New.started, inNew, inOld))
}

// afterFailedPush reads the state again, since a write that reports a failure may have happened.
func (t *Transfer) afterFailedPush(ctx context.Context, side *Side, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	read := side.current
	cause = fmt.Errorf("the state of %s could not be written: %w", side.Dir, cause)
	if side.pull(ctx) == nil && !read.IsSameVersion(side.current) {
		return errors.Join(cause, side.changed())
	}
	return cause
}

// Where says where the objects are, by a count of both states as they were last read or written.
func (t *Transfer) Where() string {
	written := "This run wrote neither state."
	if t.hasWritten {
		written = "The backups are in " + t.Ledger.folder(t.record) + "."
	}
	if !t.Old.isRead || !t.New.isRead {
		return "The objects were not counted, since a state was not read. " + written
	}
	inOld := t.Old.current.Managed()
	inNew := t.New.current.Managed()
	moving, _ := t.forward.Divide(inOld)
	inBoth := len(moving) - len(t.back.Missing(moving, t.New.current, nil))
	sentence := fmt.Sprintf("The state of %s holds %s, and that of %s holds %d.",
		t.Old.Dir, text.Count(len(inOld), "object"), t.New.Dir, len(inNew))
	if inBoth > 0 {
		sentence += fmt.Sprintf(" Both hold %d of them, so apply neither root until this has finished.", inBoth)
	}
	return sentence + " " + written
}

// list puts each of the first items on a line of its own.
func list[Item ~string](items []Item) string {
	const most = 50
	var lines strings.Builder
	for _, item := range items[:min(len(items), most)] {
		lines.WriteString("\n  " + text.Line(string(item)))
	}
	if len(items) > most {
		fmt.Fprintf(&lines, "\n  and %d more", len(items)-most)
	}
	return lines.String()
}
