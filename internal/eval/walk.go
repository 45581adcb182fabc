package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/model"
)

// walk descends through the syntax towards the part at the path, leaving out
// the branches that constants rule out.
func (env Env) walk(expr model.Expr, path Path) []Origin {
	switch expr := expr.(type) {
	case model.JSON, *hclsyntax.LiteralValueExpr:
		return literals(env.Value(expr), path)
	case model.Hidden:
		return env.hidden(expr, path)
	case model.Object:
		return env.object(expr, path)
	case model.List:
		return env.sequence(expr, path)
	case metered:
		return env.Origins(expr.Expression, path)
	case *hclsyntax.ParenthesesExpr:
		return env.Origins(expr.Expression, path)
	case *hclsyntax.TemplateWrapExpr:
		return env.Origins(expr.Wrapped, path)
	case *hclsyntax.ScopeTraversalExpr:
		return env.follow(path.under(pathOf(expr.Traversal)...))
	case *hclsyntax.RelativeTraversalExpr:
		return env.Origins(expr.Source, path.under(pathOf(expr.Traversal)...))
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
		return env.comprehension(expr, path)
	case *hclsyntax.FunctionCallExpr:
		return env.call(expr, path)
	case *hclsyntax.TemplateExpr:
		return env.computed(expr, listOf(expr.Parts), path)
	}
	return env.computed(expr, model.List{model.Hidden(expr.Variables())}, path)
}

func listOf(exprs []hclsyntax.Expression) model.List {
	list := make(model.List, len(exprs))
	for i, expr := range exprs {
		list[i] = expr
	}
	return list
}

// computed handles an expression that makes a new value from its inputs. The
// inputs stay origins, but their values are no longer the result.
func (env Env) computed(expr model.Expr, inputs model.List, path Path) []Origin {
	value := env.Value(expr)
	var origins []Origin
	for _, input := range inputs {
		origins = append(origins, env.Origins(input, nil)...)
	}
	origins = slices.DeleteFunc(origins, func(o Origin) bool { return o.Kind == Literal || o.Kind == Opaque })
	parts := Select(value, path)
	if len(origins) == 0 || len(parts) == 0 {
		return literals(value, path)
	}
	return marked(origins, func(o *Origin) {
		if o.Value = cty.DynamicVal; len(parts) == 1 {
			o.Value = parts[0]
		}
		o.Whole = len(path) > 0 && !o.Value.IsKnown()
	})
}

func (env Env) object(object model.Object, path Path) []Origin {
	name, rest := path.head()
	if name != Every {
		return env.Origins(object[string(name)], rest)
	}
	var origins []Origin
	for _, name := range slices.Sorted(maps.Keys(object)) {
		origins = append(origins, env.Origins(object[name], rest)...)
	}
	return origins
}

func (env Env) items(items []hclsyntax.ObjectConsItem, path Path) []Origin {
	wanted, rest := path.head()
	var origins []Origin
	for _, item := range items {
		switch key := stepOf(env.Value(item.KeyExpr)); {
		case wanted == Every || wanted == key:
			origins = append(origins, env.Origins(item.ValueExpr, rest)...)
		case key == Every:
			origins = append(origins, maybe(env.Origins(item.ValueExpr, rest))...)
		}
	}
	return origins
}

func (env Env) sequence(list model.List, path Path) []Origin {
	step, rest := path.head()
	index, isIndex := step.index()
	if !isIndex && step != Every {
		rest = path
	}
	var origins []Origin
	for i, element := range list {
		dynamic, isDynamic := element.(*model.Dynamic)
		if !isDynamic {
			if !isIndex || i == index {
				origins = append(origins, env.Origins(element, rest)...)
			}
			continue
		}
		blocks, known := env.expand(dynamic)
		for _, inner := range blocks {
			origins = append(origins, marked(inner.Origins(dynamic.Content, rest), func(o *Origin) { o.Maybe = o.Maybe || !known })...)
		}
	}
	return origins
}

func (env Env) element(collection, key model.Expr, path Path) []Origin {
	step := stepOf(env.Value(key))
	origins := env.Origins(collection, path.under(step))
	if step == Every && len(origins) > 1 {
		return maybe(origins)
	}
	return origins
}

func (env Env) splat(expr *hclsyntax.SplatExpr, path Path) []Origin {
	element, rest := path.head()
	if each, ok := expr.Each.(*hclsyntax.RelativeTraversalExpr); ok {
		rest = rest.under(pathOf(each.Traversal)...)
	} else if each, ok := expr.Each.(*hclsyntax.SplatExpr); ok {
		if each, ok := Unwrap(each.Source).(*hclsyntax.RelativeTraversalExpr); ok {
			rest = pathOf(each.Traversal)
		}
	}
	if origins := env.Origins(expr.Source, rest.under(element)); len(origins) > 0 {
		return origins
	}
	// A splat treats anything that is not a list as a list of one.
	return env.Origins(expr.Source, rest)
}

func (env Env) conditional(expr *hclsyntax.ConditionalExpr, path Path) []Origin {
	switch stepOf(env.Value(expr.Condition)) {
	case "true":
		return env.Origins(expr.TrueResult, path)
	case "false":
		return env.Origins(expr.FalseResult, path)
	}
	return maybe(slices.Concat(env.Origins(expr.TrueResult, path), env.Origins(expr.FalseResult, path)))
}

func (env Env) comprehension(expr *hclsyntax.ForExpr, path Path) []Origin {
	step, rest := path.head()
	// Only a for that keeps its keys lets a key select one element.
	if key, ok := Unwrap(expr.KeyExpr).(*hclsyntax.ScopeTraversalExpr); !ok || key.Traversal.RootName() != expr.KeyVar {
		step = Every
	}
	key := cty.DynamicVal
	if step != Every {
		key = cty.StringVal(string(step))
	}
	inner := env.with(binding{name: expr.ValVar, value: cty.DynamicVal, collection: expr.CollExpr, key: step})
	origins := inner.with(binding{name: expr.KeyVar, value: key}).Origins(expr.ValExpr, rest)
	if expr.CondExpr != nil {
		return maybe(origins)
	}
	return origins
}

// Unwrap takes the meter off an expression.
func Unwrap(expr hclsyntax.Expression) hclsyntax.Expression {
	if wrapped, ok := expr.(metered); ok {
		return wrapped.Expression
	}
	return expr
}

// call sees through the functions that only choose or rearrange.
func (env Env) call(expr *hclsyntax.FunctionCallExpr, path Path) []Origin {
	args := listOf(expr.Args)
	if len(args) == 0 || expr.ExpandFinal {
		return env.computed(expr, args, path)
	}
	switch name := expr.Name; {
	case name == "try" || name == "coalesce" || name == "coalescelist":
		return env.firstUsable(args, name != "try", path)
	case name == "sensitive" || name == "nonsensitive" || name == "tostring" || name == "tolist" || name == "tomap":
		return env.Origins(args[0], path)
	case name == "one":
		return env.Origins(args[0], path.under(Every))
	case name == "element" && len(args) == 2:
		return env.Origins(args[0], path.under(Every))
	case name == "lookup" && len(args) > 1:
		origins := env.element(args[0], args[1], path)
		if len(args) > 2 && (len(origins) == 0 || stepOf(env.Value(args[1])) == Every) {
			origins = append(origins, marked(env.Origins(args[2], path), func(o *Origin) { o.Maybe = o.Maybe || len(origins) > 0 })...)
		}
		return origins
	case name == "merge" && len(path) > 0:
		return env.merged(args, path)
	case name == "concat" || name == "values" || name == "toset":
		_, rest := path.head()
		return env.sequence(args, rest.under(Every, Every))
	}
	return env.computed(expr, args, path)
}

// firstUsable follows try and coalesce up to the first argument that is sure
// to be taken.
func (env Env) firstUsable(args model.List, skipBlank bool, path Path) []Origin {
	var origins []Origin
	for _, arg := range args {
		value, ok := env.attempt(arg)
		all := env.Origins(arg, nil)
		if !ok || skipBlank && Blank(value) || !value.IsKnown() && len(all) == 0 {
			continue
		}
		sure := value.IsKnown() || !slices.ContainsFunc(all, func(o Origin) bool { return o.Kind != Resource || o.Maybe })
		undecided := len(origins) > 0
		origins = append(origins, marked(env.Origins(arg, path), func(o *Origin) { o.Maybe = o.Maybe || undecided })...)
		if sure {
			break
		}
	}
	return origins
}

// merged follows merge from its last argument, which wins.
func (env Env) merged(args model.List, path Path) []Origin {
	var origins []Origin
	for _, arg := range slices.Backward(args) {
		found := env.Origins(arg, path)
		origins = append(origins, found...)
		if len(found) > 0 && path[0] != Every && !slices.ContainsFunc(found, func(o Origin) bool { return o.Whole || o.Maybe }) {
			break
		}
	}
	return origins
}

// Sketch renders a string with each unknown part as "_", so that the words of a
// command can be read even where its values cannot.
func (env Env) Sketch(expr model.Expr) string {
	if text, ok := Text(env.Value(expr)); ok {
		return text
	}
	var parts model.List
	separator := ""
	switch expr := expr.(type) {
	case metered:
		return env.Sketch(expr.Expression)
	case *hclsyntax.TemplateExpr:
		parts = listOf(expr.Parts)
	case *hclsyntax.ConditionalExpr:
		parts, separator = model.List{expr.TrueResult, expr.FalseResult}, "\n"
	case *hclsyntax.FunctionCallExpr:
		parts, separator = listOf(expr.Args), " "
	case *hclsyntax.TupleConsExpr:
		parts, separator = listOf(expr.Exprs), " "
	case *hclsyntax.ScopeTraversalExpr:
		if path := pathOf(expr.Traversal); len(path) == 2 && path[0] == "local" {
			s := env.scope
			sketch := remember(s.evaluator, &s.values, [2]Step{"sketch", path[1]}, cty.StringVal("_"), func() cty.Value {
				return cty.StringVal(s.Env().Sketch(s.Module.Locals[string(path[1])]))
			})
			if s.evaluator.measure(sketch) {
				return sketch.AsString()
			}
		}
	}
	if len(parts) == 0 {
		return "_"
	}
	words := make([]string, len(parts))
	for i, part := range parts {
		words[i] = env.Sketch(part)
	}
	return strings.Join(words, separator)
}
