package trace

import (
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/arguments"
	"github.com/plangate/plangate/internal/trace/identity"
)

// Surroundings are what a root offers a provider that must be given a connection. They only shape the advice.
type Surroundings struct {
	// Local is set when its cluster runs on the machine that runs Terraform.
	Local bool `json:"local,omitzero"`
	// Lookup is the address of a lookup in its module that may be of its cluster.
	Lookup string `json:"lookup,omitempty"`
	// LookupType is the data source for the cloud that it seems to use, and SignIn advises on credentials there.
	LookupType string `json:"lookup_type,omitempty"`
	SignIn     string `json:"sign_in,omitempty"`
}

// mayNeedAdvice is false for most sound providers, which spares them the search.
func (c *Connection) mayNeedAdvice() bool {
	isGiven := func(role catalog.RoleName) bool { return c.Arguments[role].State == arguments.Set }
	usesKubeconfig := isGiven(catalog.Kubeconfig) || isGiven(catalog.Context) || len(c.ReadByHand) > 0
	readsDefault := c.DefaultKubeconfig && c.Arguments[catalog.LoadKubeconfig].State != arguments.Off
	return usesKubeconfig || readsDefault || c.Arguments[catalog.Endpoint].State == arguments.Unset
}

func surroundingsOf(
	scope *eval.Scope, read arguments.Config, reach identity.Reach, known *catalog.Catalog,
) Surroundings {
	recipes := catalog.BuiltinRecipes()
	var recipe *catalog.Recipe
	for _, a := range read.Given {
		if a.Role.Name != catalog.Context && a.Role.Name != catalog.Kubeconfig {
			continue
		}
		for _, value := range eval.Texts(a.Values...) {
			if recipes.Local.Match(value) {
				return Surroundings{Local: true}
			}
			if named, _ := recipes.NamedBy(value); named != nil {
				recipe = named
			}
		}
	}
	isLocal := func(link identity.Link) bool {
		return link.Target.Platform != nil && link.Target.Platform.Hosting == catalog.Local
	}
	if slices.ContainsFunc(reach.Links, isLocal) {
		return Surroundings{Local: true}
	}
	var found Surroundings
	if lookup, ok := lookupAround(scope, reach, recipe, known); ok {
		found.Lookup = lookup.Address().String()
		recipe = recipes.For(lookup.Addr)
	} else if recipe == nil {
		recipe = onlyCloudOf(scope.Evaluator().Root().Module)
	}
	if recipe != nil {
		found.LookupType = "data." + recipe.Type
		found.SignIn = recipe.Advice
	}
	return found
}

// lookupAround prefers the lookup that gives the provider its host. The recipe is nil if its cloud is not known.
func lookupAround(
	scope *eval.Scope, reach identity.Reach, recipe *catalog.Recipe, known *catalog.Catalog,
) (found eval.Object, ok bool) {
	for _, resource := range eval.Sorted(scope.Module.Resources) {
		_, isToken := known.ShortLived[resource.Kind()]
		isOtherCloud := recipe != nil && resource.Type != recipe.Type
		if resource.Mode != addr.Data || known.Lookup(resource) == nil || isToken || isOtherCloud {
			continue
		}
		o := scope.Object(resource)
		if !ok || slices.Contains(reach.Lookups, o.Address().String()) {
			found = o
			ok = true
		}
	}
	return found, ok
}

// onlyCloudOf returns the recipe for the one cloud whose provider a module uses, or nil.
func onlyCloudOf(module *model.Module) *catalog.Recipe {
	used := map[string]bool{}
	for _, provider := range module.Providers {
		used[provider.Name] = true
	}
	for resource := range module.Resources {
		used[resource.ImpliedProvider()] = true
	}
	clouds := slices.DeleteFunc(catalog.BuiltinRecipes().All(), func(r *catalog.Recipe) bool { return !used[r.Provider] })
	if len(clouds) != 1 {
		return nil
	}
	return clouds[0]
}
