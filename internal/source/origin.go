package source

import (
	"context"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// callOrigin is a module call's source and version. Terraform 1.15 and OpenTofu
// allow locals and variables in both:
//
//	source = "${local.modules}/cluster"
type callOrigin struct{ source, version model.Expr }

// originReader works out the sources and versions of one root's calls, while its modules are being read.
type originReader struct {
	withVariables, withoutVariables *eval.Evaluator
	// computed counts the sources and versions that were not plain text.
	computed int
}

func newOriginReader(ctx context.Context, root *model.Root) *originReader {
	return &originReader{withVariables: eval.New(ctx, root, false), withoutVariables: eval.New(ctx, root, true)}
}

// resolve sets the source and the version of each call in the module that the calls
// lead to. A source that is not known stays empty, so that its module counts as unread.
func (r *originReader) resolve(m decoded, calls []string) {
	for name, origin := range m.origins {
		call := m.Calls[name]
		call.Source, _ = r.text(origin.source, calls, call)
		version, known := r.text(origin.version, calls, call)
		if !known {
			version = catalog.UnknownVersion
		}
		call.Version = version
	}
}

func (r *originReader) text(expr model.Expr, calls []string, call *model.Call) (text string, known bool) {
	if plain, ok := plainText(expr); ok || expr == nil {
		return plain, true
	}
	r.computed++
	module := addr.ModuleOf(calls)
	env := r.withVariables.Scope(module).Env()
	value := env.Value(expr)
	if !value.IsKnown() {
		call.UnsetVariables = append(call.UnsetVariables, eval.UnsetVariables(env.Origins(expr, nil))...)
		return "", false
	}
	if !r.withoutVariables.Scope(module).Env().Value(expr).IsKnown() {
		call.ChosenByVariable = true
	}
	text, _ = eval.Text(value)
	return text, true
}
