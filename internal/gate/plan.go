package gate

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/open-policy-agent/opa/v1/ast"
	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/internal/merge"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/plan"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/terragrunt"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace"
)

func (g *Gate) inspectPlans(ctx context.Context, subject Subject, combined bool) ([]inspection, error) {
	roots, inputs, err := g.read(subject.Plan, combined)
	if err != nil {
		return nil, err
	}
	plans := make([]inspection, len(roots))
	for i, root := range roots {
		if plans[i], err = g.inspectPlan(ctx, subject, root); err != nil {
			return nil, err
		}
		plans[i].input = ast.NewObject()
		if inputs != nil {
			plans[i].input = inputs[i]
		}
	}
	return plans, nil
}

// read feeds one pass over the input to the plan reader and, beside it, to the
// builder of the policies' input.
func (g *Gate) read(r io.Reader, combined bool) (roots []*model.Root, inputs []ast.Value, err error) {
	keep := g.Settings.Catalog().NeedsValues
	if g.Policies == nil || !g.Policies.NeedsPlan() {
		roots, err = plan.Read(r, keep)
		return roots, nil, err
	}
	var group errgroup.Group
	copied, copier := io.Pipe()
	defer copier.Close()
	group.Go(func() (err error) {
		// Draining lets the plan reader reach the fault and name it.
		defer io.Copy(io.Discard, copied) //nolint:errcheck // The pipe only ends.
		defer guard(&err)
		inputs, err = g.Policies.Read(copied, combined)
		return err
	})
	roots, err = plan.Read(io.TeeReader(r, copier), keep)
	_ = copier.Close()
	inputErr := group.Wait()
	if err == nil {
		err = inputErr
	}
	return roots, inputs, err
}

// inspectPlan opens source only for a plan with something to trace. Source that
// cannot be used leaves the plan to be judged alone.
func (g *Gate) inspectPlan(ctx context.Context, subject Subject, root *model.Root) (inspection, error) {
	var (
		notices    []string
		unreadable bool
	)
	if subject.Source != nil && trace.Concerns(root, g.Settings.Catalog()) {
		in, err := g.inspectWithSource(ctx, subject, root)
		switch {
		case err == nil || ctx.Err() != nil:
			return in, context.Cause(ctx)
		case subject.SourceGuessed && errors.Is(err, source.ErrNoFiles):
		case errors.Is(err, terragrunt.ErrNoWorkingCopy):
			notices = []string{"Judged from the plan alone, since " + err.Error() + "."}
		default:
			unreadable = true
			notices = []string{"The source could not be read, so the plan was checked alone: " + text.Cause(err)}
		}
	}
	facts, err := g.trace(ctx, subject, root, false)
	if err != nil {
		return inspection{}, err
	}
	facts.SourceUnreadable = unreadable
	return inspection{root: root, facts: facts, notices: notices, openTofu: root.Plan.OpenTofu}, nil
}

func (g *Gate) inspectWithSource(ctx context.Context, subject Subject, planned *model.Root) (inspection, error) {
	place, err := subject.Source()
	// A unit's environment counts even where the plan is then judged without its source.
	planned.Wrapper = place.Wrapper
	if err != nil {
		return inspection{}, err
	}
	options := source.Options{OpenTofu: planned.Plan.OpenTofu, Planned: planned.Variables}
	reading, err := place.Reader.Read(ctx, place.Dir, options)
	if err != nil {
		return inspection{}, err
	}
	root, report := merge.Over(ctx, planned, reading.Root)
	facts, err := g.trace(ctx, subject, root, false)
	in := inspection{root: root, facts: facts, notices: mergeNotices(report), openTofu: options.OpenTofu}
	return in, cmp.Or(err, reading.Unkept())
}
