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
	case !hasPlaceholder(value):
		return model.Constant(value)
	case hasUnknownKeys(value):
		return expressionOf(placeholderFor(value))
	case isObject(value):
		object := model.Object{}
		for name, attribute := range attributes(value) {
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

// addExtraArguments adds the variables that one extra_arguments block gives a plan.
func (r *reading) addExtraArguments(a *Assembly, block map[string]cty.Value) {
	commands := block["commands"]
	isForPlans := slices.ContainsFunc(elements(commands), func(command cty.Value) bool {
		name, known := knownText(command)
		return !known || name == "plan" || name == "apply"
	})
	if isCollection(commands) && !isForPlans {
		return
	}
	addEnvironment(a, block["env_vars"])
	r.addArguments(a, block["arguments"])
	for _, kind := range []string{"required_var_files", "optional_var_files"} {
		if isPlaceholder(block[kind]) {
			addUnknownFlag(a)
		}
		for _, name := range elements(block[kind]) {
			r.addVarFile(a, name, kind == "optional_var_files")
		}
	}
}

// addEnvironment adds the TF_VAR_ variables among env_vars.
func addEnvironment(a *Assembly, environment cty.Value) {
	if isPlaceholder(environment) || hasUnknownKeys(environment) {
		a.Options.Inputs.MakeUnknown()
	}
	for name, value := range attributes(environment) {
		if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
			a.Options.Inputs.Values[variable] = expressionOf(value)
		}
	}
}

// addArguments reads -var and -var-file, with the value after = or in the next argument.
// An argument that is unknown could be either, and so could set any variable.
func (r *reading) addArguments(a *Assembly, list cty.Value) {
	if isPlaceholder(list) {
		addUnknownFlag(a)
	}
	for arguments := elements(list); len(arguments) > 0; arguments = arguments[1:] {
		written, _ := textOf(arguments[0])
		flag, value, isJoined := strings.Cut(written, "=")
		// Terraform takes one dash or two.
		flag = strings.Replace(flag, "--", "-", 1)
		setsVariables := flag == "-var" || flag == "-var-file"
		if setsVariables && !isJoined && len(arguments) > 1 {
			arguments = arguments[1:]
			value, _ = textOf(arguments[0])
		}
		switch {
		case flag == "-var":
			addVar(a, value)
		case flag == "-var-file":
			r.addVarFile(a, cty.StringVal(value), false)
		case strings.HasPrefix(strings.TrimLeft(flag, "-"), placeholderPrefix):
			addUnknownFlag(a)
		}
	}
}

// addVar adds the NAME=VALUE of a -var argument.
func addVar(a *Assembly, assignment string) {
	name, value, _ := strings.Cut(assignment, "=")
	switch {
	case strings.Contains(name, placeholderPrefix):
		addUnknownFlag(a)
	case strings.Contains(value, placeholderPrefix):
		// A catalogue's stub of the unit's module takes its arguments from the inputs.
		a.Options.Inputs.Values[name] = nil
		a.Options.Values = append(a.Options.Values, source.UnknownVar(name))
	default:
		if values, err := source.Var(assignment); err == nil {
			a.Options.Values = append(a.Options.Values, values)
		}
	}
}

// addVarFile adds a tfvars file. One that cannot be seen could set any variable.
func (r *reading) addVarFile(a *Assembly, written cty.Value, isOptional bool) {
	name, ok := r.locate(a.Dir, written)
	if !ok {
		addUnknownFlag(a)
		return
	}
	r.noteRead(name)
	tree := r.checkout.With(a.overlay)
	content, err := tree.ReadFile(name)
	if err != nil {
		if !isOptional || tree.Has(name) {
			addUnknownFlag(a)
		}
		return
	}
	values, err := source.ParseVarFile(r.checkout.Show(name), content)
	r.fail(err)
	a.Options.Values = append(a.Options.Values, values)
}

// addUnknownFlag allows for a -var or a -var-file that cannot be seen. It may replace
// any input, any value in the module's own tfvars files, and any flag before it.
func addUnknownFlag(a *Assembly) {
	a.Options.Inputs.MakeUnknown()
	a.Options.Values = append(a.Options.Values, source.UnknownValues())
}
