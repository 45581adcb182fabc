package transfer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/migrate/proof"
	"github.com/plangate/plangate/internal/migrate/state"
	"github.com/plangate/plangate/internal/text"
)

// Code is one of the three configurations that are planned.
type Code int

// The configurations.
const (
	// Unpatched is the old root with the patch reversed.
	Unpatched Code = iota
	OldHalf
	NewHalf
)

// VarFiles are the var files of both roots, as paths from the top of the repository.
type VarFiles struct {
	Old []string `json:"old,omitempty"`
	New []string `json:"new,omitempty"`
}

// Of returns the files for a configuration.
func (v VarFiles) Of(code Code) []string {
	if code == NewHalf {
		return v.New
	}
	return v.Old
}

// PlanRequest asks for a plan.
type PlanRequest struct {
	Code     Code
	VarFiles VarFiles
	// State is the state to plan. Cluster is the old half's, whose outputs the new half reads.
	State, Cluster *state.File
	RefreshOnly    bool
}

// Planner makes plans, and applies none.
type Planner interface {
	// UsesCopies is false for a server, which plans the states that it holds and not those of a request.
	UsesCopies() bool
	Plan(ctx context.Context, request PlanRequest) (*proof.Plan, error)
}

// ErrStopped is in the error for a plan that a run task or a policy stopped.
var ErrStopped = errors.New("a run task or a policy stopped the plan")

// ErrDiffers is in the error for a half whose plan has differences that the old code does not.
var ErrDiffers = errors.New("would make changes that the old code does not")

// planBaseline plans the old code on the whole state. Of several sets of var files, it
// takes the one that leaves the fewest differences.
func (t *Transfer) planBaseline(ctx context.Context, whole *state.File) error {
	t.varFiles = t.Candidates[0]
	t.baseline = nil
	var best *proof.Plan
	var failure error
	for _, candidate := range t.Candidates {
		t.Say("planning the old code%s", with(candidate.Old))
		plan, err := t.Planner.Plan(ctx, PlanRequest{Code: Unpatched, VarFiles: candidate, State: whole})
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			isCloser := errors.Is(err, ErrStopped) && !errors.Is(failure, ErrStopped)
			if best == nil && (failure == nil || isCloser) {
				failure = err
				t.varFiles = candidate
			}
		case best == nil || len(plan.Differences) < len(best.Differences):
			best = plan
			t.varFiles = candidate
		}
		if best != nil && len(best.Differences) == 0 {
			return nil
		}
	}
	if best == nil {
		t.Say("the old code gave no plan, so no difference will be accepted: %v", failure)
		return nil
	}
	t.baseline = best.Differences
	t.Say("the old code%s already has these differences, which will be accepted and not applied:%s",
		with(t.varFiles.Old), listDifferences(t.baseline))
	return nil
}

func with(files []string) string {
	if len(files) == 0 {
		return ""
	}
	return " with " + text.Some(files, len(files), text.Line)
}

func listDifferences(differences []proof.Difference) string {
	var lines []string
	for _, d := range differences {
		lines = append(lines, d.String())
	}
	return list(lines)
}

// proveOldHalf plans the old root without the workloads, and gives it the outputs that the patch adds.
func (t *Transfer) proveOldHalf(ctx context.Context) error {
	request := PlanRequest{Code: OldHalf, VarFiles: t.varFiles, State: t.oldHalf}
	plan, err := t.prove(ctx, t.Old.Dir, request, func(address string) string { return address })
	if err != nil {
		return err
	}
	isNew := func(name string) bool { return t.oldHalf.Outputs[name] == nil }
	hasNewOutputs := slices.ContainsFunc(slices.Collect(maps.Keys(plan.Outputs)), isNew)
	if len(plan.Differences) > 0 && hasNewOutputs {
		// That plan's outputs are as they would be after an apply, and the state must have them as they are now.
		t.Say("reading the outputs of %s", t.Old.Dir)
		request.RefreshOnly = true
		refreshed, err := t.Planner.Plan(ctx, request)
		if err != nil {
			return fmt.Errorf("the refresh-only plan of %s failed: %w", t.Old.Dir, err)
		}
		for name := range plan.Outputs {
			plan.Outputs[name] = refreshed.Outputs[name]
			if isNew(name) && plan.Outputs[name] == nil {
				t.awaited = append(t.awaited, name)
			}
		}
	}
	t.oldHalf = t.oldHalf.With(t.oldHalf.Objects, declared(plan, t.oldHalf.Outputs))
	return nil
}

// proveNewHalf plans the new root, and gives it the outputs that moved.
func (t *Transfer) proveNewHalf(ctx context.Context) error {
	request := PlanRequest{Code: NewHalf, VarFiles: t.varFiles, State: t.newHalf, Cluster: t.oldHalf}
	plan, err := t.prove(ctx, t.New.Dir, request, func(address string) string {
		instance, _ := addr.ParseInstance(address)
		// An object that the old root does not get back has no difference there to go by.
		before, _ := t.back.Destination(instance)
		return before.String()
	})
	if err != nil && len(t.awaited) > 0 {
		slices.Sort(t.awaited)
		return fmt.Errorf("%w\nThese outputs of %s have no value yet. If what they come from is still to be created, "+
			"revert the patch and apply that first:%s", err, t.Old.Dir, list(t.awaited))
	}
	if err != nil {
		return err
	}
	t.newHalf = t.newHalf.With(t.newHalf.Objects, declared(plan, t.newHalf.Outputs, t.record.Outputs))
	return nil
}

// declared returns the outputs that a plan's root declares. One that a state already has keeps
// its value, since other roots read it and a change to it would be an apply.
func declared(plan *proof.Plan, existing ...state.Outputs) state.Outputs {
	outputs := state.Outputs{}
	for name := range plan.Outputs {
		for _, source := range append(existing, plan.Outputs) {
			if source[name] != nil {
				outputs[name] = source[name]
				break
			}
		}
	}
	return outputs
}

// prove plans a half, and refuses a difference that the old code does not have.
func (t *Transfer) prove(
	ctx context.Context, dir string, request PlanRequest, before func(address string) string,
) (*proof.Plan, error) {
	t.Say("planning %s", dir)
	plan, err := t.Planner.Plan(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("the plan of %s failed: %w", dir, err)
	}
	if omitted := plan.Omitted(request.State); len(omitted) > 0 {
		return nil, fmt.Errorf("the plan of %s proves nothing, since it leaves out these objects:%s\n"+
			"Remove any -target from TF_CLI_ARGS and the like", dir, list(state.Names(omitted)))
	}
	added := t.baseline.Added(plan.Differences, before)
	isNewObject := func(d proof.Difference) bool { return !t.baseline.Has(before(d.Address)) }
	if len(added) > 0 && !slices.ContainsFunc(added, isNewObject) && t.whole != nil {
		t.repeatBaseline(ctx)
		added = t.baseline.Added(plan.Differences, before)
	}
	if len(added) > 0 {
		return nil, fmt.Errorf("the plan of %s %w:%s", dir, ErrDiffers, listDifferences(added))
	}
	return plan, nil
}

// repeatBaseline plans the old code once more, to learn which of its values differ from plan to plan.
func (t *Transfer) repeatBaseline(ctx context.Context) {
	t.Say("planning the old code again")
	plan, err := t.Planner.Plan(ctx, PlanRequest{Code: Unpatched, VarFiles: t.varFiles, State: t.whole})
	if err == nil {
		t.baseline = t.baseline.Repeated(plan.Differences)
	}
	t.whole = nil
}
