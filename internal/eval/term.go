package eval

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// Term is an expression together with the place where it is written. It is itself an
// expression, so it can be handed to another file or to a root module and still tell
// where its value comes from. It is evaluated on first use, and is not safe for concurrent use.
//
// A nil Term is an argument that is not set. Its value is null, and it has no parts.
type Term struct {
	definition
	value   cty.Value
	origins map[tracing][]Origin
}

// tracing is a question that a term has answered.
type tracing struct {
	path     string
	defining bool
}

// part is the expression for a part of a term.
type part struct {
	of   *Term
	path addr.Path
}

// either is the expression for any one of its elements.
type either struct{ model.List }

// Variables returns nothing: a term's references are not those of the module that uses it.
func (*Term) Variables() []hcl.Traversal { return nil }

func (part) Variables() []hcl.Traversal { return nil }

// Variables returns nothing. An origin can stand as an expression, for a value of which no more is known.
func (Origin) Variables() []hcl.Traversal { return nil }

// Term binds an expression to the environment. It returns nil for nil.
func (env Env) Term(expr model.Expr) *Term {
	if term, isTerm := expr.(*Term); isTerm || expr == nil {
		return term
	}
	return &Term{definition: definition{expr, env}}
}

// Value evaluates the term. What fails is unknown.
func (t *Term) Value() cty.Value {
	if t == nil {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	if t.value.Type() == cty.NilType {
		e := t.env.scope.evaluator
		// A term that refers to itself finds this value.
		t.value = cty.DynamicVal
		e.depth++
		t.value = t.env.Value(t.expr)
		e.depth--
	}
	return t.value
}

// Text returns the term's value, if that is a known string, number or bool.
func (t *Term) Text() (string, bool) { return Text(t.Value()) }

// Sketch renders the term as Env.Sketch does.
func (t *Term) Sketch() string {
	if t == nil {
		return ""
	}
	return t.env.Sketch(t)
}

// Origins returns where the part at the path comes from.
func (t *Term) Origins(path addr.Path) []Origin {
	if t == nil {
		return nil
	}
	e := t.env.scope.evaluator
	question := tracing{path.String(), e.defining}
	return remember(e, &t.origins, question, opaque(path), func() []Origin { return t.env.Origins(t.expr, path) })
}

// Range is where the term is written. It is zero for one that is put together from others.
func (t *Term) Range() hcl.Range {
	if t == nil {
		return hcl.Range{}
	}
	if written, ok := t.expr.(hcl.Expression); ok {
		return written.Range()
	}
	return hcl.Range{}
}

// At returns a member or an element, or nil if the term is shown to have none.
func (t *Term) At(step addr.Step) *Term {
	if t.Has(step) == Absent {
		return nil
	}
	if object, ok := t.expr.(model.Object); ok {
		return t.env.Term(object[string(step)])
	}
	return t.env.Term(part{t, addr.Path{step}})
}

// Has says whether the term has a member or an element.
func (t *Term) Has(step addr.Step) Presence {
	if t == nil {
		return Absent
	}
	if object, ok := t.expr.(model.Object); ok {
		return presentIf(object[string(step)] != nil)
	}
	path := addr.Path{step}
	value := t.Value()
	if kind := value.Type(); value.IsKnown() || kind.IsObjectType() {
		return presentIf(len(Select(value, path)) > 0)
	}
	found := t.defined(path)
	if len(found) > 0 && !slices.ContainsFunc(found, Origin.isExact) {
		return Possible
	}
	return presentIf(len(found) > 0)
}

func presentIf(isPresent bool) Presence {
	if isPresent {
		return Present
	}
	return Absent
}

// Keys lists the members that an object is seen to have or possibly have, and
// reports whether it can have no others.
func (t *Term) Keys() (keys []string, isComplete bool) {
	value := t.Value()
	switch {
	case value.IsKnown() && isCollection(value) && !isSequence(value):
		return slices.Sorted(maps.Keys(value.AsValueMap())), true
	case value.IsKnown():
		return nil, true
	}
	isComplete = true
	for _, alternative := range t.Definitions() {
		operands := alternative.mergedOrChosen()
		if alternative.Value().IsKnown() {
			operands = []*Term{alternative}
		}
		isComplete = isComplete && len(operands) > 0
		for _, operand := range operands {
			more, areAll := operand.nestedKeys()
			keys = append(keys, more...)
			isComplete = isComplete && areAll
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys))), isComplete
}

func (t *Term) nestedKeys() (keys []string, isComplete bool) {
	e := t.env.scope.evaluator
	e.depth++
	defer func() { e.depth-- }()
	if !e.spend(1) {
		return nil, false
	}
	return t.Keys()
}

// mergedOrChosen returns the arguments of a merge, or the results of a conditional.
func (t *Term) mergedOrChosen() []*Term {
	switch expr := t.expr.(type) {
	case *hclsyntax.ConditionalExpr:
		return t.env.terms(expr.TrueResult, expr.FalseResult)
	case *hclsyntax.FunctionCallExpr:
		if expr.Name == "merge" && !expr.ExpandFinal {
			return t.env.terms(expr.Args...)
		}
	}
	return nil
}

func (env Env) terms(exprs ...hclsyntax.Expression) []*Term {
	terms := make([]*Term, len(exprs))
	for i, expr := range exprs {
		terms[i] = env.Term(expr)
	}
	return terms
}

// Elements returns the elements of a list, and reports whether it is known how many there are.
func (t *Term) Elements() (elements []*Term, isKnown bool) {
	value := t.Value()
	if !isSequence(value) {
		return nil, value.IsKnown()
	}
	for i, element := range value.AsValueSlice() {
		var expr model.Expr = part{t, addr.Path{addr.IndexStep(i)}}
		if value.Type().IsSetType() {
			expr = model.Constant(element)
		}
		elements = append(elements, t.env.Term(expr))
	}
	return elements, true
}

// Or returns an expression that is either the term or the other, and nothing says which.
func (t *Term) Or(other model.Expr) model.Expr { return either{model.List{t, other}} }

// Definitions follows references, indexes and the functions that only choose, to the
// expression that makes the term's value. There are several where a choice on the way is open.
func (t *Term) Definitions() []*Term {
	var terms []*Term
	for _, origin := range t.defined(nil) {
		terms = append(terms, t.env.termOf(origin))
	}
	return terms
}

func (env Env) termOf(origin Origin) *Term {
	if origin.term != nil {
		return origin.term
	}
	return env.Term(origin)
}

// defined traces the part at the path only as far as its definitions.
func (t *Term) defined(path addr.Path) []Origin {
	e := t.env.scope.evaluator
	before := e.defining
	e.defining = true
	defer func() { e.defining = before }()
	return t.Origins(path)
}

// defines reports whether an expression makes a value, and does not just hand one on.
func (env Env) defines(expr model.Expr) bool {
	switch expr := expr.(type) {
	case *Term, part, Origin, metered, *hclsyntax.ParenthesesExpr, *hclsyntax.TemplateWrapExpr,
		*hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr:
		return false
	case *hclsyntax.ConditionalExpr:
		return !env.Value(expr.Condition).IsKnown()
	case *hclsyntax.FunctionCallExpr:
		handsOn := slices.Contains([]string{"try", "coalesce", "lookup", "sensitive", "nonsensitive"}, expr.Name)
		return !handsOn && env.wrapperFunction(expr.Name) == nil
	}
	return true
}

// value finds a part that is known although the whole is not, as is the name in
//
//	merge(yamldecode(sops_decrypt_file("secrets.yaml")), { name = "shop" })
func (p part) value() cty.Value {
	if found := Select(p.of.Value(), p.path); len(found) == 1 && found[0].IsKnown() {
		return found[0]
	}
	if found := p.of.defined(p.path); len(found) == 1 && found[0].isExact() {
		return p.of.env.termOf(found[0]).Value()
	}
	return cty.DynamicVal
}

// at returns the origin of a part of a value that has this one.
func (o Origin) at(path addr.Path) []Origin {
	if o.Kind == Literal {
		return literals(o.Value, path)
	}
	o.Attribute = path.Under(o.Attribute...)
	o.Whole = !showsPart(o.Value, path)
	return yieldingAs(o, Select(o.Value, path))
}

func yieldingAs(o Origin, values []cty.Value) []Origin {
	origins := make([]Origin, len(values))
	for i, value := range values {
		origins[i] = o
		origins[i].Value = value
	}
	return origins
}

// adopt stops this evaluation too if that of a term from elsewhere was cut short.
func (e *Evaluator) adopt(t *Term) {
	if t == nil {
		return
	}
	if other := t.env.scope.evaluator; other != e && other.err != nil {
		e.err = cmp.Or(e.err, other.err)
		e.stoppedAt = other.stoppedAt
	}
}
