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

// CheckStub reports what is wrong with a catalogue entry for a module.
func CheckStub(entry catalog.Module) error {
	_, err := stubOf(entry, &model.Call{Meta: model.Meta{Body: model.Fixed(model.Object{})}})
	return err
}

// stubOf builds a module from its catalogue entry, so that the tracer treats it
// like any other. Findings in it point at the call.
func stubOf(entry catalog.Module, c *model.Call) (*model.Module, error) {
	var parser stubParser
	module := newModule(model.FromCatalog)
	for name, value := range entry.Defaults {
		module.Variables[name] = &model.Variable{Default: model.Constant(value.Value())}
	}
	for i, r := range entry.Resources {
		address, ok := addr.ParseInstance(r.Address)
		if !ok || strings.Contains(r.Address, "[") {
			return nil, fmt.Errorf("%q is not an address of the form TYPE.NAME or module.NAME.TYPE.NAME", r.Address)
		}
		count := parser.parse(fmt.Sprintf("(%s) && (%s) ? 1 : 0", cmp.Or(r.When, "true"), anyInput(r, c)))
		module.Resources[address.Resource] = &model.Resource{
			Meta:     model.Meta{Count: count, Position: c.Position, Body: model.Fixed(parser.parseAll(r.Arguments))},
			Provider: model.ProviderChoice{ProviderRef: addr.ProviderRef{Name: address.ImpliedProvider()}},
			Nested:   address.Module.Config(),
		}
		if i == 0 {
			module.AnyOutput = &model.Output{Value: model.Fixed(parser.parse(address.Resource.String() + "[0].endpoint"))}
		}
	}
	for name, value := range parser.parseAll(entry.Outputs) {
		module.Outputs[name] = &model.Output{Value: model.Fixed(value)}
	}
	for name, body := range entry.Providers {
		module.Providers = append(module.Providers, &model.Provider{
			ProviderRef: addr.ProviderRef{Name: name},
			Body:        parser.parseAll(body),
			Meta:        model.Meta{Position: c.Position},
		})
	}
	return module, parser.err
}

// stubParser keeps the last error, so that its caller checks once.
type stubParser struct{ err error }

func (p *stubParser) parse(source string) model.Expr {
	expr, ok := expression(source)
	if !ok {
		p.err = fmt.Errorf("%q is not an HCL expression", source)
		return model.References{}
	}
	return eval.Meter(expr)
}

func (p *stubParser) parseAll(sources map[string]string) model.Object {
	object := model.Object{}
	for name, source := range sources {
		object[name] = p.parse(source)
	}
	return object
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
