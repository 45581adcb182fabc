package eval

import (
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// HCL has no evaluation limit of its own, and a few lines of it can ask for
// more memory than there is. So each place where a value can be repeated or
// grow is wrapped in a meter, which charges the value's size to the evaluator.

// meterVariable carries the meter in a context. No reference can spell it.
const meterVariable = "#meter"

var meterType = cty.Capsule("meter", reflect.TypeFor[meter]())

// meter serves one evaluation of one expression.
type meter struct {
	*Evaluator
	// searched holds the collections that are the same in every turn of a loop.
	searched map[*hclsyntax.ParenthesesExpr]cty.Value
}

type metered struct {
	*hclsyntax.ParenthesesExpr
	// once is set on a collection that a loop searches and does not change, as in
	//
	//	[for name in var.names : name if contains(local.allowed, name)]
	//
	// It is evaluated and charged once. The searching function charges its own work.
	once bool
	// filter is set on the collection of a loop that only looks for an element.
	filter *filter
}

var searchingFunctions = []string{"contains", "element", "index", "length", "lookup"}

// Meter prepares a parsed expression for evaluation under the limits. The
// source reader calls it once on every expression that it reads.
func Meter(expr hclsyntax.Expression) hclsyntax.Expression {
	var loopVariables []string
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.ForExpr:
			loopVariables = append(loopVariables, node.KeyVar, node.ValVar)
			wrapLoop(node)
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
			readTypeArgument(node)
			wrapArguments(node, loopVariables)
		}
		return nil
	})
	return expr
}

// wrap leaves small constants bare, since most expressions are little else.
func wrap(places ...*hclsyntax.Expression) {
	const small = 64
	for _, place := range places {
		literal, isLiteral := (*place).(*hclsyntax.LiteralValueExpr)
		if *place == nil || (isLiteral && size(literal.Val, small) <= small) {
			continue
		}
		*place = metered{ParenthesesExpr: &hclsyntax.ParenthesesExpr{Expression: *place, SrcRange: (*place).Range()}}
	}
}

func wrapLoop(loop *hclsyntax.ForExpr) {
	filter := filterOf(loop)
	wrap(&loop.CollExpr, &loop.KeyExpr, &loop.ValExpr, &loop.CondExpr)
	if collection, ok := loop.CollExpr.(metered); ok {
		collection.filter = filter
		loop.CollExpr = collection
	}
}

func wrapArguments(call *hclsyntax.FunctionCallExpr, loopVariables []string) {
	for i := range call.Args {
		wrap(&call.Args[i])
	}
	searches := len(call.Args) > 0 && !call.ExpandFinal && slices.Contains(searchingFunctions, call.Name)
	if !searches || len(loopVariables) == 0 {
		return
	}
	if collection, ok := call.Args[0].(metered); ok {
		collection.once = !slices.ContainsFunc(collection.Variables(), func(reference hcl.Traversal) bool {
			return slices.Contains(loopVariables, reference.RootName())
		})
		call.Args[0] = collection
	}
}

// Unwrap takes the meter off an expression.
func Unwrap(expr hclsyntax.Expression) hclsyntax.Expression {
	if wrapped, ok := expr.(metered); ok {
		return wrapped.Expression
	}
	return expr
}

func (m metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	for outer := ctx; outer != nil; outer = outer.Parent() {
		if capsule, ok := outer.Variables[meterVariable]; ok {
			return capsule.EncapsulatedValue().(*meter).evaluate(m, ctx)
		}
	}
	return m.Expression.Value(ctx)
}

func (m *meter) evaluate(expr metered, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if !m.spend(4) {
		return cty.DynamicVal, nil
	}
	if value, ok := m.searched[expr.ParenthesesExpr]; ok {
		return value, nil
	}
	value, diagnostics := expr.Expression.Value(ctx)
	value = m.shared.narrowed(value, expr.filter, ctx)
	if !m.measure(value) || !m.spend(16*len(diagnostics)) {
		return cty.DynamicVal, nil
	}
	if expr.once && len(diagnostics) == 0 {
		if m.searched == nil {
			m.searched = map[*hclsyntax.ParenthesesExpr]cty.Value{}
		}
		m.searched[expr.ParenthesesExpr] = value
	}
	return value, diagnostics
}

// measure charges a value's size, and reports whether evaluation may go on.
func (e *Evaluator) measure(value cty.Value) bool {
	return e.err == nil && e.spend(e.shared.size(value, maxWork-e.work))
}

func size(value cty.Value, limit int) int { return (*Shared)(nil).size(value, limit) }

// size stops counting once it is past the limit, since values that share their
// parts can be exponentially larger than the memory they take.
func (s *Shared) size(value cty.Value, limit int) int {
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
	if known, ok := s.sizeOf(value); ok {
		return known / sharedDiscount
	}
	total := 1
	for _, element := range value.Elements() {
		total += 1 + s.size(element, limit-total)
		if total > limit {
			break
		}
	}
	return total
}
