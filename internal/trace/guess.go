package trace

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/arguments"
)

// guesser finds the providers that the catalogue lacks, and whose own block names a kubeconfig.
type guesser struct {
	options Options
	// found holds such arguments, by the provider's type.
	found map[string][]string
	// hasCandidates says whether a module, or one below it, has a block worth evaluating.
	hasCandidates map[*model.Module]bool
}

// withGuessedProviders returns the catalogue with an entry for each such provider.
func withGuessedProviders(evaluator *eval.Evaluator, options Options) (*catalog.Catalog, error) {
	g := guesser{options: options, found: map[string][]string{}, hasCandidates: map[*model.Module]bool{}}
	g.walk(evaluator.Root())
	if len(g.found) == 0 {
		return options.Catalog, nil
	}
	var guessed []*catalog.Provider
	for _, name := range slices.Sorted(maps.Keys(g.found)) {
		slices.Sort(g.found[name])
		guessed = append(guessed, arguments.Guess(name, slices.Compact(g.found[name])))
	}
	return options.Catalog.With(catalog.Additions{Providers: guessed})
}

func (g guesser) walk(scope *eval.Scope) {
	module := scope.Module
	for _, block := range module.Providers {
		if !isUncatalogued(module, block, g.options.Catalog) {
			continue
		}
		for _, key := range scope.Keys(&block.Meta) {
			names := arguments.UnderKubeFolder(scope.Inside(&block.Meta, key), block.Body, arguments.Options(g.options))
			if kind := module.Source(block.Name).Type; len(names) > 0 {
				g.found[kind] = append(g.found[kind], names...)
			}
		}
	}
	for name, call := range module.Calls {
		if g.isWorthWalking(call.Module) {
			g.walk(scope.Child(name))
		}
	}
}

func (g guesser) isWorthWalking(module *model.Module) bool {
	worth, seen := g.hasCandidates[module]
	if seen {
		return worth
	}
	for _, block := range module.Providers {
		worth = worth || isUncatalogued(module, block, g.options.Catalog)
	}
	for _, call := range module.Calls {
		worth = worth || g.isWorthWalking(call.Module)
	}
	g.hasCandidates[module] = worth
	return worth
}

func isUncatalogued(module *model.Module, block *model.Provider, known *catalog.Catalog) bool {
	kind := module.Source(block.Name).Type
	return len(block.Body) > 0 && known.Provider(kind) == nil && !known.IsCloudProvider(kind)
}

// mayNameKubeconfig goes by the names of a block's arguments, which is all that a plan is sure to show.
func mayNameKubeconfig(block *model.Provider, known *catalog.Catalog) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(block.Body)), known.Kubeconfig.Argument.Match)
}
