package inherit

import (
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// Config is a provider configuration in its module.
type Config struct {
	addr.ProviderConfig
	Scope *eval.Scope
	// Block is empty for the configuration that Terraform supplies where none is written.
	Block *model.Provider
}

// Use is the configurations that some instances of a resource may use. There
// are several only where a plan does not say which.
type Use []Config

// IsEmpty reports whether the configuration sets no argument.
func (c Config) IsEmpty() bool { return c.Block == nil || len(c.Block.Body) == 0 }

// Env returns the environment of the block's arguments.
func (c Config) Env() eval.Env { return c.Scope.Inside(&c.Block.Meta, c.Key) }

// Address names the configuration in findings and waivers, as in module.a.provider.helm.edge.
func (c Config) Address() string {
	if c.Module == "" {
		return "provider." + c.name()
	}
	return string(c.Module) + ".provider." + c.name()
}

// Label names the configuration in a chain.
func (c Config) Label() string {
	if c.Module == "" {
		return "provider " + c.name()
	}
	return "provider " + c.name() + " in " + string(c.Module)
}

func (c Config) name() string {
	if c.Key == addr.Every {
		return c.Block.String()
	}
	return c.Block.String() + string(addr.StringKey(string(c.Key)))
}

// instances returns the configurations that a block with OpenTofu's for_each
// makes, or the one of them that the key selects.
func (c Config) instances(key addr.Step) []Config {
	if !c.Block.Meta.Repeats() {
		return []Config{c}
	}
	keys := c.Scope.Keys(&c.Block.Meta)
	if slices.Contains(keys, key) {
		keys = []addr.Step{key}
	}
	instances := make([]Config, len(keys))
	for i := range keys {
		instances[i] = c
		instances[i].Key = keys[i]
	}
	return instances
}

func (x *Index) config(scope *eval.Scope, block *model.Provider) Config {
	address := addr.ProviderConfig{Module: scope.Path, Key: addr.Every}
	if block != nil {
		address.Source = x.sourceIn(scope.Module, block.Name)
		address.Alias = block.Alias
	}
	return Config{ProviderConfig: address, Scope: scope, Block: block}
}

// find returns a module's own configuration. Its Block is nil if there is none.
func (x *Index) find(scope *eval.Scope, source addr.ProviderSource, alias string) Config {
	return x.config(scope, x.block(scope.Module, source, alias))
}

// implied returns the empty configuration that Terraform supplies. It is named
// by its type, unless the root module has a block of that name for another source.
func (x *Index) implied(source addr.ProviderSource, alias string) Config {
	root := x.evaluator.Root()
	name := source.Type
	if x.sourceIn(root.Module, name) != source && x.isAmbiguous(name) {
		name = source.String()
	}
	return Config{
		ProviderConfig: addr.ProviderConfig{Source: source, Alias: alias, Key: addr.Every},
		Scope:          root,
		Block:          &model.Provider{ProviderRef: addr.ProviderRef{Name: name, Alias: alias}, Implied: true},
	}
}

// isAmbiguous reports whether a provider's type could name more than one provider.
func (x *Index) isAmbiguous(kind string) bool {
	root := x.evaluator.Root().Module
	named := slices.ContainsFunc(root.Providers, func(block *model.Provider) bool { return block.Name == kind })
	return named || len(x.stated[kind]) > 1
}
