package gate

import (
	"context"
	"errors"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/plan"
	"github.com/plangate/plangate/internal/trace"
)

// TracePlan returns the subject's one plan and the facts about it. The plan has the
// values of the resources that the tracer reads, and of those that keep asks for.
func (g *Gate) TracePlan(
	ctx context.Context, subject Subject, keep func(addr.Resource) bool,
) (root *model.Root, facts *trace.Facts, err error) {
	defer guard(&err)
	known := g.Settings.Catalog()
	wanted := func(r addr.Resource, occasion model.Occasion) bool { return known.NeedsValues(r, occasion) || keep(r) }
	roots, err := plan.Read(subject.Plan, wanted)
	if err != nil {
		return nil, nil, err
	}
	if len(roots) > 1 {
		return nil, nil, errors.New("the file holds several plans; pass one")
	}
	in, err := g.inspectPlan(ctx, subject, roots[0])
	return in.root, in.facts, err
}

// TraceSource returns the facts about a root module's source: first with the variables
// that the root module gives itself, and then with every variable unknown, which
// shows what another workspace could switch on.
func (g *Gate) TraceSource(ctx context.Context, place Source) (all []*trace.Facts, err error) {
	defer guard(&err)
	layouts, err := place.layouts(nil)
	if err != nil {
		return nil, err
	}
	l := layouts[0]
	l.options.OpenTofu = true
	reading, err := l.reader.Read(ctx, l.dir, l.options)
	if err != nil {
		return nil, err
	}
	for _, root := range []*model.Root{reading.Root, withoutValues(reading.Root)} {
		facts, err := trace.Trace(ctx, root, trace.Options{Catalog: g.Settings.Catalog()})
		if err != nil {
			return nil, err
		}
		all = append(all, facts)
	}
	return all, nil
}

func withoutValues(root *model.Root) *model.Root {
	stripped := *root
	stripped.Variables = nil
	stripped.VariablesUnknown = true
	return &stripped
}
