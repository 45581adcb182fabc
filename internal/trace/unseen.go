package trace

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/trace/inventory"
)

// unseenModules lists the unread modules that could matter, each with the
// provider configurations that only such a module would use.
func unseenModules(held *inventory.Inventory, connections *connector, options Options) []*UnseenModule {
	if options.CertainOnly {
		return []*UnseenModule{}
	}
	hasKubernetes := len(held.Workloads)+len(held.Clusters) > 0
	byAddress := map[string]*UnseenModule{}
	for _, scope := range held.Unread {
		module := describeUnseen(scope, connections)
		isOffered := len(module.Handed)+len(module.Inherits) > 0
		if hasKubernetes || isOffered || options.Catalog.ModuleHint.Match(scope.Call.Source) {
			byAddress[module.Address] = module
		}
	}
	modules := []*UnseenModule{}
	for _, address := range slices.Sorted(maps.Keys(byAddress)) {
		modules = append(modules, byAddress[address])
	}
	return modules
}

func describeUnseen(scope *eval.Scope, connections *connector) *UnseenModule {
	module := &UnseenModule{
		Address:   string(scope.Path),
		Position:  scope.Call.Position,
		Local:     scope.Call.Local(),
		Variables: scope.Call.UnsetVariables,
	}
	for _, offer := range connections.providers.Offers(scope) {
		c := connections.ofConfig(offer.Config)
		switch {
		case c == nil || c.used || slices.Contains(module.Handed, c.address):
		case offer.Meant:
			module.Handed = append(module.Handed, c.address)
		default:
			module.Inherits = append(module.Inherits, c.address)
		}
	}
	return module
}
