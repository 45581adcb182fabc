package reads

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// term returns the term's value. It binds the free variables in it.
func (a *analysis) term(term *ast.Term, s scope) value {
	switch t := term.Value.(type) {
	case ast.Null, ast.Boolean, ast.Number, ast.String:
		return nil
	case ast.Var:
		return a.ref(ast.Ref{term}, s)
	case ast.Ref:
		return a.ref(t, s)
	case *ast.Array:
		return a.anyOf(t.Foreach, s).under(anyKey)
	case ast.Set:
		return a.setOf(a.anyOf(t.Foreach, s))
	case ast.Object:
		var object value
		t.Foreach(func(key, member *ast.Term) { object = union(object, a.entry(key, member, s)) })
		return object
	case *ast.ArrayComprehension:
		return a.term(t.Term, a.nested(t.Body, s)).under(anyKey)
	case *ast.SetComprehension:
		return a.setOf(a.term(t.Term, a.nested(t.Body, s)))
	case *ast.ObjectComprehension:
		return a.entry(t.Key, t.Value, a.nested(t.Body, s))
	}
	a.selectEverything()
	return nil
}

func (a *analysis) anyOf(forEach func(func(*ast.Term)), s scope) value {
	var all value
	forEach(func(element *ast.Term) { all = union(all, a.term(element, s)) })
	return all
}

// entry returns an object with one member.
func (a *analysis) entry(key, member *ast.Term, s scope) value {
	a.observe(a.term(key, s))
	return a.term(member, s).under(stepOf(key))
}

func (a *analysis) ref(ref ast.Ref, s scope) value {
	var v value
	variable, isVariable := ref[0].Value.(ast.Var)
	switch {
	case ref[0].Equal(ast.InputRootDocument):
		v = wholeInput
	case ref[0].Equal(ast.DefaultRootDocument):
		v = a.data(ref)
	case isVariable:
		v = s[variable]
		s[variable] = v
	default:
		v = a.term(ref[0], s)
	}
	for _, key := range ref[1:] {
		v = a.index(v, key, s)
	}
	return v
}

// data returns the data document, as far as the reference can reach into it.
func (a *analysis) data(ref ast.Ref) value {
	var document value
	for _, rule := range a.compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{IncludeHiddenModules: true}) {
		if len(rule.Head.Args) > 0 {
			continue
		}
		v := a.rule(rule, nil)
		for _, key := range slices.Backward(rule.Ref()[1:]) {
			v = v.under(stepOf(key))
		}
		document = union(document, v)
	}
	return document
}

// index returns collection[key]. The keys of a set are its elements.
func (a *analysis) index(collection value, key *ast.Term, s scope) value {
	if key == nil {
		return a.member(collection, anyKey)
	}
	a.match(key, collection.elements(), s)
	return a.member(collection, stepOf(key))
}
