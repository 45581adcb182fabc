// Package inventory lists what a root module holds that the rules care about:
// workloads, clusters, access rules, commands, files and modules that were not read.
package inventory

import (
	"cmp"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/inherit"
)

// Inventory is what one root module holds. Each list has a stable order.
type Inventory struct {
	Workloads []*Workload
	Clusters  []*Cluster
	// Access holds the network rules and grants that can stand in front of a cluster's API.
	Access []eval.Object
	// Commands holds the resources with a local-exec provisioner, and the actions that run a command.
	Commands []eval.Object
	// Files holds the resources that write a file on the runner.
	Files []eval.Object
	// Unread holds the modules of which only the call is known.
	Unread []*eval.Scope
}

// Options say what to count.
type Options struct {
	Catalog *catalog.Catalog
	// CertainOnly leaves out whatever rests on a root variable's value or on an unknown count.
	CertainOnly bool
}

type walker struct {
	Options
	Inventory
	evaluator *eval.Evaluator
	providers *inherit.Index
	plan      *model.Plan

	matters   map[*model.Module]bool
	uids      map[string]addr.Path
	workloads map[string]bool
	clusters  map[addr.ConfigResource][]*Cluster
}

// Take walks the configuration, and then the plan for what has left the configuration.
func Take(evaluator *eval.Evaluator, providers *inherit.Index, options Options) *Inventory {
	w := &walker{
		Options:   options,
		evaluator: evaluator,
		providers: providers,
		plan:      evaluator.Plan(),
		matters:   map[*model.Module]bool{},
		uids:      map[string]addr.Path{},
		workloads: map[string]bool{},
		clusters:  map[addr.ConfigResource][]*Cluster{},
	}
	w.walk(evaluator.Root())
	if w.plan != nil {
		w.addOrphans()
	}
	slices.SortFunc(w.Workloads, func(a, b *Workload) int { return cmp.Compare(a.Address, b.Address) })
	slices.SortFunc(w.Clusters, func(a, b *Cluster) int { return cmp.Compare(a.Address, b.Address) })
	for _, objects := range [][]eval.Object{w.Access, w.Commands, w.Files} {
		slices.SortStableFunc(objects, func(a, b eval.Object) int {
			return cmp.Compare(a.Address().String(), b.Address().String())
		})
	}
	return &w.Inventory
}

func (w *walker) walk(scope *eval.Scope) {
	module := scope.Module
	if module.Basis == model.Missing && scope.Parent != nil && w.plan == nil {
		w.Unread = append(w.Unread, scope)
	}
	for address, resource := range module.Resources {
		if w.resourceMatters(module, address, resource) {
			w.addConfigured(scope.Object(address))
		}
	}
	if w.plan == nil && !w.CertainOnly {
		w.addDestroyed(scope)
	}
	for _, name := range scope.CallNames() {
		call := module.Calls[name]
		if !w.moduleMatters(call.Module) || (w.CertainOnly && call.ChosenByVariable) || w.evaluator.Err() != nil {
			continue
		}
		if w.plan != nil {
			w.walk(scope.Child(name))
			continue
		}
		for _, instance := range scope.Instances(name) {
			w.walk(instance)
		}
	}
}

// moduleMatters reports whether anything in or below the module could matter, so
// that nothing else is evaluated.
func (w *walker) moduleMatters(module *model.Module) bool {
	matters, seen := w.matters[module]
	if seen {
		return matters
	}
	matters = module.Basis == model.Missing || len(module.Destroyed) > 0
	for address, resource := range module.Resources {
		matters = matters || w.resourceMatters(module, address, resource)
	}
	for _, call := range module.Calls {
		matters = matters || w.moduleMatters(call.Module)
	}
	w.matters[module] = matters
	return matters
}

func (w *walker) resourceMatters(module *model.Module, address addr.Resource, resource *model.Resource) bool {
	known := w.Catalog
	return len(resource.Commands) > 0 ||
		known.Provider(w.providers.Type(module, resource)) != nil ||
		known.Cluster(address) != nil ||
		known.IsAccess(address) ||
		known.WritesFile(address) ||
		known.RunsCommand(address)
}

func (w *walker) addConfigured(o eval.Object) {
	if len(o.AllInstances()) == 0 && !w.countsWithoutInstances(o) {
		return
	}
	w.add(o)
	if len(o.Config().Commands) > 0 {
		w.Commands = append(w.Commands, o)
	}
}

// add sorts one resource into its list.
func (w *walker) add(o eval.Object) {
	provider := w.Catalog.Provider(w.providers.Source(o).Type)
	switch {
	case provider != nil && needsAPI(provider, o):
		w.addWorkload(o, provider)
	case w.Catalog.Cluster(o.Addr) != nil:
		w.addCluster(o)
	case w.Catalog.RunsCommand(o.Addr):
		w.Commands = append(w.Commands, o)
	case o.Config() == nil:
	case w.Catalog.IsAccess(o.Addr):
		w.Access = append(w.Access, o)
	case w.Catalog.WritesFile(o.Addr):
		w.Files = append(w.Files, o)
	}
}

// countsWithoutInstances reports whether a block is there although no plan shows
// an instance of it. An errored or targeted plan leaves out resources that the
// next plan has, and no plan lists an ephemeral resource.
func (w *walker) countsWithoutInstances(o eval.Object) bool {
	configured := o.Configured()
	switch {
	case configured == eval.Absent:
		return false
	case w.plan == nil:
		return configured == eval.Present || !w.CertainOnly
	case o.Addr.Mode == addr.Ephemeral || o.Addr.Mode == addr.Action:
		return true
	case w.plan.OnlyDestroys():
		return false
	case o.Conditional():
		return configured == eval.Present && w.plan.Coverage == model.Partial
	}
	// A plan omits a for_each over constants. If it covers everything and has no
	// instance, that for_each is empty.
	return w.plan.Coverage != model.Complete || len(w.plan.Changes) == 0
}

// addOrphans adds what the plan has and the configuration does not.
func (w *walker) addOrphans() {
	hasConfiguration := w.evaluator.Root().Module.Basis != model.Missing
	for address, instances := range w.plan.Resources {
		// A data source that left the configuration is never read again.
		if address.Mode == addr.Data && hasConfiguration {
			continue
		}
		if !Matters(w.Catalog, address.Resource, instances[0]) {
			continue
		}
		if w.workloads[address.String()] || w.clusters[address] != nil {
			continue
		}
		if o := w.evaluator.Scope(address.Module).Object(address.Resource); o.Config() == nil {
			w.add(o)
		}
	}
}

// Matters reports whether an instance in a plan may be a workload, a cluster or a command.
func Matters(known *catalog.Catalog, resource addr.Resource, instance *model.Instance) bool {
	provider := cmp.Or(instance.Provider.Type, resource.ImpliedProvider())
	return known.Provider(provider) != nil || known.Cluster(resource) != nil || known.RunsCommand(resource)
}
