package source

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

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
			cause := "this " + b.kind + " block repeats the one at " + all[at].position.String()
			return nil, &Error{Position: b.position, Cause: cause}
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
	// origins holds each call's source and version as they are written.
	origins map[string]callOrigin
	// These hint at whether it is a root module. An empty backend block names
	// no state: Terragrunt asks for one in the modules that it deploys.
	hasBackend, namesState, takesAliases bool
}

func decode(blocks []block) decoded {
	m := decoded{origins: map[string]callOrigin{}, Module: newModule(model.FromSource)}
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
			origin := callOrigin{source: take(body, "source"), version: take(body, "version")}
			m.origins[b.labels[0]] = origin
			m.Calls[b.labels[0]] = call(b, literal(origin.source), body)
		case "removed":
			m.removed(body)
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
			hasSettings := slices.ContainsFunc(objects(backend), func(o model.Object) bool { return len(o) > 0 })
			m.namesState = m.namesState || hasSettings
		}
	}
	if constraint := literal(body["required_version"]); constraint != "" {
		m.RequiredVersions = append(m.RequiredVersions, constraint)
	}
	for _, required := range objects(body["required_providers"]) {
		for name, expr := range required {
			m.require(name, expr)
		}
	}
}

// require reads an entry of required_providers, which old configurations give as a version alone.
func (m *decoded) require(name string, entry model.Expr) {
	requirement := model.Requirement{Constraints: []string{literal(entry)}}
	for _, details := range objects(entry) {
		requirement.Constraints = []string{literal(details["version"])}
		requirement.Source = addr.ParseProviderSource(literal(details["source"]))
		m.takesAliases = m.takesAliases || details["configuration_aliases"] != nil
	}
	m.Requires[name] = requirement
}

func (m *decoded) provider(b block, body model.Object) {
	m.Providers = append(m.Providers, &model.Provider{
		ProviderRef: addr.ProviderRef{Name: b.labels[0], Alias: literal(take(body, "alias"))},
		Version:     literal(take(body, "version")),
		Meta:        model.Meta{ForEach: take(body, "for_each"), Position: b.position},
		Body:        body,
	})
}

// removed notes a block that destroys, which is what Terraform does unless told otherwise.
func (m *decoded) removed(body model.Object) {
	forgets := func(lifecycle model.Object) bool { return literal(lifecycle["destroy"]) == "false" }
	from, isAddress := unquoted(body["from"]).(*hclsyntax.ScopeTraversalExpr)
	if !isAddress || slices.ContainsFunc(objects(body["lifecycle"]), forgets) {
		return
	}
	if target, ok := addr.ParseTarget(from.Traversal); ok {
		m.Destroyed = append(m.Destroyed, target)
	}
}

func variable(body model.Object) *model.Variable {
	v := &model.Variable{
		Default:   body["default"],
		NotNull:   literal(body["nullable"]) == "false",
		Ephemeral: literal(body["ephemeral"]) == "true",
	}
	kind, ok := unquoted(body["type"]).(hclsyntax.Expression)
	// Defaults inside a type are evaluated at once and under no limit.
	if !ok || model.Contains[*hclsyntax.ForExpr](kind) {
		return v
	}
	parsed, optional, diagnostics := typeexpr.TypeConstraintWithDefaults(kind)
	if !diagnostics.HasErrors() {
		v.Type = parsed
		v.Optional = optional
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
	var references model.References
	for _, element := range list {
		references = append(references, unquoted(element).Variables()...)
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
	r := &model.Resource{Meta: meta(b, body), Provider: providerChoice(take(body, "provider"))}
	if r.Provider.Name == "" {
		r.Provider.Name = address.ImpliedProvider()
	}
	for _, provisioner := range objects(take(body, "provisioner")) {
		r.Provisioned = true
		r.Commands = append(r.Commands, objects(provisioner["local-exec"])...)
	}
	return r
}

func call(b block, source string, body model.Object) *model.Call {
	c := &model.Call{
		Meta:   meta(b, body),
		Source: source,
		Passed: map[addr.ProviderRef]model.ProviderChoice{},
		Module: &model.Module{Basis: model.Missing},
	}
	for _, passed := range objects(take(body, "providers")) {
		for inner, outer := range passed {
			c.Passed[addr.ParseProviderRef(inner)] = providerChoice(outer)
		}
	}
	return c
}

// ProviderRef reads a reference to a provider configuration, such as a key or a value of a providers map.
func ProviderRef(expr model.Expr) addr.ProviderRef {
	if key, ok := expr.(*hclsyntax.ObjectConsKeyExpr); ok {
		expr = key.Wrapped
	}
	return providerChoice(expr).ProviderRef
}

// providerChoice reads kubernetes.alias, or with OpenTofu's instance key, kubernetes.alias[each.key].
func providerChoice(expr model.Expr) model.ProviderChoice {
	var choice model.ProviderChoice
	switch expr := unquoted(expr).(type) {
	case *hclsyntax.TemplateWrapExpr:
		return providerChoice(expr.Wrapped)
	case *hclsyntax.IndexExpr:
		choice = providerChoice(expr.Collection)
		choice.Key = expr.Key
	case *hclsyntax.ScopeTraversalExpr:
		steps := addr.PathOf(expr.Traversal)
		choice.Name = string(steps[0])
		if len(steps) > 1 {
			choice.Alias = string(steps[1])
		}
		if len(steps) > 2 {
			choice.Key = model.Constant(cty.StringVal(string(steps[2])))
		}
	}
	return choice
}
