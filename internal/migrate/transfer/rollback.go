package transfer

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/plangate/plangate/internal/migrate/state"
	"github.com/plangate/plangate/internal/text"
)

// ProposeRollback works out the old state with everything in it again. It follows Read, and
// starts from the states as they are, so it keeps what was applied since the move.
func (t *Transfer) ProposeRollback() (Proposal, error) {
	if len(t.New.started) == 0 && !t.record.HasStarted() && !t.record.HoldsLocks {
		return Proposal{IsProved: true}, nil
	}
	returning, err := t.unite()
	summary := fmt.Sprintf("%s will move back from %s to %s:%s",
		text.Count(len(returning), "object"), t.record.New, t.record.Old, list(state.Names(returning)))
	return Proposal{Text: summary, IsProved: true}, err
}

// unite sets the whole state, and returns the managed objects that come back to it.
func (t *Transfer) unite() ([]state.Object, error) {
	source := t.newState()
	returning, others := t.back.Divide(source.Objects)
	if added := state.Managed(others); len(added) > 0 {
		return nil, fmt.Errorf("%s has no place for these, which were added to %s since the split:%s\n"+
			"Destroy them, or forget them with `terraform state rm`, and run this again",
			t.Old.Dir, t.New.Dir, list(state.Names(added)))
	}
	objects, conflicts := state.Join(t.Old.current.Objects, returning)
	if len(conflicts) > 0 {
		return nil, t.conflict(conflicts)
	}
	outputs := state.Outputs{}
	maps.Copy(outputs, t.record.Outputs)
	maps.Copy(outputs, source.Outputs)
	maps.Copy(outputs, t.Old.current.Outputs)
	for _, name := range t.record.Added {
		delete(outputs, name)
	}
	t.whole = t.Old.current.With(objects, outputs)
	return state.Managed(returning), nil
}

// Rollback does what ProposeRollback said.
func (t *Transfer) Rollback(ctx context.Context) error {
	release, err := t.hold(ctx, &t.New)
	if err != nil {
		return err
	}
	return errors.Join(t.writeUnited(ctx), release())
}

func (t *Transfer) writeUnited(ctx context.Context) error {
	if err := t.enter(movingBack); err != nil {
		return err
	}
	if err := t.writeAndConfirm(ctx, &t.Old, t.whole); err != nil {
		return err
	}
	if current := t.New.current; !current.IsBlank() {
		if err := t.write(ctx, &t.New, current.Blank(current.Lineage, current.Serial)); err != nil {
			return err
		}
	}
	return t.enter("")
}
