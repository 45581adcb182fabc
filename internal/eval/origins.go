package eval

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/model"
)

// Kind says what an origin is.
type Kind int

// The kinds of origin.
const (
	// Literal is a constant, or a variable's value.
	Literal Kind = iota
	// Resource is an attribute of a resource, data source or ephemeral resource.
	Resource
	// Variable is a root variable with no value, or the workspace's name.
	Variable
	// Opaque is a value that refers to nothing and that cannot be worked out.
	Opaque
	// Local is a local value whose definition the plan omits.
	Local
	// Module is the output of a module that is not there.
	Module
)

// Origin is one place where a value comes from.
type Origin struct {
	Kind Kind
	// Value is unknown unless the model gives it.
	Value cty.Value
	// Object and Attribute are set for a Resource.
	Object    Object
	Attribute Path
	// Name is the address of a Variable, Local or Module.
	Name string

	// Whole is set when the origin feeds a value that may hold the wanted part
	// or not, as with an object whose keys the plan omits.
	Whole bool
	// Loose is set when the origin may feed some other part of that value.
	Loose bool
	// Maybe is set when the origin lies behind a choice that is not decided.
	Maybe bool
}

// maxPath bounds a path, which a cycle of references could grow for ever.
const maxPath = 16

type originKey struct {
	kind, name Step
	path       string
}

// Origins returns where the part of an expression at the path comes from. It
// returns nothing if there is no such part.
func (env Env) Origins(expr model.Expr, path Path) []Origin {
	e := env.scope.evaluator
	if expr == nil || !e.spend(1) {
		return nil
	}
	if len(path) > maxPath {
		return loosely(env.Origins(expr, nil))
	}
	origins := distinct(env.walk(expr, path))
	e.spend(len(origins))
	if len(path) == 0 {
		return marked(origins, func(o *Origin) { o.Whole = false })
	}
	return origins
}

func marked(origins []Origin, mark func(*Origin)) []Origin {
	origins = slices.Clone(origins)
	for i := range origins {
		mark(&origins[i])
	}
	return origins
}

func loosely(origins []Origin) []Origin {
	return marked(origins, func(o *Origin) { o.Whole, o.Loose = true, true })
}

func maybe(origins []Origin) []Origin { return marked(origins, func(o *Origin) { o.Maybe = true }) }

// distinct keeps the lists short when references fan out and meet again.
func distinct(origins []Origin) []Origin {
	type identity struct {
		kind                Kind
		object              Object
		name                string
		whole, loose, maybe bool
	}
	if len(origins) < 2 {
		return origins
	}
	seen := map[identity]bool{}
	return slices.DeleteFunc(slices.Clone(origins), func(o Origin) bool {
		id := identity{o.Kind, o.Object, o.Name + o.Attribute.String(), o.Whole, o.Loose, o.Maybe}
		if o.Kind == Literal {
			id.name = o.Value.Type().FriendlyName() + Path{stepOf(o.Value)}.String()
			if !o.Value.IsNull() && stepOf(o.Value) == Every {
				id.name = o.Value.GoString()
			}
		}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

func literals(value cty.Value, path Path) []Origin {
	var origins []Origin
	for _, part := range Select(value, path) {
		origin := Origin{Kind: Literal, Value: part}
		if !part.IsKnown() {
			origin.Kind, origin.Whole = Opaque, len(path) > 0
		}
		origins = append(origins, origin)
	}
	return origins
}

// references returns the origins of everything that an expression refers to.
func (env Env) references(traversals []hcl.Traversal) []Origin {
	var origins []Origin
	for _, traversal := range traversals {
		origins = append(origins, env.follow(pathOf(traversal))...)
	}
	return marked(origins, func(o *Origin) { o.Whole = false })
}

// hidden guesses at an expression that the plan gives as references only. A
// single reference is taken for the value itself, unless it is one attribute of
// a resource: that more likely sits in an object built around it.
func (env Env) hidden(references model.Hidden, path Path) []Origin {
	origins := env.references(references)
	switch {
	case len(origins) == 0:
		return literals(cty.DynamicVal, path)
	case len(path) == 0:
		return origins
	case len(references) == 1:
		inner := env.follow(slices.Concat(pathOf(references[0]), path))
		found := slices.ContainsFunc(inner, func(o Origin) bool { return !o.Whole })
		isAttribute := slices.ContainsFunc(origins, func(o Origin) bool { return len(o.Attribute) > 0 })
		if found || len(inner) > 0 && !isAttribute {
			return inner
		}
	}
	return loosely(origins)
}

// follow returns the origins of a reference, given as a path from its root.
func (env Env) follow(path Path) []Origin {
	s := env.scope
	if b := env.binding(path[0]); b != nil {
		return b.origins(path[1:])
	}
	if len(path) < 2 {
		return literals(cty.DynamicVal, nil)
	}
	name, rest := path[1], path[2:]
	switch path[0] {
	case "var":
		return s.namedOrigins("var", name, rest, func() []Origin { return s.variableOrigins(name, rest) })
	case "local":
		return s.namedOrigins("local", name, rest, func() []Origin {
			if definition := s.Module.Locals[string(name)]; definition != nil {
				return s.Env().Origins(definition, rest)
			}
			return s.unresolved(Local, "local."+name, rest)
		})
	case "path":
		value, _ := env.resolve(path)
		return literals(value, nil)
	case "terraform", "tofu":
		return s.unresolved(Variable, "terraform."+name, nil)
	case "self", "each", "count":
		return literals(cty.DynamicVal, nil)
	case "module":
		return s.outputOrigins(name, rest)
	}
	o, attribute, ok := s.object(path)
	if !ok || o.Presence() == Absent {
		return nil
	}
	origin := Origin{Kind: Resource, Value: cty.DynamicVal, Object: o, Attribute: attribute, Maybe: o.Presence() == Possible}
	if len(attribute) > 0 {
		if values := Select(o.value(attribute[0]), attribute[1:]); len(values) == 1 {
			origin.Value = values[0]
		}
	}
	origin.Whole = !origin.Value.IsKnown()
	return []Origin{origin}
}

func (s *Scope) namedOrigins(kind, name Step, path Path, compute func() []Origin) []Origin {
	return remember(s.evaluator, &s.origins, originKey{kind, name, path.String()}, nil, compute)
}

func (s *Scope) unresolved(kind Kind, name Step, path Path) []Origin {
	if s.Path != "" {
		name = Step(s.Path) + "." + name
	}
	return []Origin{{Kind: kind, Name: string(name), Value: cty.DynamicVal, Whole: len(path) > 0}}
}

func (s *Scope) variableOrigins(name Step, path Path) []Origin {
	given := s.variable(name)
	if given.expr == nil {
		return s.unresolved(Variable, "var."+name, path)
	}
	if s.Parent != nil {
		if origins := given.env.Origins(given.expr, path); len(origins) > 0 {
			return origins
		}
	}
	// The variable's type may add optional attributes to what it was given.
	return literals(s.variableValue(name), path)
}

func (s *Scope) outputOrigins(call Step, path Path) []Origin {
	child, rest := s.enter(call, path)
	if child == nil || s.evaluator.root.Plan == nil && child.Presence() == Absent {
		return nil
	}
	name, rest := rest.head()
	switch output := child.output(name); {
	case output != nil:
		return child.namedOrigins("output", name, rest, func() []Origin { return child.Env().Origins(output.Value(), rest) })
	case child.Module.Basis < model.FromPlan:
		return s.unresolved(Module, "module."+call, rest)
	case name != Every:
		return nil
	}
	return child.namedOrigins("output", name, nil, func() []Origin {
		var origins []Origin
		for _, name := range slices.Sorted(maps.Keys(child.Module.Outputs)) {
			origins = append(origins, child.Env().Origins(child.Module.Outputs[name].Value(), nil)...)
		}
		return loosely(distinct(origins))
	})
}

func (b *binding) origins(path Path) []Origin {
	if b.collection == nil || b.pair && len(path) > 0 && path[0] == "key" {
		return literals(b.value, path)
	}
	if b.pair {
		_, path = path.head()
	}
	return b.outer.Origins(b.collection, path.under(b.key))
}
