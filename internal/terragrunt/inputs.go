package terragrunt

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
)

// inputsOf turns a unit's inputs into values for the root variables.
func inputsOf(inputs cty.Value) source.Inputs {
	result := source.Inputs{Values: model.Object{}}
	for name, value := range attributes(inputs) {
		switch {
		case name == otherKeys:
			result.Partial = true
			if value.RawEquals(dependency) {
				result.Others = expressionOf(value)
			}
		case value.RawEquals(unknown):
			result.Values[name] = nil
		default:
			result.Values[name] = expressionOf(value)
		}
	}
	return result
}

// expressionOf gives a value with a reference in place of each string that has a placeholder.
func expressionOf(value cty.Value) model.Expr {
	switch {
	case !mentions(value, placeholderPrefix):
		return model.Constant(value)
	case isObject(value):
		all := value.AsValueMap()
		if _, open := all[otherKeys]; open {
			return expressionOf(placeholderFor(value))
		}
		object := model.Object{}
		for name, attribute := range all {
			object[name] = expressionOf(attribute)
		}
		return object
	case isCollection(value):
		var list model.List
		for _, element := range elements(value) {
			list = append(list, expressionOf(element))
		}
		return list
	}
	reference := asReferences.Replace(placeholderFor(value).AsString())
	expr, _ := hclsyntax.ParseExpression([]byte(reference), "", hcl.InitialPos)
	return expr
}

// extraArguments adds the variables that one extra_arguments block gives a plan.
func (r *run) extraArguments(a *Assembly, block map[string]cty.Value) {
	commands := block["commands"]
	isForPlans := slices.ContainsFunc(elements(commands), func(command cty.Value) bool {
		name, known := knownText(command)
		return !known || name == "plan" || name == "apply"
	})
	if isCollection(commands) && !isForPlans {
		return
	}
	for name, value := range attributes(block["env_vars"]) {
		if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
			a.Options.Inputs.Values[variable] = expressionOf(value)
		}
	}
	r.arguments(a, block["arguments"])
	for _, kind := range []string{"required_var_files", "optional_var_files"} {
		if isPlaceholder(block[kind]) {
			a.Options.Inputs.MakeUnknown()
		}
		for _, name := range elements(block[kind]) {
			r.varFile(a, name, kind == "optional_var_files")
		}
	}
}

// arguments reads -var and -var-file, with the value after = or in the next argument.
func (r *run) arguments(a *Assembly, list cty.Value) {
	arguments := elements(list)
	for i, argument := range arguments {
		written, _ := textOf(argument)
		flag, value, isJoined := strings.Cut(strings.TrimLeft(written, "-"), "=")
		if !isJoined && i+1 < len(arguments) {
			value, _ = textOf(arguments[i+1])
		}
		switch {
		case !strings.HasPrefix(written, "-"):
		case flag == "var-file":
			r.varFile(a, cty.StringVal(value), false)
		case flag == "var" && strings.Contains(value, placeholderPrefix):
			name, _, _ := strings.Cut(value, "=")
			a.Options.Inputs.Values[name] = nil
		case flag == "var":
			if values, err := source.Var(value); err == nil {
				a.Options.Values = append(a.Options.Values, values)
			}
		}
	}
}

// varFile adds a tfvars file. One that cannot be seen could set any variable.
func (r *run) varFile(a *Assembly, written cty.Value, isOptional bool) {
	name, ok := r.locate(a.Dir, written)
	if !ok {
		a.Options.Inputs.MakeUnknown()
		return
	}
	r.exists(name)
	tree := r.checkout.With(a.overlay)
	content, err := tree.ReadFile(name)
	if err != nil {
		if !isOptional || tree.Has(name) {
			a.Options.Inputs.MakeUnknown()
		}
		return
	}
	values, err := source.ParseVarFile(r.checkout.Show(name), content)
	r.fail(err)
	a.Options.Values = append(a.Options.Values, values)
}
