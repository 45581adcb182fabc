package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// result returns the value of an expression whose inputs have these origins.
//
// An input can be unknown although it is traced to a constant. A document is unknown
// as a whole if any part of it is, so the argument of lower is unknown here:
//
//	lower(yamldecode(yamlencode([aws_eks_cluster.main.endpoint, "HTTPS://HUB"]))[1])
//
// A call or a template is then evaluated with the constants in place.
func (env Env) result(expr model.Expr, inputs []Origin) cty.Value {
	value := env.Value(expr)
	inDoubt := func(o Origin) bool { return !o.isConstant() }
	if value.IsWhollyKnown() || slices.ContainsFunc(inputs, inDoubt) {
		return value
	}
	switch expr := expr.(type) {
	case *hclsyntax.FunctionCallExpr:
		call := *expr
		call.Args = env.withConstants(expr.Args)
		return env.Value(&call)
	case *hclsyntax.TemplateExpr:
		template := *expr
		template.Parts = env.withConstants(expr.Parts)
		return env.Value(&template)
	}
	return value
}

func (o Origin) isConstant() bool {
	return o.Kind == Literal && o.isExact() && o.Value.IsWhollyKnown()
}

func (env Env) withConstants(inputs []hclsyntax.Expression) []hclsyntax.Expression {
	filled := slices.Clone(inputs)
	for i, input := range inputs {
		value, accepted := env.attempt(input)
		if accepted && !value.IsWhollyKnown() {
			filled[i] = &hclsyntax.LiteralValueExpr{Val: env.filledIn(value, input, nil)}
		}
	}
	return filled
}

// filledIn takes the part of an input at the path, and replaces what is unknown in it with constants.
func (env Env) filledIn(part cty.Value, input model.Expr, path addr.Path) cty.Value {
	switch {
	case part.IsWhollyKnown() || part.Type().IsSetType():
		return part
	case isCollection(part):
		return withElements(part, func(key cty.Value) cty.Value {
			step := addr.Path{StepOf(key)}
			return env.filledIn(Select(part, step)[0], input, step.Under(path...))
		})
	}
	origins := env.Origins(input, path)
	if len(origins) != 1 || !origins[0].isConstant() {
		return part
	}
	// The list ["a"] has the same one origin as the string "a".
	elements := env.Origins(input, addr.Path{addr.Every}.Under(path...))
	if len(elements) > 0 {
		return part
	}
	return origins[0].Value
}
