package eval

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/internal/model"
)

// Value evaluates what is constant in an expression. The rest is unknown, and
// so is an expression that fails.
func (env Env) Value(expr model.Expr) cty.Value {
	value, _ := env.attempt(expr)
	return value
}

// attempt is Value, and also reports whether Terraform would accept the expression.
func (env Env) attempt(expr model.Expr) (cty.Value, bool) {
	e := env.scope.evaluator
	if !e.spend(1) {
		return cty.DynamicVal, true
	}
	switch expr := expr.(type) {
	case model.JSON:
		return e.decode(expr), true
	case *hclsyntax.LiteralValueExpr:
		return expr.Val, true
	case model.Object:
		attributes := map[string]cty.Value{}
		for name, argument := range expr {
			attributes[name] = env.Value(argument)
		}
		return cty.ObjectVal(attributes), true
	case model.List:
		return env.list(expr), true
	case hclsyntax.Expression:
		value, diagnostics := expr.Value(env.context(expr))
		_, isObject := expr.(*hclsyntax.ObjectConsExpr)
		if !e.measure(value) || diagnostics.HasErrors() && !isObject {
			return cty.DynamicVal, !diagnostics.HasErrors()
		}
		return value, true
	}
	return cty.DynamicVal, true
}

func (env Env) list(list model.List) cty.Value {
	var elements []cty.Value
	for _, element := range list {
		dynamic, ok := element.(*model.Dynamic)
		if !ok {
			elements = append(elements, env.Value(element))
			continue
		}
		blocks, known := env.expand(dynamic)
		if !known {
			return cty.DynamicVal
		}
		for _, inner := range blocks {
			elements = append(elements, inner.Value(dynamic.Content))
		}
	}
	return cty.TupleVal(elements)
}

// expand returns the environment of each block that a dynamic block makes, or
// one environment for all of them if they are not known.
func (env Env) expand(dynamic *model.Dynamic) (blocks []Env, known bool) {
	collection := env.Value(dynamic.ForEach)
	if !collection.IsKnown() || collection.IsNull() || !collection.CanIterateElements() || collection.LengthInt() > maxKeys {
		return []Env{env.withPair(dynamic.Iterator, dynamic.ForEach, cty.DynamicVal, cty.DynamicVal)}, false
	}
	for key, element := range collection.Elements() {
		blocks = append(blocks, env.withPair(dynamic.Iterator, dynamic.ForEach, key, element))
	}
	return blocks, true
}

// Select returns the values at a path into an expression, evaluating as little
// of the rest as it can.
func (env Env) Select(expr model.Expr, path Path) []cty.Value {
	if object, ok := expr.(model.Object); ok && len(path) > 0 {
		if argument := object[string(path[0])]; argument != nil {
			return env.Select(argument, path[1:])
		}
		return nil
	}
	return Select(env.Value(expr), path)
}

// context holds only what the expression refers to. Evaluating a whole module
// or resource would cost more, and meet cycles that Terraform does not have.
func (env Env) context(expr hclsyntax.Expression) *hcl.EvalContext {
	var tree valueTree
	for _, traversal := range expr.Variables() {
		path := pathOf(traversal)
		value, length := env.resolve(path)
		tree.put(path[:length], value)
	}
	e := env.scope.evaluator
	variables := tree.members()
	variables[meterVariable] = cty.CapsuleVal(meterType, e)
	ctx := (&hcl.EvalContext{Functions: e.functionTable()}).NewChild()
	ctx.Variables, ctx.Functions = variables, map[string]function.Function{}

	// An unsupported function must not fail, or try() would take its fallback.
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		e.spend(1)
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			if _, supported := e.functions[call.Name]; !supported {
				ctx.Functions[call.Name] = unknownFunction
			}
		}
		return nil
	})
	return ctx
}

// resolve evaluates the start of a reference, and says how many steps that took.
func (env Env) resolve(path Path) (value cty.Value, length int) {
	s := env.scope
	if b := env.binding(path[0]); b != nil {
		return b.value, 1
	}
	if len(path) < 2 {
		return cty.DynamicVal, 1
	}
	switch path[0] {
	case "var":
		return s.variableValue(path[1]), 2
	case "local":
		return s.namedValue("local", path[1], named{s.Module.Locals[string(path[1])], s.Env()}), 2
	case "path":
		if path[1] == "module" {
			return cty.StringVal(cmp.Or(s.Module.Dir, ".")), 2
		}
		return cty.StringVal("."), 2
	case "terraform", "self", "each", "count":
		return cty.DynamicVal, 1
	case "module":
		return s.outputValue(path)
	}
	o, rest, ok := s.object(path)
	if !ok {
		return cty.DynamicVal, 1
	}
	length = len(path) - len(rest)
	if o.key != Every {
		length--
	}
	switch {
	case s.Object(o.Addr).repeats() && s.Object(o.Addr).Presence() == Absent:
		return cty.EmptyTupleVal, length
	case len(rest) == 0:
		return cty.DynamicVal, len(path)
	}
	return o.value(rest[0]), len(path) - len(rest) + 1
}

func (s *Scope) outputValue(path Path) (cty.Value, int) {
	child, rest := s.enter(path[1], path[2:])
	switch {
	case child == nil:
		return cty.DynamicVal, 2
	case s.repetition(&child.Call.Meta).presence(Every) == Absent:
		return cty.EmptyTupleVal, 2
	case len(rest) == 0 || child.output(rest[0]) == nil:
		return cty.DynamicVal, len(path)
	}
	return child.namedValue("output", rest[0], named{child.output(rest[0]).Value(), child.Env()}), len(path) - len(rest) + 1
}

func (s *Scope) namedValue(kind, name Step, definition named) cty.Value {
	return remember(s.evaluator, &s.values, [2]Step{kind, name}, cty.DynamicVal, func() cty.Value {
		return definition.env.Value(definition.expr)
	})
}

func (s *Scope) variableValue(name Step) cty.Value {
	return remember(s.evaluator, &s.values, [2]Step{"var", name}, cty.DynamicVal, func() cty.Value {
		given := s.variable(name)
		if given.expr == nil {
			return cty.DynamicVal
		}
		value, declared := given.env.Value(given.expr), s.Module.Variables[string(name)]
		if declared == nil || declared.Type == cty.NilType {
			return value
		}
		if declared.Optional != nil && !value.IsNull() {
			value = declared.Optional.Apply(value)
		}
		if converted, err := convert.Convert(value, declared.Type); err == nil && s.evaluator.measure(converted) {
			return converted
		}
		return cty.DynamicVal
	})
}

// valueTree assembles the objects that references select from. A value put at
// a shorter path covers everything below it.
type valueTree struct {
	value    cty.Value
	children map[Step]*valueTree
}

func (t *valueTree) put(path Path, value cty.Value) {
	if cut := slices.Index(path, Every); cut >= 0 {
		path, value = path[:cut], cty.DynamicVal
	}
	for _, step := range path {
		if t.children == nil {
			t.children = map[Step]*valueTree{}
		}
		if t.children[step] == nil {
			t.children[step] = &valueTree{}
		}
		t = t.children[step]
	}
	t.value = value
}

func (t *valueTree) members() map[string]cty.Value {
	members := make(map[string]cty.Value, len(t.children)+1)
	for step, child := range t.children {
		if members[string(step)] = child.value; child.value.Type() == cty.NilType {
			members[string(step)] = cty.ObjectVal(child.members())
		}
	}
	return members
}
