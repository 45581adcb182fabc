// Package catalog reads what plangate knows about clouds, providers and popular
// modules. The knowledge itself is data, in policies/catalog.
package catalog

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/policies"
)

// Catalog is the built-in knowledge, with a user's additions.
type Catalog struct {
	Platforms []*Platform `yaml:"platforms"`
	Providers []*Provider `yaml:"providers"`
	Roles     []Role      `yaml:"roles"`
	// Actions maps a type of action to the arguments that make up its command line.
	Actions map[string][]string `yaml:"actions"`
	Signals `yaml:",inline"`

	ownModules []Module
	providers  map[string]*Provider
	clusters   map[string]*Platform
	lookups    map[string]*Platform
	access     map[string]bool
	clouds     map[string]bool
	entries    map[string]*Platform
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

func (c *Catalog) index() {
	c.providers = map[string]*Provider{}
	for _, provider := range c.Providers {
		c.providers[provider.Name] = provider
	}
	c.clusters = map[string]*Platform{}
	c.lookups = map[string]*Platform{}
	c.clouds = map[string]bool{}
	c.access = map[string]bool{}
	c.entries = map[string]*Platform{}
	for _, platform := range c.Platforms {
		for _, kind := range platform.Clusters {
			c.clusters[kind] = platform
			c.clouds[addr.Resource{Type: kind}.ImpliedProvider()] = true
		}
		for _, kind := range platform.Lookups {
			c.lookups[kind] = platform
		}
		for _, access := range platform.Access {
			c.access[access.Type] = true
		}
		for kind := range platform.AccessEntries {
			c.entries[kind] = platform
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

// IsPart reports whether the resource belongs to a cluster that something else made.
func (c *Catalog) IsPart(r addr.Resource) bool {
	if r.Mode != addr.Managed || c.Cluster(r) != nil {
		return false
	}
	return slices.ContainsFunc(c.Platforms, func(p *Platform) bool { return p.Parts.Match(r.Type) })
}

// PassesThrough reports whether the resource only passes on what it is given.
func (c *Catalog) PassesThrough(r addr.Resource) bool { return c.PassThrough.Match(r.Kind()) }

// IsAccess reports whether the resource can stand in front of a cluster's API.
func (c *Catalog) IsAccess(r addr.Resource) bool { return r.Mode == addr.Managed && c.access[r.Type] }

// AccessEntry returns the platform into whose clusters the resource lets someone, or nil.
func (c *Catalog) AccessEntry(r addr.Resource) *Platform {
	if r.Mode != addr.Managed {
		return nil
	}
	return c.entries[r.Type]
}

// WritesFile reports whether the resource writes a file on the runner.
func (c *Catalog) WritesFile(r addr.Resource) bool {
	return r.Mode == addr.Managed && c.Files[r.Type].Path != ""
}

// RunsCommand reports whether the resource is an action that runs a command on the runner.
func (c *Catalog) RunsCommand(r addr.Resource) bool {
	return r.Mode == addr.Action && c.Actions[r.Type] != nil
}

// Provider returns the entry for a provider's type, or nil.
func (c *Catalog) Provider(name string) *Provider { return c.providers[name] }

// IsCloudProvider reports whether a provider's type is that of a cloud with a catalogued platform.
func (c *Catalog) IsCloudProvider(name string) bool { return c.clouds[name] }

// NeedsValues reports whether the tracer may read the resource's attributes from
// a plan on the occasion. Any data source can supply an endpoint.
func (c *Catalog) NeedsValues(r addr.Resource, occasion model.Occasion) bool {
	switch {
	case occasion == model.WhenDrifted:
		return slices.ContainsFunc(c.Providers, func(p *Provider) bool { return p.UID(r) != nil })
	case r.Mode != addr.Managed:
		return true
	case occasion == model.WhenDeleted && c.AuthMap[r.Type] != nil:
		return true
	}
	isOfCluster := c.clusters[r.Type] != nil || c.lookups[r.Type] != nil
	return isOfCluster || c.access[r.Type] || c.entries[r.Type] != nil || c.WritesFile(r)
}

// IsAddress reports whether some step of the attribute's path suggests that it holds an address.
func (c *Catalog) IsAddress(attribute addr.Path) bool {
	return slices.ContainsFunc(attribute, func(step addr.Step) bool { return c.EndpointAttribute.Match(string(step)) })
}

// IsPathAttribute reports whether an attribute's name suggests that it holds the path of a file.
func (c *Catalog) IsPathAttribute(name addr.Step) bool { return c.PathAttribute.Match(string(name)) }
