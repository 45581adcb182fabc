package catalog

import (
	"maps"
	"slices"
	"sync"

	"github.com/plangate/plangate/internal/addr"
)

// Recipes say how providers reach clusters without a kubeconfig. policies/catalog/recipes.yaml explains the fields.
type Recipes struct {
	// ByPlatform is keyed by the platform's name, and Issuers by a data source's type.
	ByPlatform    map[string]*Recipe `yaml:"recipes"`
	Issuers       map[string]Issuer  `yaml:"issuers"`
	FileNames     Affixes            `yaml:"file_names"`
	ContextNames  Affixes            `yaml:"context_names"`
	Local         Pattern            `yaml:"local_contexts"`
	ExecDocuments Kinds              `yaml:"exec_documents"`
}

// Affixes match what may stand before and after a cluster's name.
type Affixes struct {
	Prefix Pattern `yaml:"prefix"`
	Suffix Pattern `yaml:"suffix"`
}

// Recipe is the way to one platform's clusters.
type Recipe struct {
	Provider string `yaml:"provider"`
	// Type is that of both the cluster's resource and its lookup.
	Type          string        `yaml:"type"`
	Advice        string        `yaml:"advice"`
	Host          string        `yaml:"host"`
	Authority     string        `yaml:"authority"`
	Aliases       []string      `yaml:"aliases"`
	Arguments     []string      `yaml:"arguments"`
	Contexts      []ContextForm `yaml:"contexts"`
	RegionSince   string        `yaml:"region_since"`
	ProviderBlock string        `yaml:"provider_block"`
	NeedsProvider bool          `yaml:"needs_provider"`
	Credentials   []Credential  `yaml:"credentials"`
	Portable      string        `yaml:"portable"`
}

// Credential returns the credentials that have a name, which must be one of the recipe's.
func (r *Recipe) Credential(name string) Credential {
	return r.Credentials[slices.IndexFunc(r.Credentials, func(c Credential) bool { return c.Name == name })]
}

// ContextForm is a form of kubeconfig context that names a cluster.
type ContextForm struct {
	Pattern   Pattern `yaml:"pattern"`
	Guard     string  `yaml:"guard"`
	Reference Pattern `yaml:"reference"`
}

// Credential is one way to sign in to a platform's clusters.
type Credential struct {
	Name string `yaml:"name"`
	// Since is the first version of the cloud's provider with the attributes that it reads.
	Since  string `yaml:"since"`
	Issuer struct {
		Type      string `yaml:"type"`
		Arguments string `yaml:"arguments"`
	} `yaml:"issuer"`
	Token       string       `yaml:"token"`
	Certificate string       `yaml:"certificate"`
	Key         string       `yaml:"key"`
	Exec        *ExecCommand `yaml:"exec"`
	Suffix      string       `yaml:"suffix"`
	Document    string       `yaml:"document"`
	Needs       string       `yaml:"needs"`
}

// ExecVersion is the version of the exec protocol that every current provider and command takes.
const ExecVersion = "client.authentication.k8s.io/v1beta1"

// ExecCommand is a command that prints a token.
type ExecCommand struct {
	Command string            `yaml:"command"`
	Args    string            `yaml:"args"`
	Flags   map[string]string `yaml:"flags"`
	When    string            `yaml:"when"`
}

// Issuer is a type of data source and ephemeral resource that gives a token.
type Issuer struct {
	Since             string   `yaml:"since"`
	Commands          []string `yaml:"commands"`
	Identity          []string `yaml:"identity"`
	SharesCredentials bool     `yaml:"shares_credentials"`
}

// BuiltinRecipes is read on first use, since a sound root never needs it.
var BuiltinRecipes = sync.OnceValue(func() *Recipes {
	recipes := &Recipes{}
	mustDecode("recipes", recipes)
	return recipes
})

// All lists the recipes in a stable order.
func (r *Recipes) All() []*Recipe {
	var all []*Recipe
	for _, name := range slices.Sorted(maps.Keys(r.ByPlatform)) {
		all = append(all, r.ByPlatform[name])
	}
	return all
}

// For returns the recipe that fits a cluster's resource or its lookup, or nil.
func (r *Recipes) For(resource addr.Resource) *Recipe {
	for _, recipe := range r.ByPlatform {
		if recipe.Type == resource.Type && resource.Mode != addr.Ephemeral {
			return recipe
		}
	}
	return nil
}

// NamedBy returns the recipe and the form of a context that names a cluster. The recipe is nil for any other.
func (r *Recipes) NamedBy(context string) (*Recipe, ContextForm) {
	for _, recipe := range r.All() {
		for _, form := range recipe.Contexts {
			if form.Pattern.Match(context) {
				return recipe, form
			}
		}
	}
	return nil, ContextForm{}
}
