package eval

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

func (s *Scope) output(name addr.Step) *model.Output {
	if output := s.Module.Outputs[string(name)]; output != nil {
		return output
	}
	return s.Module.AnyOutput
}

// enter takes the instance key off a path into a call. The scope is nil if there is no such call.
func (s *Scope) enter(name string, path addr.Path) (*Scope, addr.Path) {
	all := s.Child(name)
	if all == nil || len(path) == 0 {
		return all, path
	}
	if all.Call.Repeats() {
		return s.child(name, path[0]), path[1:]
	}
	// A plan omits a for_each over constants, so there a step that names no output is a key.
	inPlan := s.Module.Basis == model.FromPlan && all.Module.Basis != model.Missing
	if inPlan && all.output(path[0]) == nil {
		return s.child(name, path[0]), path[1:]
	}
	return all, path
}

// moduleValue evaluates a reference to a module as far as one output, and says
// how many steps of the path that took.
func (s *Scope) moduleValue(name string, path addr.Path) (value cty.Value, steps int) {
	child, rest := s.enter(name, path)
	if child == nil {
		return cty.DynamicVal, 0
	}
	isAbsent := s.repetition(&child.Call.Meta).presence(child.instance.key) == Absent
	if isAbsent || len(rest) == 0 || child.output(rest[0]) == nil {
		// With the whole module in hand, try() sees that a key or an output is missing.
		return s.wholeModule(name), 0
	}
	return child.outputValue(rest[0]), len(path) - len(rest) + 1
}

func (s *Scope) wholeModule(name string) cty.Value {
	return s.rememberValue(symbol{callSymbol, name}, func() cty.Value {
		return s.collect(&s.Module.Calls[name].Meta, func(key addr.Step) cty.Value {
			child := s.child(name, key)
			if child.Module.Basis != model.FromSource || s.Module.Basis != model.FromSource {
				return cty.DynamicVal
			}
			outputs := map[string]cty.Value{}
			for _, output := range slices.Sorted(maps.Keys(child.Module.Outputs)) {
				outputs[output] = child.outputValue(addr.Step(output))
			}
			return cty.ObjectVal(outputs)
		})
	})
}

func (s *Scope) outputValue(name addr.Step) cty.Value {
	return s.rememberValue(symbol{outputSymbol, string(name)}, func() cty.Value {
		return s.Env().Value(s.output(name).Value())
	})
}

func (s *Scope) moduleOrigins(name string, path addr.Path) []Origin {
	all := s.Child(name)
	if all == nil {
		return s.unresolved(Undeclared, "module."+name, path)
	}
	child, rest := s.enter(name, path)
	instances := []*Scope{child}
	if child == all {
		instances = s.Instances(name)
	}
	var origins []Origin
	for _, instance := range instances {
		switch s.repetition(&all.Call.Meta).presence(instance.instance.key) {
		case Present:
			origins = append(origins, instance.outputOrigins(rest)...)
		case Possible:
			origins = append(origins, maybe(instance.outputOrigins(rest), s.undecidedBy(&all.Call.Meta))...)
		}
	}
	return origins
}

// outputOrigins follows a path that starts with the name of one of the module's outputs.
func (s *Scope) outputOrigins(path addr.Path) []Origin {
	name, rest := path.Head()
	switch {
	case s.output(name) != nil:
		return s.rememberOrigins(symbol{outputSymbol, string(name)}, rest, func() []Origin {
			return s.Env().Origins(s.output(name).Value(), rest)
		})
	case s.Module.Basis < model.FromPlan:
		return []Origin{{Kind: Module, Name: string(s.Path), Value: cty.DynamicVal, Whole: true}}
	case name != addr.Every:
		return nil
	}
	var origins []Origin
	for _, output := range slices.Sorted(maps.Keys(s.Module.Outputs)) {
		origins = append(origins, s.outputOrigins(addr.Path{addr.Step(output)})...)
	}
	return loosely(distinct(origins))
}
