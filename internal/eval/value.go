package eval

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/internal/addr"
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
		return env.listValue(expr), true
	case *Term:
		defer e.adopt(expr)
		return expr.Value(), true
	case part:
		return expr.value(), true
	case Origin:
		return expr.Value, true
	case hclsyntax.Expression:
		if env.scope.file != nil {
			return env.wrapperValue(expr)
		}
		return env.writtenValue(expr)
	}
	return cty.DynamicVal, true
}

func (env Env) writtenValue(expr hclsyntax.Expression) (cty.Value, bool) {
	e := env.scope.evaluator
	value, diagnostics := expr.Value(env.context(expr))
	accepted := !diagnostics.HasErrors()
	if !e.measure(value) {
		e.noteStop(expr)
		return cty.DynamicVal, accepted
	}
	// An object keeps its other members when one of them fails.
	if _, isObject := expr.(*hclsyntax.ObjectConsExpr); !accepted && !isObject {
		return cty.DynamicVal, false
	}
	return value, accepted
}

func (env Env) listValue(list model.List) cty.Value {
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

// Select returns the values at a path into an expression, evaluating as little
// of the rest as it can.
func (env Env) Select(expr model.Expr, path addr.Path) []cty.Value {
	object, isObject := expr.(model.Object)
	if !isObject || len(path) == 0 {
		return Select(env.Value(expr), path)
	}
	if argument := object[string(path[0])]; argument != nil {
		return env.Select(argument, path[1:])
	}
	return nil
}

// context holds only what the expression refers to. Evaluating a whole module
// or resource would cost more, and meet cycles that Terraform does not have.
func (env Env) context(expr hclsyntax.Expression) *hcl.EvalContext {
	var tree valueTree
	for _, traversal := range expr.Variables() {
		tree.put(env.resolve(traversal))
	}
	e := env.scope.evaluator
	ctx := e.newContext(tree.members())
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		e.spend(1)
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			ctx.Functions[call.Name] = env.function(call.Name)
		}
		return nil
	})
	return ctx
}

// newContext returns a context with the variables and a meter, and no functions yet.
func (e *Evaluator) newContext(variables map[string]cty.Value) *hcl.EvalContext {
	variables[meterVariable] = cty.CapsuleVal(meterType, &meter{Evaluator: e})
	return &hcl.EvalContext{Variables: variables, Functions: map[string]function.Function{}}
}

// resolve evaluates the start of a reference. It returns the steps that it took, and their value.
func (env Env) resolve(traversal hcl.Traversal) (addr.Path, cty.Value) {
	if it := env.iteratorOf(traversal); it != nil {
		return addr.Path{addr.Step(it.name)}, it.value
	}
	s := env.scope
	if expr, steps, isNamed := s.named(traversal); isNamed {
		return env.resolveNamed(expr, addr.PathOf(traversal), steps)
	}
	ref := addr.ParseRef(traversal)
	value := cty.DynamicVal
	steps := 0
	switch ref.Kind {
	case addr.VariableRef:
		value = s.variableValue(ref.Name)
	case addr.LocalRef:
		value = s.localValue(ref.Name)
	case addr.RunRef:
		value = s.evaluator.runValue(ref.Name)
	case addr.PathRef:
		value = s.folder(ref.Name)
	case addr.ModuleRef:
		value, steps = s.moduleValue(ref.Name, ref.Rest)
	case addr.ResourceRef:
		value, steps = s.resourceValue(ref.Resource, ref.Rest)
	}
	return append(ref.Written, ref.Rest[:steps]...), value
}

func (s *Scope) localValue(name string) cty.Value {
	return s.rememberValue(symbol{localSymbol, name}, func() cty.Value { return s.Env().Value(s.Module.Locals[name]) })
}

// folder returns path.module, path.root or path.cwd, as a path from the root module.
func (s *Scope) folder(name string) cty.Value {
	if name == "module" {
		return cty.StringVal(cmp.Or(s.Module.Dir, "."))
	}
	return cty.StringVal(".")
}

// valueTree assembles the objects that references select from. A value put at
// a shorter path covers everything below it.
type valueTree struct {
	value    cty.Value
	children map[addr.Step]*valueTree
}

func (t *valueTree) put(path addr.Path, value cty.Value) {
	if cut := slices.Index(path, addr.Every); cut >= 0 {
		t.put(path[:cut], cty.DynamicVal)
		return
	}
	for _, step := range path {
		if t.children == nil {
			t.children = map[addr.Step]*valueTree{}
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
		value := child.value
		if value.Type() == cty.NilType {
			value = cty.ObjectVal(child.members())
		}
		members[string(step)] = value
	}
	return members
}
