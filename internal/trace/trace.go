// Package trace finds, for each workload, the provider configuration that it
// really uses and the cluster that this reaches. It gathers facts and leaves
// the judging to the rules. All that it knows of clouds is in the catalogue.
//
// Each stage is a package below this one, and takes what the earlier ones return:
//
//	inherit     which configuration a resource uses
//	inventory   which resources are workloads and clusters, and what the plan does to them
//	arguments   what a configuration sets, and where the values come from
//	identity    which cluster that is
//	stability   which of its inputs expire or become unknown
//	access      what the runner needs to reach the cluster, and in which order it goes
//	commands    what touches the default kubeconfig
package trace

import (
	"context"
	"fmt"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/access"
	"github.com/plangate/plangate/internal/trace/commands"
	"github.com/plangate/plangate/internal/trace/identity"
	"github.com/plangate/plangate/internal/trace/inherit"
	"github.com/plangate/plangate/internal/trace/inventory"
)

// Options adjust a trace.
type Options struct {
	Catalog *catalog.Catalog
	// CertainOnly leaves out whatever rests on a root variable's value, on an
	// unknown count, on an unread module or on a presumption.
	CertainOnly bool
}

// maxLinks bounds the rules' work. A provider that shows nothing is linked to
// every cluster, so links can grow as the square of the input.
const maxLinks = 20_000

var errTooManyLinks = fmt.Errorf(
	"providers and clusters are linked in more than the limit of %d ways; split the state", maxLinks)

// Trace returns the facts about a root module.
func Trace(ctx context.Context, root *model.Root, options Options) (*Facts, error) {
	evaluator := eval.New(ctx, root, options.CertainOnly)
	var err error
	options.Catalog, err = withGuessedProviders(evaluator, options)
	if err != nil {
		return nil, err
	}
	providers := inherit.NewIndex(root, evaluator, options.Catalog)
	held := inventory.Take(evaluator, providers, inventory.Options(options))
	linker := identity.NewLinker(held, providers, identity.Options(options))
	connections := newConnector(root, held, providers, linker, options)

	facts := &Facts{Planned: root.Plan != nil, Errored: root.Plan != nil && root.Plan.Errored}
	facts.Destroy = facts.Planned && root.Plan.OnlyDestroys()
	facts.Groups = group(held, connections, access.NewOrder(held, linker, options.Catalog))
	facts.Connections = connections.factsOf(inUse)
	facts.UnseenModules = unseenModules(held, connections, options)
	facts.Unread = unreadParts(connections)
	facts.Offered = connections.factsOf(onlyOffered)
	facts.Providers = spellings(connections.all)
	facts.Clusters = clusters(held, connections.all, linker)
	facts.AccessEntries = access.DeletedEntries(evaluator, held, linker, options.Catalog)
	facts.Commands = commands.Find(held, options.Catalog)

	if connections.exhausted() {
		return nil, errTooManyLinks
	}
	if err := evaluator.Err(); err != nil {
		return nil, err
	}
	return facts, nil
}

// Concerns reports whether a plan has anything to trace, and so whether its source can matter.
func Concerns(root *model.Root, known *catalog.Catalog) bool {
	if root.Module != nil && configures(root.Module, known) {
		return true
	}
	for address, instances := range root.Plan.Resources {
		if inventory.Matters(known, address.Resource, instances[0]) {
			return true
		}
	}
	return false
}

// configures reports whether a Kubernetes provider or a provisioner is in or below the module.
func configures(module *model.Module, known *catalog.Catalog) bool {
	for _, block := range module.Providers {
		if known.Provider(module.Source(block.Name).Type) != nil {
			return true
		}
		if isUncatalogued(module, block, known) && mayNameKubeconfig(block, known) {
			return true
		}
	}
	for _, resource := range module.Resources {
		if len(resource.Commands) > 0 {
			return true
		}
	}
	for _, call := range module.Calls {
		if configures(call.Module, known) {
			return true
		}
	}
	return false
}
