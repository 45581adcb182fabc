package eval

import (
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// HCL has no evaluation limit of its own, and a few lines of it can ask for
// more memory than there is. So each place where a value can be repeated or
// grow is wrapped in a meter, which charges the value's size to the evaluator.

// meterVariable carries the evaluator in a context. No reference can spell it.
const meterVariable = "#meter"

var meterType = cty.Capsule("meter", reflect.TypeFor[Evaluator]())

type metered struct{ *hclsyntax.ParenthesesExpr }

// Meter prepares a parsed expression for evaluation under the limits. The
// source reader calls it once on every expression that it reads.
func Meter(expr hclsyntax.Expression) hclsyntax.Expression {
	wrap := func(places ...*hclsyntax.Expression) {
		for _, place := range places {
			if literal, ok := (*place).(*hclsyntax.LiteralValueExpr); *place != nil && (!ok || size(literal.Val, 64) > 64) {
				*place = metered{&hclsyntax.ParenthesesExpr{Expression: *place, SrcRange: (*place).Range()}}
			}
		}
	}
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.ForExpr:
			wrap(&node.CollExpr, &node.KeyExpr, &node.ValExpr, &node.CondExpr)
		case *hclsyntax.SplatExpr:
			wrap(&node.Source)
		case *hclsyntax.IndexExpr:
			wrap(&node.Key)
		case *hclsyntax.ConditionalExpr:
			wrap(&node.TrueResult, &node.FalseResult)
		case *hclsyntax.BinaryOpExpr:
			wrap(&node.LHS, &node.RHS)
		case *hclsyntax.TemplateExpr:
			for i := range node.Parts {
				wrap(&node.Parts[i])
			}
		case *hclsyntax.FunctionCallExpr:
			for i := range node.Args {
				wrap(&node.Args[i])
			}
		}
		return nil
	})
	return expr
}

func (m metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	for c := ctx; c != nil; c = c.Parent() {
		if capsule, ok := c.Variables[meterVariable]; ok {
			e := capsule.EncapsulatedValue().(*Evaluator)
			if !e.spend(4) {
				return cty.DynamicVal, nil
			}
			if value, diagnostics := m.Expression.Value(ctx); e.measure(value) && e.spend(16*len(diagnostics)) {
				return value, diagnostics
			}
			return cty.DynamicVal, nil
		}
	}
	return m.Expression.Value(ctx)
}

// measure charges a value's size, and reports whether evaluation may go on.
func (e *Evaluator) measure(value cty.Value) bool {
	return e.err == nil && e.spend(size(value, maxWork-e.work))
}

// size stops counting once it is past the limit, since values that share their
// parts can be exponentially larger than the memory they take.
func size(value cty.Value, limit int) int {
	switch {
	case !value.IsKnown() || value.IsNull():
		return 1
	case value.Type() == cty.String:
		return 1 + len(value.AsString())/16
	case value.Type() == cty.Number:
		// Printing a number takes time that is quadratic in its digits.
		exponent := value.AsBigFloat().MantExp(nil) / 64
		return 1 + exponent*exponent
	case !value.CanIterateElements():
		return 1
	}
	total := 1
	for _, element := range value.Elements() {
		if total += 1 + size(element, limit-total); total > limit {
			break
		}
	}
	return total
}
