package trace

import (
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// survey walks the modules and notes the workloads, clusters and provisioners.
func (t *tracer) survey(scope *eval.Scope) {
	module := scope.Module
	if module.Basis == model.Missing && scope.Parent != nil {
		t.unseen = append(t.unseen, scope)
	}
	for _, provider := range module.Providers {
		t.blocks[provider.PlanKey] = block{scope, provider}
		t.connected = t.connected || t.Catalog.Provider(module.Source(provider.Name).Type) != nil
	}
	for address := range module.Resources {
		t.surveyResource(scope.Object(address))
	}
	for _, name := range scope.CallNames() {
		children := []*eval.Scope{scope.Child(name)}
		if t.root.Plan == nil {
			if !t.isRelevant(module.Calls[name].Module) {
				continue
			}
			children = scope.Instances(name)
		}
		for _, child := range children {
			if t.eval.Err() == nil {
				t.survey(child)
			}
		}
	}
}

// isRelevant reports whether source in or below the module could matter, so
// that nothing else is evaluated. It also collects version constraints, which
// bind even from a module that is switched off.
func (t *tracer) isRelevant(module *model.Module) bool {
	relevant, seen := t.relevant[module]
	if seen {
		return relevant
	}
	constrain := func(name string, constraints ...string) {
		kind := module.Source(name).Type
		for _, constraint := range constraints {
			if t.Catalog.Provider(kind) != nil && !slices.Contains(t.constraints[kind], constraint) {
				t.constraints[kind] = append(t.constraints[kind], constraint)
			}
		}
	}
	for name, requirement := range module.Requires {
		constrain(name, requirement.Constraints...)
	}
	for _, provider := range module.Providers {
		constrain(provider.Name, provider.Version)
	}
	relevant = module.Basis == model.Missing || len(module.Providers) > 0
	for address, resource := range module.Resources {
		relevant = relevant || len(resource.Commands) > 0 || t.Catalog.Cluster(address) != nil || t.Catalog.IsAccess(address) ||
			t.Catalog.Provider(module.Source(resource.Provider.Name).Type) != nil
	}
	for _, call := range module.Calls {
		relevant = t.isRelevant(call.Module) || relevant
	}
	t.relevant[module] = relevant
	return relevant
}

func (t *tracer) surveyResource(o eval.Object) {
	config := o.Config()
	instances := t.instancesOf(o)
	kind := o.Scope.Module.Source(config.Provider.Name).Type
	if len(instances) > 0 && instances[0].Provider != "" {
		kind = instances[0].Provider
	} else if entry, ok := t.blocks[config.PlanKey]; ok && config.PlanKey != "" {
		kind = entry.source().Type
	}
	provider, platform, isAccess := t.Catalog.Provider(kind), t.Catalog.Cluster(o.Addr), t.Catalog.IsAccess(o.Addr)
	if provider == nil && platform == nil && !isAccess && len(config.Commands) == 0 || len(instances) == 0 && !t.assumed(o) {
		return
	}
	switch {
	case provider != nil && t.connects(provider, o):
		t.addWorkload(o, provider, instances)
	case platform != nil:
		t.addClusters(o, platform, instances)
	case isAccess:
		t.access = append(t.access, o)
	}
	t.addCommands(o)
}

// assumed reports whether a resource with no instances in a plan counts anyway.
func (t *tracer) assumed(o eval.Object) bool {
	presence := o.Presence()
	if t.root.Plan == nil {
		return presence == eval.Present || presence == eval.Possible && !t.CertainOnly
	}
	return presence == eval.Possible && (t.root.Plan.Errored || o.Addr.Mode == addr.Ephemeral)
}

// surveyOrphans adds what the state holds and the configuration does not.
func (t *tracer) surveyOrphans() {
	if t.root.Plan == nil {
		return
	}
	for address, instances := range t.root.Plan.Resources {
		kind := instances[0].Provider
		if kind == "" {
			kind = address.ImpliedProvider()
		}
		provider, platform := t.Catalog.Provider(kind), t.Catalog.Cluster(address.Resource)
		// A data source that left the configuration is never read again.
		if provider == nil && platform == nil || t.workloads[address] != nil || address.Mode != addr.Managed && t.root.Module != nil {
			continue
		}
		o := t.eval.Scope(address.Module).Object(address.Resource)
		switch {
		case o.Config() != nil:
		case platform != nil:
			t.addClusters(o, platform, instances)
		case t.connects(provider, o):
			t.addWorkload(o, provider, instances)
		}
	}
}

// connects reports whether the resource needs a Kubernetes API.
func (t *tracer) connects(provider *catalog.Provider, o eval.Object) bool {
	if condition, ok := provider.OnlineIf[o.Addr.Kind()]; ok {
		return holds(condition, o)
	}
	return !provider.Offline.Has(o.Addr) && (len(provider.Only) == 0 || provider.Only.Has(o.Addr))
}

// holds reports whether the condition is known to hold for an instance, or for
// one of the constants that the attribute chooses among.
func holds(condition catalog.Condition, o eval.Object) bool {
	path := eval.ParsePath(condition.Attribute)
	values := o.Attribute(path)
	for _, value := range values {
		if !value.IsKnown() {
			for _, origin := range o.Argument(path) {
				values = append(values, origin.Value)
			}
			break
		}
	}
	if condition.Matches.IsZero() {
		return slices.ContainsFunc(values, eval.Given)
	}
	return slices.ContainsFunc(eval.Texts(values...), condition.Matches.Match)
}
