package eval

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// maxPath bounds a path, which a cycle of references could grow for ever.
const maxPath = 24

// Origins returns where the part of an expression at the path comes from. It
// returns nothing only if there is no such part.
func (env Env) Origins(expr model.Expr, path addr.Path) []Origin {
	e := env.scope.evaluator
	switch {
	case expr == nil:
		return nil
	case !e.spend(1):
		return opaque(path)
	case len(path) > maxPath:
		return loosely(env.Origins(expr, nil))
	case e.defining && len(path) == 0 && env.defines(expr):
		return []Origin{{Kind: Opaque, Value: cty.DynamicVal, term: env.Term(expr)}}
	}
	origins := distinct(env.walk(expr, path))
	e.spend(len(origins))
	e.noteStop(expr)
	if len(path) == 0 && slices.ContainsFunc(origins, func(o Origin) bool { return o.Whole }) {
		return marked(origins, func(o *Origin) { o.Whole = false })
	}
	return origins
}

// walk descends through the syntax towards the part at the path, leaving out
// the branches that constants rule out.
func (env Env) walk(expr model.Expr, path addr.Path) []Origin {
	switch expr := expr.(type) {
	case model.JSON, *hclsyntax.LiteralValueExpr:
		return literals(env.Value(expr), path)
	case model.References:
		return env.guessed(expr, path)
	case model.Object:
		return env.body(expr, path)
	case model.List:
		return env.sequence(expr, path)
	case *Term:
		defer env.scope.evaluator.adopt(expr)
		return expr.Origins(path)
	case part:
		return expr.of.Origins(path.Under(expr.path...))
	case either:
		return maybe(env.sequence(expr.List, path.Under(addr.Every)), "")
	case Origin:
		return expr.at(path)
	case metered:
		return env.Origins(expr.Expression, path)
	case *hclsyntax.ParenthesesExpr:
		return env.Origins(expr.Expression, path)
	case *hclsyntax.TemplateWrapExpr:
		return env.Origins(expr.Wrapped, path)
	case *hclsyntax.ScopeTraversalExpr:
		return env.follow(expr.Traversal, path)
	case *hclsyntax.RelativeTraversalExpr:
		return env.Origins(expr.Source, path.Under(addr.PathOf(expr.Traversal)...))
	case *hclsyntax.IndexExpr:
		return env.element(expr.Collection, expr.Key, path)
	case *hclsyntax.SplatExpr:
		return env.splat(expr, path)
	case *hclsyntax.ConditionalExpr:
		return env.conditional(expr, path)
	case *hclsyntax.TupleConsExpr:
		return env.sequence(listOf(expr.Exprs), path)
	case *hclsyntax.ObjectConsExpr:
		return env.items(expr.Items, path)
	case *hclsyntax.ForExpr:
		return env.loop(expr, path)
	case *hclsyntax.FunctionCallExpr:
		return env.call(expr, path)
	case *hclsyntax.TemplateExpr:
		return env.computed(expr, listOf(expr.Parts), path)
	case *hclsyntax.TemplateJoinExpr:
		return env.computed(expr, model.List{expr.Tuple}, path)
	}
	return env.computed(expr, model.List{model.References(expr.Variables())}, path)
}

func listOf(exprs []hclsyntax.Expression) model.List {
	list := make(model.List, len(exprs))
	for i, expr := range exprs {
		list[i] = expr
	}
	return list
}

// computed handles an expression that makes a new value from its inputs.
func (env Env) computed(expr model.Expr, inputs model.List, path addr.Path) []Origin {
	var origins []Origin
	for _, input := range inputs {
		origins = append(origins, env.Origins(input, nil)...)
	}
	several := len(origins) > 1
	value := env.result(expr, origins)
	return yielding(value, path, marked(origins, func(o *Origin) {
		o.Ingredient = o.Ingredient || several
		o.Whole = !showsPart(value, path)
	}))
}

// yielding returns the origins of the part at the path of a value that is made
// from the inputs. They stay origins, but their own values are no longer the result.
func yielding(value cty.Value, path addr.Path, inputs []Origin) []Origin {
	parts := selectSome(value, path)
	namesNothing := func(o Origin) bool { return o.Kind == Literal || o.Kind == Opaque }
	origins := slices.DeleteFunc(slices.Clone(inputs), namesNothing)
	if len(parts) == 0 {
		return nil
	}
	if len(origins) == 0 {
		return chosenLike(inputs, literals(value, path))
	}
	part := cty.DynamicVal
	if len(parts) == 1 {
		part = parts[0]
	}
	return marked(origins, func(o *Origin) {
		o.Value = part
		o.term = nil
		o.Whole = o.Whole && !part.IsKnown()
	})
}

// chosenLike puts the origins behind the open choice that an input lies behind, if any.
func chosenLike(inputs, origins []Origin) []Origin {
	if i := slices.IndexFunc(inputs, func(o Origin) bool { return o.Maybe }); i >= 0 {
		return maybe(origins, inputs[i].UndecidedBy)
	}
	return origins
}

func (env Env) body(object model.Object, path addr.Path) []Origin {
	name, rest := path.Head()
	if name != addr.Every {
		return env.Origins(object[string(name)], rest)
	}
	var origins []Origin
	for _, name := range slices.Sorted(maps.Keys(object)) {
		origins = append(origins, env.Origins(object[name], rest)...)
	}
	return origins
}

func (env Env) items(items []hclsyntax.ObjectConsItem, path addr.Path) []Origin {
	wanted, rest := path.Head()
	var origins []Origin
	for _, item := range items {
		key := StepOf(env.Value(item.KeyExpr))
		switch {
		case wanted == addr.Every:
			origins = append(origins, env.Origins(item.ValueExpr, rest)...)
		case wanted == key:
			// A key that is given again replaces what came before.
			origins = slices.Clone(env.Origins(item.ValueExpr, rest))
		case key == addr.Every:
			origins = append(origins, maybe(env.Origins(item.ValueExpr, rest), env.unsetVariable(item.KeyExpr))...)
		}
	}
	return origins
}

// elementPath splits a path into a list into the index that it asks for, and
// the path into each element. The index is negative if it asks for all of them.
func elementPath(path addr.Path) (index int, rest addr.Path) {
	step, rest := path.Head()
	index, isIndex := step.Index()
	switch {
	case isIndex:
		return index, rest
	case step == addr.Every:
		return -1, rest
	}
	return -1, path
}

func (env Env) sequence(list model.List, path addr.Path) []Origin {
	index, rest := elementPath(path)
	var origins []Origin
	for i, element := range list {
		if dynamic, ok := element.(*model.Dynamic); ok {
			origins = append(origins, env.dynamicBlocks(dynamic, rest)...)
		} else if index < 0 || i == index {
			origins = append(origins, env.Origins(element, rest)...)
		}
	}
	return origins
}

func (env Env) dynamicBlocks(dynamic *model.Dynamic, path addr.Path) []Origin {
	blocks, known := env.expand(dynamic)
	var origins []Origin
	for _, inner := range blocks {
		origins = append(origins, inner.Origins(dynamic.Content, path)...)
	}
	if !known {
		return maybe(origins, env.unsetVariable(dynamic.ForEach))
	}
	return origins
}

func (env Env) element(collection, key model.Expr, path addr.Path) []Origin {
	step := StepOf(env.Value(key))
	origins := env.Origins(collection, path.Under(step))
	if step != addr.Every {
		return origins
	}
	// With a key that is not known, some elements may lack the part that others have.
	if len(origins) == 1 && len(env.Origins(collection, addr.Path{step})) == 1 {
		return origins
	}
	return maybe(origins, env.unsetVariable(key))
}

func (env Env) splat(expr *hclsyntax.SplatExpr, path addr.Path) []Origin {
	element, rest := path.Head()
	if index, inner := elementPath(path); index < 0 {
		element = addr.Every
		rest = inner
	}
	rest = rest.Under(env.splatSteps(expr.Each)...)
	// A splat treats anything that is not a list as a list of one.
	if source := env.Value(expr.Source); isPresent(source) && !isSequence(source) {
		return env.Origins(expr.Source, rest)
	}
	if origins := env.Origins(expr.Source, rest.Under(element)); len(origins) > 0 {
		return origins
	}
	return env.Origins(expr.Source, rest)
}

// splatSteps returns what a splat selects from each element.
func (env Env) splatSteps(each hclsyntax.Expression) addr.Path {
	switch each := Unwrap(each).(type) {
	case *hclsyntax.RelativeTraversalExpr:
		return append(env.splatSteps(each.Source), addr.PathOf(each.Traversal)...)
	case *hclsyntax.IndexExpr:
		return append(env.splatSteps(each.Collection), StepOf(env.Value(each.Key)))
	case *hclsyntax.SplatExpr:
		return append(env.splatSteps(each.Source), env.splatSteps(each.Each)...)
	}
	return nil
}

func (env Env) conditional(expr *hclsyntax.ConditionalExpr, path addr.Path) []Origin {
	switch StepOf(env.Value(expr.Condition)) {
	case "true":
		return env.Origins(expr.TrueResult, path)
	case "false":
		return env.Origins(expr.FalseResult, path)
	}
	both := slices.Concat(env.Origins(expr.TrueResult, path), env.Origins(expr.FalseResult, path))
	return maybe(both, env.unsetVariable(expr.Condition))
}
