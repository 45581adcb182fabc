package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// follow returns the origins of the part at the path of what a reference names.
func (env Env) follow(traversal hcl.Traversal, path addr.Path) []Origin {
	if it := env.iteratorOf(traversal); it != nil {
		return it.origins(path.Under(addr.PathOf(traversal[1:])...))
	}
	s := env.scope
	if expr, steps, isNamed := s.named(traversal); isNamed {
		if expr == nil {
			return opaque(path)
		}
		return env.Origins(expr, path.Under(addr.PathOf(traversal)[steps:]...))
	}
	ref := addr.ParseRef(traversal)
	path = path.Under(ref.Rest...)
	switch ref.Kind {
	case addr.VariableRef:
		return s.variableOrigins(ref.Name, path)
	case addr.LocalRef:
		return s.localOrigins(ref.Name, path)
	case addr.PathRef:
		return literals(s.folder(ref.Name), nil)
	case addr.RunRef:
		if value := s.evaluator.runValue(ref.Name); value.IsKnown() {
			return literals(value, nil)
		}
		return s.evaluator.top.unresolved(Variable, ref.Subject(), nil)
	case addr.InstanceRef:
		return opaque(path)
	case addr.ModuleRef:
		return s.moduleOrigins(ref.Name, path)
	case addr.ResourceRef:
		return s.resourceOrigins(ref.Resource, path)
	}
	return s.unresolved(Undeclared, ref.Subject(), path)
}

func (s *Scope) localOrigins(name string, path addr.Path) []Origin {
	return s.rememberOrigins(symbol{localSymbol, name}, path, func() []Origin {
		if definition := s.Module.Locals[name]; definition != nil {
			return s.Env().Origins(definition, path)
		}
		if s.Module.Basis == model.FromPlan {
			return s.unresolved(Local, "local."+name, path)
		}
		return s.unresolved(Undeclared, "local."+name, path)
	})
}

// guessed returns the likely origins of an expression that has only references. A
// single reference is taken for the value itself, unless it is one attribute of
// a resource: that more likely sits in an object built around it.
func (env Env) guessed(references model.References, path addr.Path) []Origin {
	var origins []Origin
	for _, traversal := range references {
		origins = append(origins, env.follow(traversal, nil)...)
	}
	switch {
	case len(origins) == 0:
		return opaque(path)
	case len(path) == 0:
		return origins
	case len(references) == 1:
		inner := env.follow(references[0], path)
		found := slices.ContainsFunc(inner, func(o Origin) bool { return !o.Whole })
		isAttribute := slices.ContainsFunc(origins, func(o Origin) bool { return len(o.Attribute) > 0 })
		if found || (len(inner) > 0 && !isAttribute) {
			return inner
		}
	}
	return loosely(origins)
}
