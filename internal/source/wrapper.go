package source

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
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

// Labelled is a block with its label, which may be empty.
type Labelled struct {
	Label string
	Body  model.Object
}

// LabelledBlocks is Blocks for a type of block that takes a label.
func LabelledBlocks(expr model.Expr) []Labelled {
	var all []Labelled
	for _, byLabel := range objects(expr) {
		before := len(all)
		for _, label := range slices.Sorted(maps.Keys(byLabel)) {
			for _, body := range objects(byLabel[label]) {
				all = append(all, Labelled{label, body})
			}
		}
		if len(all) == before {
			all = append(all, Labelled{Body: byLabel})
		}
	}
	return all
}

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

// applyInputs gives the wrapper's inputs to the root variables that have no value yet.
func applyInputs(root *model.Root) {
	inputs, _ := root.Wrapper.Inputs.(*eval.Term)
	if inputs == nil || root.VariablesUnknown {
		return
	}
	for name, declared := range root.Module.Variables {
		input := inputs.At(addr.Step(name))
		switch _, isGiven := root.Variables[name]; {
		case isGiven || input == nil:
		case declared.Default != nil && inputs.Has(addr.Step(name)) == eval.Possible:
			root.Variables[name] = input.Or(declared.Default)
		default:
			root.Variables[name] = fromEnvironment(input, declared.Type)
		}
	}
}

// fromEnvironment gives an input the meaning that it has after passing through
// the environment as text: a collection arrives as JSON, and only a variable of a
// collection type parses it.
func fromEnvironment(input *eval.Term, declared cty.Type) model.Expr {
	value := input.Value()
	takesText := declared == cty.NilType || declared.IsPrimitiveType()
	switch {
	case declared == cty.DynamicPseudoType || value.IsNull() || !value.IsKnown():
	case takesText && !value.Type().IsPrimitiveType() && value.IsWhollyKnown():
		return input.Apply("jsonencode")
	case !takesText && value.Type() == cty.String:
		if parsed, ok := expression(value.AsString()); ok {
			return eval.Meter(parsed)
		}
	}
	return input
}

// RemoteModule is a module that a wrapper downloads and runs as the root.
type RemoteModule struct {
	Remote
	// Position is where the wrapper's configuration names it.
	Position finding.Position
}

// wrap gives the root what a wrapper adds, and reports whether the catalogue stands in for its module.
func (l *loader) wrap(root *model.Root, options Options) (hasStub bool, err error) {
	root.Wrapper = options.Wrapper
	if options.Remote != nil {
		hasStub, err = l.addRemote(root, *options.Remote)
	}
	if hasStub {
		isModule := func(unread model.Unread) bool { return unread.Kind == model.UnreadModule }
		root.Wrapper.Unread = slices.DeleteFunc(slices.Clone(root.Wrapper.Unread), isModule)
	}
	return hasStub, err
}

// addRemote adds the catalogue's stub of a remote module to the root's own files,
// and reports whether there is one.
func (l *loader) addRemote(wrapped *model.Root, remote RemoteModule) (bool, error) {
	inputs, _ := wrapped.Wrapper.Inputs.(*eval.Term)
	names, _ := inputs.Keys()
	entry, ok := l.catalog.Module(remote.Source, remote.Version, names)
	if !ok {
		return false, nil
	}
	// A stub asks only which arguments are set. It reads their values from its variables.
	arguments := model.Object{}
	for _, name := range names {
		arguments[name] = model.Constant(cty.DynamicVal)
	}
	call := &model.Call{Meta: model.Meta{Position: remote.Position, Body: model.Fixed(arguments)}}
	stub, err := stubOf(entry, call)
	if err != nil {
		return false, err
	}
	root := wrapped.Module
	addMissing(root.Resources, stub.Resources)
	addMissing(root.Calls, stub.Calls)
	addMissing(root.Variables, stub.Variables)
	addMissing(root.Locals, stub.Locals)
	for _, name := range names {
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
