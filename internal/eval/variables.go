package eval

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// variable returns what gives a variable its value. The expression is nil if
// that is not known.
func (s *Scope) variable(name string) definition {
	declared := s.Module.Variables[name]
	given, defaultCounts := s.input(name, declared)
	if declared == nil || !defaultCounts {
		return given
	}
	if given.expr == nil || (declared.NotNull && given.env.Value(given.expr).IsNull()) {
		return definition{declared.Default, s.Env()}
	}
	return given
}

// input returns what the module is given for a variable, and whether being given
// nothing means that the default applies.
func (s *Scope) input(name string, declared *model.Variable) (given definition, defaultCounts bool) {
	if s.Parent != nil {
		return definition{s.Call.Body()[name], s.CallEnv()}, true
	}
	root := s.evaluator.root
	if root.VariablesRead != nil {
		root.VariablesRead[name] = true
	}
	planned := root.Plan != nil
	// For an ephemeral variable a plan shows the default or nothing, whatever it was set to.
	if s.evaluator.withoutVariables || (planned && declared != nil && declared.Ephemeral) {
		return definition{}, false
	}
	given = definition{root.Variables[name], s.Env()}
	return given, given.expr != nil || (!planned && !root.VariablesUnknown)
}

// runValue returns terraform.NAME, of which only the workspace can be known.
func (e *Evaluator) runValue(name string) cty.Value {
	// terraform.env is the workspace's old name.
	isWorkspace := name == "workspace" || name == "env"
	if !isWorkspace || e.root.Workspace == "" {
		return cty.DynamicVal
	}
	return cty.StringVal(e.root.Workspace)
}

// variableType returns the declared type, which is dynamic if none is known.
func (s *Scope) variableType(name string) cty.Type {
	if declared := s.Module.Variables[name]; declared != nil && declared.Type != cty.NilType {
		return declared.Type
	}
	return cty.DynamicPseudoType
}

func (s *Scope) variableValue(name string) cty.Value {
	return s.rememberValue(symbol{variableSymbol, name}, func() cty.Value {
		kind := s.variableType(name)
		unknown := cty.UnknownVal(kind.WithoutOptionalAttributesDeep())
		given := s.variable(name)
		if given.expr == nil {
			return unknown
		}
		value := given.env.Value(given.expr)
		if kind == cty.DynamicPseudoType {
			return value
		}
		if optional := s.Module.Variables[name].Optional; optional != nil && !value.IsNull() {
			value = optional.Apply(value)
		}
		converted, err := convertTo(value, kind)
		if err != nil || !s.evaluator.measure(converted) {
			return unknown
		}
		return converted
	})
}

func (s *Scope) variableOrigins(name string, path addr.Path) []Origin {
	return s.rememberOrigins(symbol{variableSymbol, name}, path, func() []Origin {
		part := partIn(s.variableType(name), path)
		if part == neverThere {
			return nil
		}
		origins := s.inputOrigins(name, path)
		if part == alwaysThere && len(path) > 0 {
			return marked(origins, func(o *Origin) { o.Whole = false })
		}
		return origins
	})
}

func (s *Scope) inputOrigins(name string, path addr.Path) []Origin {
	given := s.variable(name)
	if given.expr == nil {
		return s.unresolved(Variable, "var."+name, path)
	}
	if s.Parent == nil && !isFromWrapper(given.expr) {
		return append(literals(s.variableValue(name), path), s.readForPlan(name, path)...)
	}
	origins := given.env.Origins(given.expr, path)
	declared := s.Module.Variables[name]
	hasOptional := declared != nil && declared.Optional != nil
	isNull := func(o Origin) bool { return o.Value.IsNull() }
	if len(origins) > 0 && (!hasOptional || !slices.ContainsFunc(origins, isNull)) {
		return origins
	}
	// The variable's type fills in the optional attributes that are missing or null.
	filled := Select(s.variableValue(name), path)
	if !AllKnown(filled) && !hasOptional {
		return origins
	}
	return append(slices.DeleteFunc(slices.Clone(origins), isNull), literals(s.variableValue(name), path)...)
}

// unsetVariable names the first root variable with no value that the expressions rest on.
func (env Env) unsetVariable(exprs ...model.Expr) string {
	for _, expr := range exprs {
		if names := UnsetVariables(env.Origins(expr, nil)); len(names) > 0 {
			return names[0]
		}
	}
	return ""
}

func isFromWrapper(expr model.Expr) bool {
	switch expr.(type) {
	case *Term, either:
		return true
	}
	return false
}

// readForPlan returns the files and commands from which a wrapper took the value that a plan gives a variable.
func (s *Scope) readForPlan(name string, path addr.Path) []Origin {
	root := s.evaluator.root
	values := Select(s.variableValue(name), path)
	if root.Plan == nil || root.Wrapper.Inputs == nil || len(values) != 1 || Blank(values[0]) {
		return nil
	}
	input, _ := root.Wrapper.Inputs.(*Term)
	origins := slices.DeleteFunc(slices.Clone(input.At(addr.Step(name)).Origins(path)), func(o Origin) bool {
		isRead := o.Kind == File || o.Kind == Command
		return !isRead || o.Maybe
	})
	return yielding(values[0], nil, origins)
}
