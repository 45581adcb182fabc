package fix

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
)

// cloud is how a new lookup gets to its cluster's region.
type cloud struct {
	// provider is an alias such as aws.east, and region the lookup's own argument. Both may be empty.
	provider, region string
}

func (s *site) cloudFor(c *settings, n named) (cloud, error) {
	name := n.recipe.Provider
	if !s.usesProvider(name) {
		return cloud{}, s.addCloudProvider(c, n)
	}
	if n.recipe.RegionSince == "" {
		return cloud{}, nil
	}
	relations := map[string]relation{"": unsure}
	var inRegion []string
	for _, provider := range s.module().Providers {
		if provider.Name == name {
			relations[provider.Alias] = s.compareRegion(provider, n)
			if relations[provider.Alias] == same {
				inRegion = append(inRegion, provider.String())
			}
		}
	}
	switch {
	case relations[""] == same:
		return cloud{}, nil
	case len(inRegion) == 1:
		return cloud{provider: inRegion[0]}, nil
	case relations[""] == unsure && !s.providerVersions(name).guarantee(n.recipe.RegionSince):
		// The guard stops a run in another region.
		return cloud{}, nil
	}
	if err := s.needProvider(c, name, n.recipe.RegionSince); err != nil {
		return cloud{}, refuse("its cluster is in another region than the %s provider. Add a provider for that region",
			text.Span(name))
	}
	return cloud{region: n.parts["region"]}, nil
}

func (s *site) addCloudProvider(c *settings, n named) error {
	name := n.recipe.Provider
	if n.recipe.NeedsProvider {
		return refuse("a lookup of its cluster needs the %s provider, which the root does not have", text.Span(name))
	}
	s.note(fmt.Sprintf("The root now uses the %s provider, so run `terraform init`.", text.Span(name)))
	if n.recipe.ProviderBlock != "" && s.views[0].scope.Parent == nil {
		c.Append(block("provider", name)(n.fill(n.recipe.ProviderBlock)))
	}
	return nil
}

// usesProvider reports whether the root has, or may have, a block or a resource for a cloud's provider.
func (s *site) usesProvider(name string) bool {
	uses := false
	eachModule(s.Deployments[0].Module, func(module *model.Module) {
		uses = uses || module.Basis != model.FromSource
		uses = uses || slices.ContainsFunc(module.Providers, func(p *model.Provider) bool { return p.Name == name })
		for _, resource := range module.Resources {
			uses = uses || resource.Provider.Name == name
		}
	})
	return uses
}

type relation int

const (
	unsure relation = iota
	same
	different
)

func (s *site) compareRegion(provider *model.Provider, n named) relation {
	if w, err := s.open("provider." + provider.String()); err == nil {
		o := &outliner{syntax: s.syntax()}
		if o.outline(w.File, argumentOf(w.block(), "region")) == o.outlineOf(n.parts["region"]) {
			return same
		}
	}
	found := same
	for i, v := range s.views {
		at := slices.IndexFunc(v.scope.Module.Providers, func(p *model.Provider) bool {
			return p.ProviderRef == provider.ProviderRef
		})
		if at < 0 {
			return unsure
		}
		regions := possibleTexts(v.scope.Env(), v.scope.Module.Providers[at].Body, addr.Path{"region"})
		switch {
		case len(regions) != 1 || n.values[i] == nil:
			found = unsure
		case regions[0] != n.values[i]["region"]:
			return different
		}
	}
	return found
}
