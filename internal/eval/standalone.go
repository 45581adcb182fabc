package eval

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/model"
)

// Standalone evaluates expressions that belong to no module, such as Terragrunt's,
// with Terraform's functions and under the same limits.
type Standalone struct{ evaluator *Evaluator }

// Function is one that a caller adds. It is called only with known arguments.
type Function func(args []cty.Value) (cty.Value, error)

// NewStandalone returns an evaluator, which is not safe for concurrent use.
func NewStandalone(ctx context.Context) Standalone {
	return Standalone{New(ctx, &model.Root{}, false)}
}

// Err returns the limit or cancellation that cut evaluation short.
func (s Standalone) Err() error { return s.evaluator.Err() }

// Afford charges a value that the caller built, and reports whether evaluation may go on.
func (s Standalone) Afford(value cty.Value) bool { return s.evaluator.measure(value) }

// Value evaluates an expression, and reports whether it is free of errors. Any
// variable or function that is neither given nor Terraform's is unknown.
func (s Standalone) Value(
	expr hclsyntax.Expression, variables map[string]cty.Value, functions map[string]Function,
) (cty.Value, bool) {
	e := s.evaluator
	ctx := e.newContext(map[string]cty.Value{})
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		e.spend(1)
		switch node := node.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			name := node.Traversal.RootName()
			ctx.Variables[name] = cty.DynamicVal
			if value, ok := variables[name]; ok {
				ctx.Variables[name] = value
			}
		case *hclsyntax.FunctionCallExpr:
			ctx.Functions[node.Name] = e.function(node.Name)
			if own := functions[node.Name]; own != nil {
				ctx.Functions[node.Name] = define(0, whenKnown(implementation(own)))
			}
		}
		return nil
	})
	if e.Err() != nil {
		return cty.DynamicVal, true
	}
	value, diagnostics := expr.Value(ctx)
	if !e.measure(value) || diagnostics.HasErrors() {
		return cty.DynamicVal, !diagnostics.HasErrors()
	}
	return value, true
}
