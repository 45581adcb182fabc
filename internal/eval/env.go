package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// Env is where an expression is evaluated: a scope and the iterators around it.
type Env struct {
	scope *Scope
	bound *iterator
}

// iterator is each, count, or the variable of a for expression or a dynamic block.
type iterator struct {
	name  string
	value cty.Value
	// collection is what it iterates over, in the environment outer. It is nil
	// for an index or a key.
	collection model.Expr
	outer      Env
	key        addr.Step
	// pair is set when the element is under .value, as with each.
	pair bool
}

// definition is an expression with the place where it is written.
type definition struct {
	expr model.Expr
	env  Env
}

// Env returns the environment of the module's own expressions.
func (s *Scope) Env() Env { return Env{scope: s} }

// CallEnv returns the environment of the arguments of the module's call.
func (s *Scope) CallEnv() Env { return s.Parent.Inside(&s.Call.Meta, s.instance.key) }

// Inside returns the environment of one instance of a block in this module.
func (s *Scope) Inside(meta *model.Meta, key addr.Step) Env {
	if !meta.Repeats() {
		return s.Env()
	}
	name := cty.DynamicVal
	element := cty.DynamicVal
	if key != addr.Every {
		name = cty.StringVal(string(key))
		if known, ok := s.repetition(meta).elements[key]; ok {
			element = known
		}
	}
	if meta.Count != nil {
		return s.Env().with(iterator{name: "count", value: cty.ObjectVal(map[string]cty.Value{"index": element})})
	}
	return s.Env().withPair("each", meta.ForEach, name, element)
}

func (env Env) with(it iterator) Env {
	it.outer = env
	return Env{scope: env.scope, bound: &it}
}

func (env Env) withPair(name string, collection model.Expr, key, element cty.Value) Env {
	value := cty.ObjectVal(map[string]cty.Value{"key": key, "value": element})
	return env.with(iterator{name: name, value: value, collection: collection, key: StepOf(key), pair: true})
}

// iteratorOf returns the iterator that a traversal starts from, or nil.
func (env Env) iteratorOf(traversal hcl.Traversal) *iterator {
	for it := env.bound; it != nil; it = it.outer.bound {
		if it.name == traversal.RootName() {
			return it
		}
	}
	return nil
}

func (it *iterator) origins(path addr.Path) []Origin {
	if it.collection == nil {
		return literals(it.value, path)
	}
	if !it.pair {
		return it.outer.Origins(it.collection, path.Under(it.key))
	}
	member, rest := path.Head()
	if member == "key" && it.key != addr.Every {
		return literals(it.value, path)
	}
	if member == "key" {
		// An unknown key comes from the collection too. In a set it is the element.
		return loosely(it.outer.Origins(it.collection, nil))
	}
	return it.outer.Origins(it.collection, rest.Under(it.key))
}

// expand returns the environment of each block that a dynamic block makes, or
// one environment for all of them if they are not known.
func (env Env) expand(dynamic *model.Dynamic) (blocks []Env, known bool) {
	collection := env.Value(dynamic.ForEach)
	if !isCollection(collection) || collection.LengthInt() > maxKeys {
		return []Env{env.withPair(dynamic.Iterator, dynamic.ForEach, cty.DynamicVal, cty.DynamicVal)}, false
	}
	for key, element := range collection.Elements() {
		blocks = append(blocks, env.withPair(dynamic.Iterator, dynamic.ForEach, key, element))
	}
	return blocks, true
}
