// Package inherit finds the provider configuration that a resource uses, by
// Terraform's rules: the call's providers map, then the module's own block, and
// for a default configuration, the calling module.
package inherit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// Index holds the provider blocks and requirements of one root module and all that it calls.
type Index struct {
	root      *model.Root
	evaluator *eval.Evaluator
	catalog   *catalog.Catalog

	// planEntries is keyed by the plan's provider_config_key.
	planEntries map[string]planEntry
	// stated lists, by type, the source addresses that are written in full.
	stated map[string][]addr.ProviderSource
	// constraints bind even from a module that is switched off.
	constraints []constraint

	blocks   map[*model.Module]map[blockKey]*model.Provider
	versions map[addr.ProviderSource]*version.Version
	resolved map[question][]Use
}

type planEntry struct {
	path   addr.Module
	module *model.Module
	block  *model.Provider
}

type constraint struct {
	module          *model.Module
	localName, text string
}

type blockKey struct {
	source addr.ProviderSource
	alias  string
}

// NewIndex indexes the root module that the evaluator evaluates.
func NewIndex(root *model.Root, evaluator *eval.Evaluator, known *catalog.Catalog) *Index {
	x := &Index{
		root:        root,
		evaluator:   evaluator,
		catalog:     known,
		planEntries: map[string]planEntry{},
		stated:      map[string][]addr.ProviderSource{},
		blocks:      map[*model.Module]map[blockKey]*model.Provider{},
		versions:    map[addr.ProviderSource]*version.Version{},
		resolved:    map[question][]Use{},
	}
	x.add(nil, evaluator.Root().Module, map[*model.Module]bool{})
	for _, sources := range x.stated {
		slices.SortFunc(sources, func(a, b addr.ProviderSource) int { return cmp.Compare(a.String(), b.String()) })
	}
	return x
}

func (x *Index) add(calls []string, module *model.Module, seen map[*model.Module]bool) {
	// Only source shares a module between calls.
	if x.root.Plan == nil {
		if seen[module] {
			return
		}
		seen[module] = true
	}
	for name, requirement := range module.Requires {
		source := requirement.Source
		if source.Namespace != "" && !slices.Contains(x.stated[source.Type], source) {
			x.stated[source.Type] = append(x.stated[source.Type], source)
		}
		x.constrain(module, name, requirement.Constraints...)
	}
	for _, block := range module.Providers {
		x.constrain(module, block.Name, block.Version)
		if block.PlanKey != "" {
			x.planEntries[block.PlanKey] = planEntry{addr.ModuleOf(calls), module, block}
		}
	}
	for name, call := range module.Calls {
		x.add(append(calls, name), call.Module, seen)
	}
}

func (x *Index) constrain(module *model.Module, localName string, texts ...string) {
	if x.catalog.Provider(module.Source(localName).Type) == nil {
		return
	}
	for _, text := range texts {
		if text != "" {
			x.constraints = append(x.constraints, constraint{module, localName, text})
		}
	}
}

// Type returns the type of a resource's provider, such as kubernetes.
func (x *Index) Type(module *model.Module, resource *model.Resource) string {
	if entry, ok := x.planEntries[resource.PlanKey]; ok {
		return entry.module.Source(entry.block.Name).Type
	}
	return module.Source(resource.Provider.Name).Type
}

// Source returns the source address of a resource's provider. A plan's instances
// are the authority on it: the plan's key can name a provider of another source.
func (x *Index) Source(o eval.Object) addr.ProviderSource {
	instances := o.AllInstances()
	if len(instances) > 0 && instances[0].Provider.Type != "" {
		return x.complete(*instances[0].Provider, model.FromPlan)
	}
	config := o.Config()
	if config == nil {
		return x.complete(addr.ProviderSource{Type: o.Addr.ImpliedProvider()}, model.FromPlan)
	}
	if entry, ok := x.planEntries[config.PlanKey]; ok && o.Scope.Module.Basis == model.FromPlan {
		return x.sourceIn(entry.module, entry.block.Name)
	}
	return x.sourceIn(o.Scope.Module, config.Provider.Name)
}

func (x *Index) sourceIn(module *model.Module, localName string) addr.ProviderSource {
	return x.complete(module.Source(localName), module.Basis)
}

// complete fills in a namespace that was not stated. Terraform assumes its own.
// But an old plan drops the namespace, and where no such provider exists the
// module was written for Terraform 0.12, which went by the type alone.
func (x *Index) complete(source addr.ProviderSource, basis model.Basis) addr.ProviderSource {
	if source.Namespace != "" {
		return source
	}
	known := x.catalog.Provider(source.Type)
	goesByType := basis == model.FromPlan || (known != nil && !known.Official)
	if stated := x.stated[source.Type]; goesByType && len(stated) > 0 {
		return stated[0]
	}
	source.Namespace = addr.OfficialNamespace
	return source
}

// Version returns the version of a provider that would run: the lock file's,
// else the newest that the constraints allow.
func (x *Index) Version(source addr.ProviderSource) *version.Version {
	if known, ok := x.versions[source]; ok {
		return known
	}
	unique := map[string]bool{}
	for _, c := range x.constraints {
		if x.sourceIn(c.module, c.localName) == source {
			unique[c.text] = true
		}
	}
	texts := slices.Sorted(maps.Keys(unique))
	if locked := x.locked(source); catalog.Allows(locked, texts) {
		texts = []string{locked}
	}
	x.versions[source] = catalog.Newest(texts...)
	return x.versions[source]
}

// VersionIn is Version for a module's local name of a provider.
func (x *Index) VersionIn(module *model.Module, localName string) *version.Version {
	return x.Version(x.sourceIn(module, localName))
}

func (x *Index) locked(source addr.ProviderSource) string {
	for entry, version := range x.root.Locked {
		if x.complete(entry, model.FromSource) == source {
			return version
		}
	}
	return ""
}

// block returns a module's block for a provider, or nil. It goes by source
// address, since Terraform ignores local names here.
func (x *Index) block(module *model.Module, source addr.ProviderSource, alias string) *model.Provider {
	if len(module.Providers) == 0 {
		return nil
	}
	if x.blocks[module] == nil {
		blocks := map[blockKey]*model.Provider{}
		for _, block := range module.Providers {
			// A plan can list an empty entry beside the real block.
			key := blockKey{x.sourceIn(module, block.Name), block.Alias}
			if blocks[key] == nil || len(block.Body) > 0 {
				blocks[key] = block
			}
		}
		x.blocks[module] = blocks
	}
	return x.blocks[module][blockKey{source, alias}]
}
