// Package catalog reads what plangate knows about clouds, providers and popular
// modules. The knowledge itself is data, in policies/catalog.
package catalog

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/policies"
)

// Catalog is the built-in knowledge, with a user's additions.
type Catalog struct {
	Platforms []*Platform `yaml:"platforms"`
	Providers []*Provider `yaml:"providers"`

	Carriers          Kinds     `yaml:"carriers"`
	OtherStates       Kinds     `yaml:"other_states"`
	ShortLived        Kinds     `yaml:"short_lived"`
	RunnerIdentities  Kinds     `yaml:"runner_identities"`
	EndpointAttribute Pattern   `yaml:"endpoint_attribute"`
	ClusterFlags      []string  `yaml:"cluster_flags"`
	ClusterHint       Pattern   `yaml:"cluster_hint"`
	ModuleHint        Pattern   `yaml:"module_hint"`
	Commands          []Command `yaml:"commands"`

	ownModules []Module
	clusters   map[string]*Platform
	lookups    map[string]*Platform
	access     map[string]bool
}

// Additions are a user's own platforms and modules.
type Additions struct {
	Platforms []*Platform `yaml:"platforms"`
	Modules   []Module    `yaml:"modules"`
}

// Builtin returns the embedded catalogue.
var Builtin = sync.OnceValue(func() *Catalog {
	catalog := &Catalog{}
	for _, name := range []string{"platforms", "providers", "signals"} {
		mustDecode(name, catalog)
	}
	catalog.index()
	return catalog
})

// mustDecode panics only on a faulty build, which the tests rule out.
func mustDecode[T any](name string, into *T) {
	content, err := policies.Catalog.ReadFile("catalog/" + name + ".yaml")
	if err == nil {
		decoder := yaml.NewDecoder(bytes.NewReader(content))
		decoder.KnownFields(true)
		err = decoder.Decode(into)
	}
	if err != nil {
		panic(fmt.Sprintf("catalog %s: %v", name, err))
	}
}

// With returns a copy that also knows the additions. They win over built-in
// entries for the same type or module.
func (c *Catalog) With(additions Additions) *Catalog {
	extended := *c
	extended.Platforms = slices.Concat(c.Platforms, additions.Platforms)
	extended.ownModules = additions.Modules
	extended.index()
	return &extended
}

func (c *Catalog) index() {
	c.clusters, c.lookups, c.access = map[string]*Platform{}, map[string]*Platform{}, map[string]bool{}
	for _, platform := range c.Platforms {
		for _, kind := range platform.Clusters {
			c.clusters[kind] = platform
		}
		for _, kind := range platform.Lookups {
			c.lookups[kind] = platform
		}
		for _, access := range platform.Access {
			c.access[access.Type] = true
		}
	}
}

// Cluster returns the platform on which the resource makes a cluster, or nil.
func (c *Catalog) Cluster(r addr.Resource) *Platform {
	if r.Mode != addr.Managed {
		return nil
	}
	return c.clusters[r.Type]
}

// Lookup returns the platform whose clusters the resource looks up, or nil. An
// ephemeral resource counts as the data source of the same type.
func (c *Catalog) Lookup(r addr.Resource) *Platform {
	if r.Mode == addr.Ephemeral {
		r.Mode = addr.Data
	}
	return c.lookups[r.Kind()]
}

// IsAccess reports whether the resource can stand in front of a cluster's API.
func (c *Catalog) IsAccess(r addr.Resource) bool { return r.Mode == addr.Managed && c.access[r.Type] }

// Provider returns the entry for a provider's type, or nil.
func (c *Catalog) Provider(name string) *Provider {
	for _, provider := range c.Providers {
		if provider.Name == name {
			return provider
		}
	}
	return nil
}

// NeedsValues reports whether the tracer may read the resource's attributes
// from a plan. Any data source can supply an endpoint.
func (c *Catalog) NeedsValues(r addr.Resource) bool {
	return r.Mode == addr.Data || c.clusters[r.Type] != nil || c.lookups[r.Type] != nil || c.access[r.Type]
}

// Kinds lists resource types, with the prefix "data." on data sources.
type Kinds []string

// Has reports whether the resource is of a listed kind.
func (k Kinds) Has(r addr.Resource) bool { return len(k) > 0 && slices.Contains(k, r.Kind()) }

// Pattern is a regular expression. The zero value matches nothing.
type Pattern struct{ re *regexp.Regexp }

// UnmarshalYAML compiles the expression.
func (p *Pattern) UnmarshalYAML(node *yaml.Node) (err error) {
	if p.re, err = regexp.Compile(node.Value); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

// Match reports whether the text holds a match.
func (p Pattern) Match(text string) bool { return p.re != nil && p.re.MatchString(text) }

// IsZero reports whether no expression was given.
func (p Pattern) IsZero() bool { return p.re == nil }

// Command describes a shell command that touches the default kubeconfig.
type Command struct {
	Tool     string  `yaml:"tool"`
	Matches  Pattern `yaml:"matches"`
	Unless   Pattern `yaml:"unless"`
	Rewrites bool    `yaml:"rewrites"`
	// Always is set when a KUBECONFIG variable makes no difference.
	Always bool `yaml:"always"`
}
