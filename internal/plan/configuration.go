package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// providerEntry is one member of provider_config, before its module is known.
type providerEntry struct {
	model.Provider
	module     string
	fullName   string
	constraint string
}

func (r *reader) configuration() {
	var entries []*providerEntry
	for key := range r.object() {
		switch string(key) {
		case "provider_config":
			for name := range r.object() {
				entries = append(entries, r.provider(string(name)))
			}
		case "root_module":
			r.root.Module = r.module(0)
		default:
			r.skip()
		}
	}
	if r.root.Module == nil && len(entries) > 0 {
		r.root.Module = &model.Module{Basis: model.FromPlan}
	}
	slices.SortFunc(entries, func(a, b *providerEntry) int { return cmp.Compare(a.PlanKey, b.PlanKey) })
	lacksSource := func(entry *providerEntry) bool { return entry.fullName == "" }
	r.hasSources = len(entries) > 0 && !slices.ContainsFunc(entries, lacksSource)
	for _, entry := range entries {
		r.attach(entry)
	}
}

func (r *reader) provider(key string) *providerEntry {
	entry := &providerEntry{Provider: model.Provider{PlanKey: key}}
	entry.module, entry.ProviderRef = splitProviderKey(key)
	for member := range r.object() {
		switch string(member) {
		case "module_address":
			entry.module = cmp.Or(r.string(), entry.module)
		case "full_name":
			entry.fullName = r.string()
		case "version_constraint":
			entry.constraint = r.string()
		case "expressions":
			entry.Body = r.body()
		default:
			r.raw()
		}
	}
	return entry
}

// splitProviderKey reads a key such as module.a:kubernetes.alias.
func splitProviderKey(key string) (module string, ref addr.ProviderRef) {
	colon := strings.LastIndexByte(key, ':')
	return key[:max(colon, 0)], addr.ParseProviderRef(key[colon+1:])
}

func (r *reader) attach(entry *providerEntry) {
	calls := addr.Module(entry.module).Calls()
	if len(calls) == 0 && entry.module != "" {
		// Terraform 0.12 writes the path as a.b.
		calls = strings.Split(entry.module, ".")
	}
	module := r.root.Module
	for _, name := range calls {
		call := module.Calls[name]
		if call == nil {
			return
		}
		module = call.Module
	}
	module.Providers = append(module.Providers, &entry.Provider)

	requirement := module.Requires[entry.Name]
	if entry.fullName != "" {
		requirement.Source = *r.sources.parse(entry.fullName)
	}
	if entry.constraint != "" {
		requirement.Constraints = append(requirement.Constraints, entry.constraint)
	}
	put(&module.Requires, entry.Name, requirement)
}

// inferSources learns from the instances which provider a local name stands
// for, where an old plan's configuration does not say.
func (r *reader) inferSources(module *model.Module, path addr.Module) {
	for address, resource := range module.Resources {
		instances := r.root.Plan.Resources[addr.ConfigResource{Module: path, Resource: address}]
		requirement := module.Requires[resource.Provider.Name]
		if len(instances) > 0 && requirement.Source.Type == "" {
			requirement.Source = *instances[0].Provider
			put(&module.Requires, resource.Provider.Name, requirement)
		}
	}
	for name, call := range module.Calls {
		r.inferSources(call.Module, path.Child(name))
	}
}

// put makes the map on first use, since most modules leave most maps empty.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (r *reader) module(depth int) *model.Module {
	r.checkDepth(depth)
	module := &model.Module{Basis: model.FromPlan}
	for key := range r.object() {
		switch string(key) {
		case "resources":
			for range r.array() {
				address, resource := r.resource()
				put(&module.Resources, address, resource)
			}
		case "module_calls":
			for name := range r.object() {
				name := string(name)
				put(&module.Calls, name, r.call(depth))
			}
		case "variables":
			for name := range r.object() {
				name := r.intern(name)
				put(&module.Variables, name, r.variable())
			}
		case "outputs":
			for name := range r.object() {
				name := r.intern(name)
				put(&module.Outputs, name, r.output())
			}
		default:
			r.raw()
		}
	}
	return module
}

func (r *reader) variable() *model.Variable {
	variable := &model.Variable{}
	for key := range r.object() {
		switch string(key) {
		case "default":
			variable.Default = model.JSON(slices.Clone(r.raw()))
		case "ephemeral":
			variable.Ephemeral = r.isTrue()
		default:
			r.raw()
		}
	}
	return variable
}

// meta reads a member that resources and calls share, and skips any other.
func (r *reader) meta(key []byte, meta *model.Meta) {
	switch string(key) {
	case "expressions":
		meta.Body = r.lazyBody()
	case "count_expression":
		meta.Count = r.repetition()
	case "for_each_expression":
		meta.ForEach = r.repetition()
	case "depends_on":
		meta.DependsOn = r.dependsOn()
	default:
		r.raw()
	}
}

func (r *reader) resource() (addr.Resource, *model.Resource) {
	var (
		name    addr.Resource
		address []byte
	)
	resource := &model.Resource{Meta: model.Meta{Body: noBody}}
	for key := range r.object() {
		switch string(key) {
		case "address":
			address = r.scratchString()
		case "mode":
			name.Mode = addr.Mode(r.string())
		case "type":
			name.Type = r.string()
		case "name":
			name.Name = r.string()
		case "provider_config_key":
			resource.PlanKey = r.string()
		case "provisioners":
			resource.Commands = r.commands()
			resource.Provisioned = true
		default:
			r.meta(key, &resource.Meta)
		}
	}
	if !isNamed(name) {
		parsed, _ := addr.ParseInstance(string(address))
		name = completed(name, parsed.Resource)
	}
	_, resource.Provider.ProviderRef = splitProviderKey(cmp.Or(resource.PlanKey, name.ImpliedProvider()))
	return name, resource
}

func (r *reader) commands() []model.Object {
	var commands []model.Object
	for range r.array() {
		var (
			kind string
			body model.Object
		)
		for key := range r.object() {
			switch string(key) {
			case "type":
				kind = r.string()
			case "expressions":
				body = r.body()
			default:
				r.raw()
			}
		}
		if kind == "local-exec" {
			commands = append(commands, body)
		}
	}
	return commands
}

func (r *reader) call(depth int) *model.Call {
	call := &model.Call{Meta: model.Meta{Body: noBody}, Module: &model.Module{Basis: model.Missing}}
	for key := range r.object() {
		switch string(key) {
		case "source":
			call.Source = r.string()
		case "module":
			call.Module = r.module(depth + 1)
		default:
			r.meta(key, &call.Meta)
		}
	}
	return call
}

func (r *reader) output() *model.Output {
	output := &model.Output{Value: model.Fixed[model.Expr](model.References{})}
	for key := range r.object() {
		switch string(key) {
		case "expression":
			output.Value = r.lazyExpression()
		case "depends_on":
			output.DependsOn = r.dependsOn()
		default:
			r.raw()
		}
	}
	return output
}
