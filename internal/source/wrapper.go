package source

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
)

// This file holds what a wrapper around Terraform, such as Terragrunt, needs.

// ParseFile reads a file of HCL or JSON that is not Terraform's own, under the same
// limits. Nested blocks are lists of objects, and a block's first label is a key.
func ParseFile(name string, content []byte) (model.Object, error) {
	body, err := parse(name, content)
	if err != nil {
		return nil, err
	}
	return arguments(name, body, false)
}

// Blocks returns the bodies of a parsed file's blocks of one type, in either syntax.
func Blocks(expr model.Expr) []model.Object { return objects(expr) }

// ParseTemplate reads the content of a file for templatefile, under the same limits.
func ParseTemplate(name string, content []byte) (model.Expr, error) {
	if tokens(content) > maxFileTokens {
		return nil, failure(finding.Position{File: name}, errTooDense)
	}
	template, diagnostics := parseTemplate(content, name, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, syntaxError(name, diagnostics)
	}
	return template, nil
}

// ErrorAt returns an *Error that names the position, and no path on the machine.
func ErrorAt(position finding.Position, err error) error { return failure(position, err) }

// ParseVarFile reads the content of a tfvars file.
func ParseVarFile(name string, content []byte) (Values, error) { return varFile(name, content) }

// Inputs are the values that a wrapper passes in TF_VAR_ variables, so every
// tfvars file and flag wins over them.
type Inputs struct {
	// Values has a nil entry for a variable that is set to something unknown.
	Values model.Object
	// Partial is set when any other variable may be set too.
	Partial bool
	// Others, unless nil, is the value of those that have no default and so must be set.
	Others model.Expr
}

// MakeUnknown allows for something that was not read, and that may replace any input.
func (in *Inputs) MakeUnknown() {
	clear(in.Values)
	in.Partial = true
	in.Others = nil
}

// apply gives values to the root variables that have none yet.
func (in Inputs) apply(root *model.Root) {
	if root.VariablesUnknown {
		return
	}
	variables := root.Variables
	for name, declared := range root.Module.Variables {
		input, isSet := in.Values[name]
		_, isGiven := variables[name]
		switch {
		case isGiven:
		case input != nil:
			variables[name] = fromEnvironment(input, declared.Type)
		case !isSet && in.Others != nil && declared.Default == nil:
			variables[name] = in.Others
		case isSet || in.Partial:
			declared.Default = nil
		}
	}
}

// fromEnvironment gives a constant the meaning that it has after passing through
// the environment as text: a collection arrives as JSON, and only a variable of a
// collection type parses it.
func fromEnvironment(input model.Expr, declared cty.Type) model.Expr {
	constant, isConstant := input.(*hclsyntax.LiteralValueExpr)
	if !isConstant || declared == cty.DynamicPseudoType {
		return input
	}
	value := constant.Val
	if value.IsNull() || !value.IsWhollyKnown() {
		return input
	}
	takesText := declared == cty.NilType || declared.IsPrimitiveType()
	if takesText && !value.Type().IsPrimitiveType() {
		if encoded, err := ctyjson.Marshal(value, value.Type()); err == nil {
			return model.Constant(cty.StringVal(string(encoded)))
		}
	}
	if !takesText && value.Type() == cty.String {
		if parsed, ok := expression(value.AsString()); ok {
			return eval.Meter(parsed)
		}
	}
	return input
}

// RemoteModule is a module that a wrapper downloads and runs as the root.
type RemoteModule struct {
	Source, Version string
	// Position is where the wrapper's configuration names it.
	Position finding.Position
}

// addRemote adds the catalogue's stub of a remote module to the root's own files,
// and reports whether there is one.
func (l *loader) addRemote(root *model.Module, remote RemoteModule, inputs Inputs) (bool, error) {
	entry, ok := l.catalog.Module(remote.Source, remote.Version, slices.Collect(maps.Keys(inputs.Values)))
	if !ok {
		return false, nil
	}
	arguments := model.Object{}
	for name, value := range inputs.Values {
		if value == nil {
			value = model.Constant(cty.DynamicVal)
		}
		arguments[name] = value
	}
	call := &model.Call{Meta: model.Meta{Position: remote.Position, Body: model.Fixed(arguments)}}
	stub, err := stubOf(entry, call)
	if err != nil {
		return false, err
	}
	addMissing(root.Resources, stub.Resources)
	addMissing(root.Calls, stub.Calls)
	addMissing(root.Variables, stub.Variables)
	addMissing(root.Locals, stub.Locals)
	for name := range inputs.Values {
		if root.Variables[name] == nil {
			root.Variables[name] = &model.Variable{}
		}
	}
	for _, variable := range root.Variables {
		if variable.Type == cty.NilType {
			// A stub does not know the types, so values are taken as they are given.
			variable.Type = cty.DynamicPseudoType
		}
	}
	if len(root.Providers) == 0 {
		root.Providers = stub.Providers
	}
	return true, nil
}

func addMissing[K comparable, V any](to, from map[K]V) {
	for key, value := range from {
		if _, ok := to[key]; !ok {
			to[key] = value
		}
	}
}
