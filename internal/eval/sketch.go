package eval

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// Unreadable stands in a sketch for each part that is not known.
const Unreadable = "_"

// Sketch renders a string with each unknown part as Unreadable, so that the words
// of a command can be read even where its values cannot. The results of an open
// choice each get a line, and the elements of a list are joined by spaces.
func (env Env) Sketch(expr model.Expr) string {
	if text, ok := Text(env.Value(expr)); ok {
		return text
	}
	switch expr := expr.(type) {
	case *Term:
		return expr.sketch()
	case metered:
		return env.Sketch(expr.Expression)
	case *hclsyntax.ParenthesesExpr:
		return env.Sketch(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return env.Sketch(expr.Wrapped)
	case *hclsyntax.TemplateExpr:
		return env.sketchAll(listOf(expr.Parts), "")
	case *hclsyntax.TemplateJoinExpr:
		return env.Sketch(expr.Tuple)
	case *hclsyntax.ForExpr:
		return env.turn(expr, cty.DynamicVal, cty.DynamicVal).Sketch(expr.ValExpr)
	case *hclsyntax.ConditionalExpr:
		return env.sketchChoice(expr)
	case *hclsyntax.FunctionCallExpr:
		return env.sketchCall(expr)
	case *hclsyntax.TupleConsExpr:
		return env.sketchAll(listOf(expr.Exprs), " ")
	case *hclsyntax.ScopeTraversalExpr:
		return env.sketchReference(expr)
	case *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr:
		if env.scope.file != nil {
			return env.Term(expr).sketch()
		}
	}
	return Unreadable
}

// Sketches returns the sketch of each text that a one-line string may be, such as a path.
func (env Env) Sketches(expr model.Expr) []string { return strings.Split(env.Sketch(expr), "\n") }

// Sketches returns the texts that an attribute has in the plan or, failing that,
// a sketch of each text that the block may give it. A list gives one for each element.
func (o Object) Sketches(attribute string) []string {
	path := addr.ParsePath(attribute)
	values := o.Attribute(path)
	if o.Config() == nil || cty.TupleVal(values).IsWhollyKnown() {
		return Texts(values...)
	}
	var sketches []string
	for _, expr := range model.At(o.Config().Body(), path) {
		if tuple, ok := expr.(*hclsyntax.TupleConsExpr); ok {
			for _, element := range tuple.Exprs {
				sketches = append(sketches, o.Env().Sketch(element))
			}
		} else {
			sketches = append(sketches, o.Env().Sketches(expr)...)
		}
	}
	return sketches
}

func (env Env) sketchAll(parts model.List, separator string) string {
	sketches := make([]string, len(parts))
	for i, part := range parts {
		sketches[i] = env.Sketch(part)
	}
	return strings.Join(sketches, separator)
}

func (env Env) sketchChoice(expr *hclsyntax.ConditionalExpr) string {
	switch StepOf(env.Value(expr.Condition)) {
	case "true":
		return env.Sketch(expr.TrueResult)
	case "false":
		return env.Sketch(expr.FalseResult)
	}
	return env.sketchAll(model.List{expr.TrueResult, expr.FalseResult}, "\n")
}

func (env Env) sketchCall(expr *hclsyntax.FunctionCallExpr) string {
	args := listOf(expr.Args)
	if len(args) == 0 {
		return Unreadable
	}
	switch functionName(expr.Name) {
	case "file", "filebase64":
		return Unreadable
	case "try", "coalesce":
		return env.sketchAll(args, "\n")
	case "templatefile":
		return env.sketchTemplate(args[0])
	case "join":
		if list, ok := Unwrap(expr.Args[len(args)-1]).(*hclsyntax.TupleConsExpr); ok {
			return env.sketchAll(listOf(list.Exprs), env.Sketch(args[0]))
		}
	}
	return env.sketchAll(args, " ")
}

// sketchTemplate gives a template file's own words, with none of its variables known.
func (env Env) sketchTemplate(name model.Expr) string {
	sketch := Unreadable
	e := env.scope.evaluator
	path := env.Value(name)
	e.inTemplate(path, e.read(path), cty.DynamicVal, func(inner Env, template model.Expr) {
		sketch = inner.Sketch(template)
	})
	return sketch
}

func (env Env) sketchReference(expr *hclsyntax.ScopeTraversalExpr) string {
	s := env.scope
	if s.file != nil {
		return env.Term(expr).sketch()
	}
	if named, _, isNamed := s.named(expr.Traversal); isNamed {
		return env.Sketch(named)
	}
	ref := addr.ParseRef(expr.Traversal)
	var source definition
	switch {
	case env.iteratorOf(expr.Traversal) != nil || len(ref.Rest) > 0:
	case ref.Kind == addr.LocalRef:
		source = definition{s.Module.Locals[ref.Name], s.Env()}
	case ref.Kind == addr.VariableRef:
		source = s.variable(ref.Name)
	}
	if source.expr == nil {
		return Unreadable
	}
	sketch := s.rememberValue(symbol{sketchSymbol, ref.Subject()}, func() cty.Value {
		return cty.StringVal(source.env.Sketch(source.expr))
	})
	if !sketch.IsKnown() || !s.evaluator.measure(sketch) {
		return Unreadable
	}
	return sketch.AsString()
}

// sketch gives a line to each of the term's definitions.
func (t *Term) sketch() string {
	e := t.env.scope.evaluator
	e.depth++
	defer func() { e.depth-- }()
	var lines []string
	for _, definition := range t.Definitions() {
		line := definition.env.Sketch(definition.expr)
		if !e.spend(1 + len(line)) {
			return Unreadable
		}
		lines = append(lines, line)
	}
	return cmp.Or(strings.Join(lines, "\n"), Unreadable)
}
