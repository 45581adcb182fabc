package terragrunt

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// scope is where expressions are evaluated: a file, and the names that it sees.
type scope struct {
	*file
	// variables may hold placeholders. forHCL holds the same with unknown values in
	// their place, for HCL's own evaluation.
	variables, forHCL map[string]cty.Value
}

// with returns a scope that also has the name.
func (s scope) with(name string, value cty.Value) scope {
	inner := scope{file: s.file, variables: map[string]cty.Value{}, forHCL: map[string]cty.Value{}}
	maps.Copy(inner.variables, s.variables)
	maps.Copy(inner.forHCL, s.forHCL)
	inner.variables[name] = value
	inner.forHCL[name] = cty.DynamicVal
	if s.evaluator.Afford(value) {
		inner.forHCL[name] = withUnknowns(value)
	}
	return inner
}

// value evaluates an expression as far as it can, with a placeholder for each
// part that is unknown or fails. A nil expression gives cty.NilVal.
func (s scope) value(expr model.Expr) cty.Value {
	switch expr := expr.(type) {
	case nil:
		return cty.NilVal
	case model.Object:
		all := map[string]cty.Value{}
		for name, attribute := range expr {
			all[name] = s.value(attribute)
		}
		return cty.ObjectVal(all)
	case model.List:
		all := make([]cty.Value, len(expr))
		for i, element := range expr {
			all[i] = s.value(element)
		}
		return cty.TupleVal(all)
	case hclsyntax.Expression:
		if whole, _ := s.evaluate(expr); whole.IsWhollyKnown() {
			return whole
		}
		if s.evaluator.Err() != nil {
			return unknown
		}
		if partial := s.partial(eval.Unwrap(expr)); s.evaluator.Afford(partial) {
			return partial
		}
	}
	return unknown
}

func (s scope) evaluate(expr hclsyntax.Expression) (value cty.Value, isValid bool) {
	return s.evaluator.Value(expr, s.forHCL, s.functions)
}

func (s scope) values(exprs []hclsyntax.Expression) []cty.Value {
	all := make([]cty.Value, len(exprs))
	for i, expr := range exprs {
		all[i] = s.value(expr)
	}
	return all
}

// partial descends into an expression that is not wholly known.
func (s scope) partial(expr hclsyntax.Expression) cty.Value {
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return s.value(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return s.value(expr.Wrapped)
	case *hclsyntax.TemplateExpr:
		return joined(s.values(expr.Parts))
	case *hclsyntax.TemplateJoinExpr:
		if parts := s.value(expr.Tuple); isCollection(parts) {
			return joined(elements(parts))
		}
		// A %{ for } over something unknown stands for whole lines.
		return cty.StringVal("\n" + unknownText + "\n")
	case *hclsyntax.TupleConsExpr:
		return cty.TupleVal(s.values(expr.Exprs))
	case *hclsyntax.ObjectConsExpr:
		return s.object(expr)
	case *hclsyntax.ScopeTraversalExpr:
		return s.reference(expr.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return traverse(s.value(expr.Source), expr.Traversal)
	case *hclsyntax.IndexExpr:
		collection := s.value(expr.Collection)
		if key := s.value(expr.Key); !hasPlaceholder(key) {
			return traverse(collection, hcl.Traversal{hcl.TraverseIndex{Key: key}})
		}
		return placeholderFor(collection)
	case *hclsyntax.SplatExpr:
		return placeholderFor(s.value(expr.Source))
	case *hclsyntax.ConditionalExpr:
		return s.conditional(expr)
	case *hclsyntax.ForExpr:
		return s.loop(expr)
	case *hclsyntax.FunctionCallExpr:
		return s.call(expr)
	}
	return unknown
}

func joined(parts []cty.Value) cty.Value {
	var all strings.Builder
	for _, part := range parts {
		text, ok := eval.Text(part)
		if !ok {
			text = unknownText
		}
		all.WriteString(text)
	}
	return cty.StringVal(all.String())
}

func (s scope) object(expr *hclsyntax.ObjectConsExpr) cty.Value {
	all := map[string]cty.Value{}
	for _, item := range expr.Items {
		key, _ := s.evaluate(item.KeyExpr)
		if name, ok := eval.Text(key); ok {
			all[name] = s.value(item.ValueExpr)
		} else {
			all[otherKeys] = unknown
		}
	}
	return cty.ObjectVal(all)
}

func (s scope) reference(traversal hcl.Traversal) cty.Value {
	value, ok := s.variables[traversal.RootName()]
	if !ok {
		return unknown
	}
	return traverse(value, traversal[1:])
}

// traverse selects from a value. Any part of a placeholder is that placeholder.
func traverse(value cty.Value, traversal hcl.Traversal) cty.Value {
	for _, step := range traversal {
		if isPlaceholder(value) {
			return value
		}
		next, diagnostics := step.TraversalStep(value)
		if diagnostics.HasErrors() {
			if others, ok := attributes(value)[otherKeys]; ok {
				return others
			}
			return unknown
		}
		value = next
	}
	return value
}

// condition identifies an unknown condition by its place.
type condition hcl.Range

// assumptions are the unknown conditions that one reading takes to be false.
type assumptions map[condition]bool

func (a assumptions) withFalse(c condition) assumptions {
	more := maps.Clone(a)
	more[c] = true
	return more
}

// conditional follows one branch where the branches are code, since a placeholder
// would hide both. The unit is then read again with the other branch.
//
//	contents = get_env("CI") == "" ? file("laptop.tf") : file("runner.tf")
func (s scope) conditional(expr *hclsyntax.ConditionalExpr) cty.Value {
	switch decided, _ := eval.Text(s.value(expr.Condition)); decided {
	case "true":
		return s.value(expr.TrueResult)
	case "false":
		return s.value(expr.FalseResult)
	}

	wasPeeking := s.peeking
	s.peeking = true
	branches := s.values([]hclsyntax.Expression{expr.TrueResult, expr.FalseResult})
	s.peeking = wasPeeking
	codeBranch := slices.IndexFunc(branches, isCode)
	if codeBranch < 0 {
		return placeholderFor(branches...)
	}
	s.unshareable++
	if s.peeking {
		return branches[codeBranch]
	}

	met := condition(expr.Condition.Range())
	s.conditions = append(s.conditions, met)
	if s.assumedFalse[met] {
		return s.value(expr.FalseResult)
	}
	return s.value(expr.TrueResult)
}

// isCode reports whether a value could be HCL that sets an argument or opens a block.
func isCode(value cty.Value) bool {
	text, _ := textOf(value)
	return strings.ContainsAny(text, "={")
}

func (s scope) loop(expr *hclsyntax.ForExpr) cty.Value {
	collection := s.value(expr.CollExpr)
	if !isCollection(collection) || hasUnknownKeys(collection) {
		return placeholderFor(collection)
	}
	var list []cty.Value
	object := map[string]cty.Value{}
	for key, element := range collection.Elements() {
		inner := s.with(expr.KeyVar, key).with(expr.ValVar, element)
		if expr.CondExpr != nil {
			keep, _ := eval.Text(inner.value(expr.CondExpr))
			if keep == "false" {
				continue
			}
			if keep != "true" {
				return unknown
			}
		}
		if expr.KeyExpr == nil {
			list = append(list, inner.value(expr.ValExpr))
			continue
		}
		name, ok := knownText(joined([]cty.Value{inner.value(expr.KeyExpr)}))
		if !ok || expr.Group {
			return unknown
		}
		object[name] = inner.value(expr.ValExpr)
	}
	if expr.KeyExpr == nil {
		return cty.TupleVal(list)
	}
	return cty.ObjectVal(object)
}
