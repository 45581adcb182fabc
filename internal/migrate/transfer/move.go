package transfer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/migrate/state"
	"github.com/plangate/plangate/internal/text"
)

// Proposal is what a transfer will do once the user agrees.
type Proposal struct {
	// Text is empty where there is nothing to do.
	Text string
	// IsProved is false where plans can be made only once the states are written.
	IsProved bool
}

// ProposeMove works out both halves and proves what can be proved without a write. It follows Read.
func (t *Transfer) ProposeMove(ctx context.Context) (Proposal, error) {
	arriving, err := t.divide()
	if err != nil {
		return Proposal{}, err
	}
	if len(arriving) == 0 && t.record.HasMoved() && !t.record.HoldsLocks {
		return Proposal{IsProved: true}, nil
	}
	if !t.record.HasStarted() {
		t.record.Outputs = t.Old.current.Outputs
		t.record.Added = nil
	}
	if t.Planner.UsesCopies() {
		err = t.proveOnCopies(ctx)
	} else {
		err = t.findServerBaseline(ctx)
	}
	if err != nil {
		return Proposal{}, err
	}
	return t.describeMove(ctx, arriving)
}

// divide sets both halves, and returns the managed objects that have still to leave the old state.
func (t *Transfer) divide() ([]state.Object, error) {
	arriving, staying := t.forward.Divide(t.Old.current.Objects)
	target := t.newState()
	joined, conflicts := state.Join(target.Objects, arriving)
	if len(conflicts) > 0 {
		return nil, t.conflict(conflicts)
	}
	left := slices.DeleteFunc(state.Managed(staying), func(o state.Object) bool { return !isWorkload(o) })
	if len(left) > 0 && !t.Root.KeepsWorkloads {
		return nil, fmt.Errorf("the state has Kubernetes resources that the patch does not move:%s\n"+
			"Revert the patch, run init and apply in %s, and run plangate split again", list(state.Names(left)), t.Old.Dir)
	}
	t.oldHalf = t.Old.current.With(staying, t.Old.current.Outputs)
	t.newHalf = target.With(joined, target.Outputs)
	return state.Managed(arriving), nil
}

func isWorkload(o state.Object) bool {
	provider := catalog.Builtin().Provider(o.Address.ImpliedProvider())
	// Other providers of these names may never connect to a cluster.
	return provider != nil && len(provider.Only)+len(provider.ActiveIf) == 0 && !provider.Offline.Has(o.Address.Resource)
}

func (t *Transfer) proveOnCopies(ctx context.Context) error {
	returning, _ := t.back.Divide(t.newHalf.Objects)
	objects, _ := state.Join(t.oldHalf.Objects, returning)
	t.whole = t.Old.current.With(objects, t.record.Outputs)
	if err := t.planBaseline(ctx, t.whole); err != nil {
		return err
	}
	if err := t.proveOldHalf(ctx); err != nil {
		return err
	}
	return t.proveNewHalf(ctx)
}

// findServerBaseline plans the old code if the server still has the whole state, and else goes by the record.
func (t *Transfer) findServerBaseline(ctx context.Context) error {
	if missing := t.back.Missing(t.New.started, nil, t.Old.current); len(missing) > 0 {
		t.baseline = t.record.Baseline
		t.varFiles = t.record.VarFiles
		if !t.record.HasStarted() {
			t.varFiles = t.Candidates[0]
			t.Say("the old code can no longer be planned, so no difference will be accepted")
		}
		return nil
	}
	t.whole = t.Old.current
	err := t.planBaseline(ctx, t.whole)
	// This is the last moment at which a second plan can be had.
	if err == nil && len(t.baseline) > 0 {
		t.repeatBaseline(ctx)
	}
	return err
}

func (t *Transfer) describeMove(ctx context.Context, arriving []state.Object) (Proposal, error) {
	proposal := Proposal{IsProved: t.Planner.UsesCopies()}
	proposal.Text = fmt.Sprintf("%s will move from %s to %s:%s",
		text.Count(len(arriving), "object"), t.record.Old, t.record.New, list(state.Names(arriving)))
	if len(arriving) == 0 {
		proposal.Text = fmt.Sprintf("no object is left to move, and %s and %s will get any outputs that they lack",
			t.record.Old, t.record.New)
	}
	if t.Workspaces == nil || len(t.New.started) > 0 {
		return proposal, nil
	}
	preparations, err := t.Workspaces.Preparations(ctx)
	if len(preparations) > 0 {
		proposal.Text += "\nBefore that, plangate will:" + list(preparations)
	}
	return proposal, err
}

// Move does what ProposeMove said.
func (t *Transfer) Move(ctx context.Context) (err error) {
	if t.Workspaces != nil && len(t.New.started) == 0 {
		if err := t.Workspaces.Prepare(ctx, t.varFiles); err != nil {
			return err
		}
	}
	release, err := t.hold(ctx, &t.Old)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()

	// What was moved by an earlier, finished migration is not this run's to undo.
	mayUndo := t.record.Phase == moving || len(t.New.started) == 0
	if err := t.enter(moving); err != nil {
		return err
	}
	if err := t.writeHalves(ctx); err != nil {
		return err
	}
	if !t.Planner.UsesCopies() {
		if err := t.proveOnServer(ctx); err != nil {
			return t.afterFailedProof(ctx, err, mayUndo)
		}
	}
	return t.enter(moved)
}

// enter records a phase, and the outputs that the old state is about to get.
func (t *Transfer) enter(phase Phase) error {
	t.record.Phase = phase
	if phase == moving {
		t.record.Baseline = t.baseline
		t.record.VarFiles = t.varFiles
		for _, name := range slices.Sorted(maps.Keys(t.oldHalf.Outputs)) {
			if t.Old.current.Outputs[name] == nil && !slices.Contains(t.record.Added, name) {
				t.record.Added = append(t.record.Added, name)
			}
		}
	}
	return t.Ledger.save(t.record)
}

func (t *Transfer) writeHalves(ctx context.Context) error {
	isOldDone := t.oldHalf.HoldsSame(t.Old.current)
	if isOldDone && t.New.current != nil && t.newHalf.HoldsSame(t.New.current) {
		return nil
	}
	if err := t.writeAndConfirm(ctx, &t.New, t.newHalf); err != nil || isOldDone {
		return err
	}
	return t.write(ctx, &t.Old, t.oldHalf)
}

// proveOnServer plans the halves that were just written, and writes the outputs of each.
func (t *Transfer) proveOnServer(ctx context.Context) error {
	t.oldHalf = t.Old.current
	t.newHalf = t.New.current
	if err := t.proveOldHalf(ctx); err != nil {
		return err
	}
	if err := t.enter(moving); err != nil {
		return err
	}
	if !t.oldHalf.HoldsSame(t.Old.current) {
		if err := t.writeAndConfirm(ctx, &t.Old, t.oldHalf); err != nil {
			return err
		}
	}
	if err := t.proveNewHalf(ctx); err != nil || t.newHalf.HoldsSame(t.New.current) {
		return err
	}
	return t.writeAndConfirm(ctx, &t.New, t.newHalf)
}

func (t *Transfer) afterFailedProof(ctx context.Context, cause error, mayUndo bool) error {
	if ctx.Err() != nil || !mayUndo {
		return cause
	}
	t.Say("the proof failed, so the objects go back")
	if _, err := t.unite(); err != nil {
		return errors.Join(cause, err)
	}
	return errors.Join(cause, t.writeUnited(ctx))
}
