package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/internal/addr"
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
		if plans[i].input = ast.NewObject(); inputs != nil {
			plans[i].input = inputs[i]
		}
	}
	return plans, nil
}

// Trace returns the subject's one plan, with every resource's values, and the
// facts about it.
func (g *Gate) Trace(ctx context.Context, subject Subject) (root *model.Root, facts *trace.Facts, err error) {
	defer guard(&err)
	roots, err := plan.Read(subject.Plan, func(addr.Resource) bool { return true })
	if err != nil {
		return nil, nil, err
	}
	if len(roots) > 1 {
		return nil, nil, errors.New("the file holds several plans; pass one")
	}
	in, err := g.inspectPlan(ctx, subject, roots[0])
	return roots[0], in.facts, err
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
	if inputErr := group.Wait(); err == nil {
		err = inputErr
	}
	return roots, inputs, err
}

// inspectPlan opens source only for a plan with something that source can explain.
func (g *Gate) inspectPlan(ctx context.Context, subject Subject, root *model.Root) (inspection, error) {
	options := trace.Options{Catalog: g.Settings.Catalog()}
	facts, err := trace.Trace(ctx, root, options)
	in := inspection{facts: facts, openTofu: root.Plan.OpenTofu}
	if err != nil || subject.Source == nil || !facts.NeedsSource {
		return in, err
	}
	reading, err := readFor(ctx, subject, root)
	switch {
	case ctx.Err() != nil:
		return in, context.Cause(ctx)
	case subject.SourceGuessed && errors.Is(err, source.ErrNoFiles):
		return in, nil
	case errors.Is(err, terragrunt.ErrNoWorkingCopy):
		in.notices = []string{"Judged from the plan alone, since " + err.Error() + "."}
		return in, nil
	case err == nil:
		in.notices = notices(merge.Into(ctx, root, reading.Root))
		facts, err = trace.Trace(ctx, root, options)
		err = cmp.Or(err, reading.Unkept())
		if err == nil {
			in.facts = facts
			return in, nil
		}
	}
	in.facts.SourceUnreadable = true
	in.notices = []string{"The source could not be read, so the plan was checked alone: " + text.Span(err.Error())}
	return in, context.Cause(ctx)
}

func readFor(ctx context.Context, subject Subject, root *model.Root) (source.Reading, error) {
	place, err := subject.Source()
	if err != nil {
		return source.Reading{}, err
	}
	return place.Reader.Read(ctx, place.Dir, source.Options{OpenTofu: root.Plan.OpenTofu})
}

func notices(report merge.Report) []string {
	var all []string
	for _, kind := range []struct {
		modules []addr.Module
		why     string
	}{{report.Differing, "does not match the plan"}, {report.Absent, "is not there"}} {
		const most = 3
		var names []string
		for _, module := range kind.modules[:min(len(kind.modules), most)] {
			if module == "" {
				names = append(names, "the root module")
			} else {
				names = append(names, text.Span(string(module)))
			}
		}
		if more := len(kind.modules) - most; more > 0 {
			names = append(names, fmt.Sprintf("and %d more", more))
		}
		if len(names) > 0 {
			all = append(all, fmt.Sprintf("Judged from the plan alone, since the source %s: %s.", kind.why, strings.Join(names, ", ")))
		}
	}
	return all
}
