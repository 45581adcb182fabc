package source

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// name identifies a block within its module, for overrides and duplicates.
func (b block) name() string {
	name := b.kind + " " + strings.Join(b.labels, ".")
	if b.kind == "provider" {
		name += "." + literal(b.body["alias"])
	}
	return name
}

// combine applies the override files' blocks to the others. An override
// replaces each argument, and each type of nested block, that it sets.
func combine(ordinary, overrides []block) ([]block, error) {
	index := map[string]int{}
	var all []block
	for i, b := range slices.Concat(ordinary, overrides) {
		at, declared := index[b.name()]
		switch {
		case !declared || len(b.labels) == 0:
			index[b.name()] = len(all)
			all = append(all, b)
		case i < len(ordinary):
			return nil, &Error{Position: b.position, Cause: "this " + b.kind + " block repeats the one at " + all[at].position.String()}
		default:
			all[at].body = maps.Clone(all[at].body)
			maps.Copy(all[at].body, b.body)
		}
	}
	return all, nil
}

// decoded is a module whose calls are not yet followed.
type decoded struct {
	*model.Module
	// versions holds each call's version constraint.
	versions map[string]string
	// These hint at whether it is a root module. An empty backend block names
	// no state: Terragrunt asks for one in the modules that it deploys.
	hasBackend, namesState, takesAliases bool
}

func decode(blocks []block) decoded {
	m := decoded{versions: map[string]string{}, Module: newModule(model.FromSource)}
	for _, b := range blocks {
		body := maps.Clone(b.body)
		switch b.kind {
		case "terraform":
			m.settings(body)
		case "locals":
			maps.Copy(m.Locals, body)
		case "variable":
			m.Variables[b.labels[0]] = variable(body)
		case "output":
			m.Outputs[b.labels[0]] = &model.Output{Value: model.Fixed(body["value"]), DependsOn: dependsOn(body)}
		case "provider":
			m.provider(b, body)
		case "module":
			m.versions[b.labels[0]] = literal(take(body, "version"))
			m.Calls[b.labels[0]] = call(b, body)
		default:
			address := addr.Resource{Mode: addr.Mode(b.kind), Type: b.labels[0], Name: b.labels[1]}
			if b.kind == "resource" {
				address.Mode = addr.Managed
			}
			m.Resources[address] = resource(b, address, body)
		}
	}
	return m
}

func newModule(basis model.Basis) *model.Module {
	return &model.Module{
		Basis:     basis,
		Resources: map[addr.Resource]*model.Resource{},
		Calls:     map[string]*model.Call{},
		Variables: map[string]*model.Variable{},
		Outputs:   map[string]*model.Output{},
		Locals:    map[string]model.Expr{},
		Requires:  map[string]model.Requirement{},
	}
}

func take(body model.Object, name string) model.Expr {
	expr := body[name]
	delete(body, name)
	return expr
}

func (m *decoded) settings(body model.Object) {
	m.hasBackend = m.hasBackend || body["backend"] != nil || body["cloud"] != nil
	m.namesState = m.namesState || body["cloud"] != nil
	for _, labelled := range objects(body["backend"]) {
		for _, backend := range labelled {
			m.namesState = m.namesState || slices.ContainsFunc(objects(backend), func(o model.Object) bool { return len(o) > 0 })
		}
	}
	for _, required := range objects(body["required_providers"]) {
		for name, expr := range required {
			requirement := model.Requirement{Constraints: []string{literal(expr)}}
			for _, details := range objects(expr) {
				requirement.Constraints = []string{literal(details["version"])}
				requirement.Source = model.ParseProviderSource(literal(details["source"]))
				m.takesAliases = m.takesAliases || details["configuration_aliases"] != nil
			}
			m.Requires[name] = requirement
		}
	}
}

func (m *decoded) provider(b block, body model.Object) {
	ref := model.ProviderRef{Name: b.labels[0], Alias: literal(take(body, "alias"))}
	m.Providers = append(m.Providers, &model.Provider{
		ProviderRef: ref, Version: literal(take(body, "version")), ForEach: take(body, "for_each"), Body: body, Position: b.position,
	})
}

func variable(body model.Object) *model.Variable {
	v := &model.Variable{Default: body["default"], NotNull: literal(body["nullable"]) == "false"}
	kind, ok := body["type"].(hclsyntax.Expression)
	if quoted := literal(body["type"]); quoted != "" {
		kind, ok = expression(quoted)
	}
	// Defaults inside a type are evaluated at once and under no limit.
	if ok && !model.Contains[*hclsyntax.ForExpr](kind) {
		if parsed, optional, diagnostics := typeexpr.TypeConstraintWithDefaults(kind); !diagnostics.HasErrors() {
			v.Type, v.Optional = parsed, optional
		}
	}
	return v
}

// dependsOn also reads the addresses that JSON and old HCL put in quotes.
func dependsOn(body model.Object) model.Expr {
	expr := take(body, "depends_on")
	list, _ := expr.(model.List)
	if tuple, ok := expr.(*hclsyntax.TupleConsExpr); ok {
		for _, element := range tuple.Exprs {
			list = append(list, element)
		}
	}
	var references model.Hidden
	for _, element := range list {
		if parsed, ok := expression(literal(element)); ok {
			element = parsed
		}
		references = append(references, element.Variables()...)
	}
	return references
}

func meta(b block, body model.Object) model.Meta {
	m := model.Meta{
		Count: take(body, "count"), ForEach: take(body, "for_each"), DependsOn: dependsOn(body),
		Position: b.position, Body: model.Fixed(body),
	}
	for _, lifecycle := range objects(take(body, "lifecycle")) {
		m.Enabled = lifecycle["enabled"]
	}
	return m
}

func resource(b block, address addr.Resource, body model.Object) *model.Resource {
	r := &model.Resource{Meta: meta(b, body), Provider: model.ProviderRef{Name: address.ImpliedProvider()}}
	if name := keyword(take(body, "provider")); name != "" {
		r.Provider = model.ParseProviderRef(name)
	}
	for _, provisioner := range objects(take(body, "provisioner")) {
		r.Commands = append(r.Commands, objects(provisioner["local-exec"])...)
	}
	return r
}

func call(b block, body model.Object) *model.Call {
	c := &model.Call{Meta: meta(b, body), Source: literal(take(body, "source")), Passed: map[model.ProviderRef]model.ProviderRef{}}
	for _, passed := range objects(take(body, "providers")) {
		for inner, outer := range passed {
			c.Passed[model.ParseProviderRef(inner)] = model.ParseProviderRef(keyword(outer))
		}
	}
	return c
}
