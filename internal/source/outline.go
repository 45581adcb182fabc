package source

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// CheckOutline reports what is wrong with a catalogue entry for a module.
func CheckOutline(entry catalog.Module) error {
	_, err := outline(entry, &model.Call{Meta: model.Meta{Body: model.Fixed(model.Object{})}})
	return err
}

// outline builds a module from its catalogue entry, so that the tracer treats
// it like any other. Findings in it point at the call.
func outline(entry catalog.Module, c *model.Call) (module *model.Module, err error) {
	compile := func(source string) model.Expr {
		expr, ok := expression(source)
		if !ok {
			err = fmt.Errorf("%q is not an HCL expression", source)
			return model.Hidden{}
		}
		return eval.Meter(expr)
	}
	compileAll := func(sources map[string]string) model.Object {
		object := model.Object{}
		for name, source := range sources {
			object[name] = compile(source)
		}
		return object
	}

	module = newModule(model.FromCatalog)
	for name, value := range entry.Defaults {
		module.Variables[name] = &model.Variable{Default: model.Constant(value.Value())}
	}
	for i, r := range entry.Resources {
		address, ok := addr.ParseInstance(r.Address)
		if !ok || address.Module != "" || address.Key != "" {
			return nil, fmt.Errorf("%q is not an address of the form TYPE.NAME", r.Address)
		}
		count := compile(fmt.Sprintf("(%s) && (%s) ? 1 : 0", cmp.Or(r.When, "true"), anyInput(r, c)))
		module.Resources[address.Resource] = &model.Resource{
			Meta:     model.Meta{Count: count, Position: c.Position, Body: model.Fixed(compileAll(r.Arguments))},
			Provider: model.ProviderRef{Name: address.ImpliedProvider()},
		}
		if i == 0 {
			module.AnyOutput = &model.Output{Value: model.Fixed(compile(r.Address + "[0].endpoint"))}
		}
	}
	for name, value := range compileAll(entry.Outputs) {
		module.Outputs[name] = &model.Output{Value: model.Fixed(value)}
	}
	for name, body := range entry.Providers {
		module.Providers = append(module.Providers, &model.Provider{ProviderRef: model.ProviderRef{Name: name}, Body: compileAll(body), Position: c.Position})
	}
	return module, err
}

// anyInput is true if the call sets an input that switches the resource on.
func anyInput(r catalog.ModuleResource, c *model.Call) string {
	if r.WhenAny == "" {
		return "true"
	}
	var inputs []string
	for _, name := range slices.Sorted(maps.Keys(c.Body())) {
		if r.SwitchedBy(name) {
			inputs = append(inputs, "var."+name)
		}
	}
	return "anytrue([" + strings.Join(inputs, ", ") + "])"
}
