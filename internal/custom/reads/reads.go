// Package reads works out which parts of its input a compiled policy can
// observe, so that the rest of a large plan need not be built.
//
// It follows parts of the input through variables, functions, helper rules and
// comprehensions. Passing a part along observes nothing. Indexing it observes
// one member. Anything else, such as a comparison or most built-in functions,
// observes all of it. A construct that it does not know selects the whole input.
package reads

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/regojson"
)

// maxExpressions bounds the analysis, which visits a function once for each
// chain of calls that reaches it.
const maxExpressions = 100_000

// Of returns the paths in the input that can affect the rules' values.
func Of(compiler *ast.Compiler, rules []*ast.Rule) []regojson.Path {
	a := &analysis{compiler: compiler, paths: map[string]regojson.Path{}, known: map[*ast.Rule]value{}}
	for _, rule := range rules {
		a.observe(a.rule(rule, nil))
	}
	return slices.Collect(maps.Values(a.paths))
}

type analysis struct {
	compiler *ast.Compiler
	// paths is keyed by the text of a path's steps.
	paths map[string]regojson.Path
	// known holds the results of rules, and of functions that were given no input.
	known       map[*ast.Rule]value
	expressions int
}

// scope holds the variables that are bound so far. The compiler orders a body
// so that each variable is bound by the first expression that has it.
type scope map[ast.Var]value

// free returns the variable that the term is, if nothing has bound it yet.
func (s scope) free(term *ast.Term) (ast.Var, bool) {
	variable, isVariable := term.Value.(ast.Var)
	_, isBound := s[variable]
	return variable, isVariable && !isBound
}

func (a *analysis) selectEverything() { a.observe(wholeInput) }

// rule returns the value of a rule or a function, with its else branches.
func (a *analysis) rule(rule *ast.Rule, arguments []value) value {
	reusable := len(slices.Concat(arguments...)) == 0
	if result, ok := a.known[rule]; ok && reusable {
		return result
	}
	var result value
	for branch := rule; branch != nil; branch = branch.Else {
		result = union(result, a.branch(branch, arguments))
	}
	if reusable {
		a.known[rule] = result
	}
	return result
}

func (a *analysis) branch(rule *ast.Rule, arguments []value) value {
	s := scope{}
	for i, argument := range arguments {
		a.match(rule.Head.Args[i], argument, s)
	}
	a.body(rule.Body, s)
	for _, key := range rule.Head.Ref()[1:] {
		a.observe(a.term(key, s))
	}
	if rule.Head.RuleKind() == ast.MultiValue {
		return a.setOf(a.term(rule.Head.Key, s))
	}
	return a.term(rule.Head.Value, s)
}

func (a *analysis) body(body ast.Body, s scope) {
	for _, expr := range body {
		a.expressions++
		if a.expressions > maxExpressions {
			a.selectEverything()
			return
		}
		a.expression(expr, s)
	}
}

func (a *analysis) expression(expr *ast.Expr, s scope) {
	for _, with := range expr.With {
		target, _ := with.Target.Value.(ast.Ref)
		if !target.HasPrefix(ast.InputRootRef) {
			// It may replace a function with one that reads more.
			a.selectEverything()
		}
		a.observe(a.term(with.Value, s))
	}
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		// Only false and undefined are not true, so the value's kind decides.
		a.term(terms, s)
	case []*ast.Term:
		if expr.IsEquality() {
			a.unify(terms[1], terms[2], s)
		} else {
			a.call(expr.Operator(), terms[1:], s)
		}
	case *ast.Every:
		inner := maps.Clone(s)
		a.match(terms.Value, a.index(a.term(terms.Domain, s), terms.Key, inner), inner)
		a.body(terms.Body, inner)
	case *ast.Not:
		a.nested(terms.Body, s)
	case *ast.LogicalAnd:
		a.nested(terms.Lhs, s)
		a.nested(terms.Rhs, s)
	case *ast.LogicalOr:
		a.nested(terms.Lhs, s)
		a.nested(terms.Rhs, s)
	default:
		a.selectEverything()
	}
}

// nested analyses a body that has variables of its own, and returns them.
func (a *analysis) nested(body ast.Body, outer scope) scope {
	inner := maps.Clone(outer)
	a.body(body, inner)
	return inner
}

func (a *analysis) unify(left, right *ast.Term, s scope) {
	_, rightIsFree := s.free(right)
	if rightIsFree || ast.IsScalar(right.Value) {
		left, right = right, left
	}
	a.match(left, a.term(right, s), s)
}

// match binds the pattern to the value if it is a free variable, and otherwise
// compares them. A comparison with a scalar needs only the value's kind.
func (a *analysis) match(pattern *ast.Term, v value, s scope) {
	if variable, ok := s.free(pattern); ok {
		s[variable] = v
	} else if !ast.IsScalar(pattern.Value) {
		a.observe(v)
		a.observe(a.term(pattern, s))
	}
}
