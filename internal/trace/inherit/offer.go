package inherit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// Offer is a Kubernetes provider's configuration that an unread module could use.
type Offer struct {
	Config
	// Meant is set when a providers map hands it to the module, or the module is
	// published for that provider.
	Meant bool
}

// Offers lists the configurations that a module which was not read could use.
func (x *Index) Offers(module *eval.Scope) []Offer {
	var offers []Offer
	add := func(found inheritance, meant bool) {
		if found.Block == nil || x.catalog.Provider(found.Source.Type) == nil {
			return
		}
		for _, instance := range found.instances(found.key) {
			offers = append(offers, Offer{instance, meant})
		}
	}
	for _, choice := range slices.SortedFunc(maps.Values(module.Call.Passed), compareChoices) {
		found, _ := x.declared(module.Parent, x.chosen(module, choice))
		add(found, true)
	}
	published := x.catalog.PublishedFor(module.Call.Source)
	for _, source := range x.declaredAround(module.Parent) {
		found, _ := x.declared(module, wanted{source: source, key: addr.Every})
		add(found, found.passed || (published != nil && published.Name == source.Type))
	}
	// A module for Kubernetes may use any of its providers, but it needs one.
	if published != nil && len(offers) == 0 {
		source := x.complete(addr.ProviderSource{Type: published.Name}, model.FromSource)
		add(inheritance{Config: x.implied(source, "")}, true)
	}
	return offers
}

// IsDeclared reports whether the module, or one around it, has a block for the provider, or the root requires it.
func (x *Index) IsDeclared(scope *eval.Scope, source addr.ProviderSource) bool {
	return len(x.writtenAround(scope, source)) > 0 || slices.Contains(x.declaredAround(scope), source)
}

// declaredAround lists the Kubernetes providers that the root module requires, or
// that the module or one around it has a default block for.
func (x *Index) declaredAround(scope *eval.Scope) []addr.ProviderSource {
	sources := map[addr.ProviderSource]bool{}
	for ; scope != nil; scope = scope.Parent {
		for _, block := range scope.Module.Providers {
			if block.Alias == "" {
				sources[x.sourceIn(scope.Module, block.Name)] = true
			}
		}
	}
	root := x.evaluator.Root().Module
	for name := range root.Requires {
		hasAlias := slices.ContainsFunc(root.Providers, func(block *model.Provider) bool { return block.Name == name })
		if !hasAlias {
			sources[x.sourceIn(root, name)] = true
		}
	}
	maps.DeleteFunc(sources, func(source addr.ProviderSource, _ bool) bool {
		return x.catalog.Provider(source.Type) == nil
	})
	return slices.SortedFunc(maps.Keys(sources), func(a, b addr.ProviderSource) int {
		return cmp.Compare(a.String(), b.String())
	})
}

func compareChoices(a, b model.ProviderChoice) int { return cmp.Compare(a.String(), b.String()) }
