package trace

import (
	"cmp"
	"sync"

	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/arguments"
	"github.com/plangate/plangate/internal/trace/identity"
	"github.com/plangate/plangate/internal/trace/inherit"
	"github.com/plangate/plangate/internal/trace/inventory"
	"github.com/plangate/plangate/internal/trace/stability"
)

// connection is a Connection with what the later stages need of it.
type connection struct {
	Connection
	address  string
	provider *catalog.Provider
	// references returns what the configuration refers to, which its workloads then depend on.
	references func() []eval.Node
	used       bool
}

func inUse(c *connection) bool       { return c.used }
func onlyOffered(c *connection) bool { return !c.used }

// connector runs the stages that describe a provider configuration, once for each.
type connector struct {
	options   Options
	root      *model.Root
	held      *inventory.Inventory
	providers *inherit.Index
	linker    *identity.Linker

	// byConfig holds nil for a configuration that the rules do not judge.
	byConfig map[addr.ProviderConfig]*connection
	all      []*connection
	links    int
}

func newConnector(
	root *model.Root, held *inventory.Inventory, providers *inherit.Index, linker *identity.Linker, options Options,
) *connector {
	return &connector{
		options:   options,
		root:      root,
		held:      held,
		providers: providers,
		linker:    linker,
		byConfig:  map[addr.ProviderConfig]*connection{},
	}
}

func (c *connector) exhausted() bool { return c.links > maxLinks }

// ofWorkload returns the connections that each use of a workload may have.
func (c *connector) ofWorkload(w *inventory.Workload) [][]*connection {
	if w.Provider.PerResource {
		return [][]*connection{{c.ofResource(w)}}
	}
	var uses [][]*connection
	for _, use := range c.providers.Uses(w.Object) {
		var candidates []*connection
		for _, config := range use {
			if found := c.ofConfig(config); found != nil {
				candidates = append(candidates, found)
			}
		}
		if len(candidates) > 0 {
			uses = append(uses, candidates)
		}
	}
	return uses
}

// ofResource describes the connection that a resource carries in its own arguments.
func (c *connector) ofResource(w *inventory.Workload) *connection {
	o := w.Object
	var body model.Object
	read := arguments.Unreadable(w.Provider, c.options.Catalog)
	if o.Config() != nil {
		body = o.Config().Body()
		read = arguments.Read(o.Env(), body, w.Provider, arguments.Options(c.options))
	}
	found := c.describe(w.Address, o.Scope, body, read)
	found.Label = cmp.Or(w.Provider.Within, "kubeconfig") + " argument"
	found.setVersion(read, c.providers.Version(c.providers.Source(o)))
	found.Position = o.Position()
	if o.Config() == nil {
		found.Gaps = []identity.Gap{{Kind: identity.GapConfiguration}}
	}
	return found
}

func (c *connector) ofConfig(config inherit.Config) *connection {
	found, seen := c.byConfig[config.ProviderConfig]
	if !seen {
		found = c.describeConfig(config)
		c.byConfig[config.ProviderConfig] = found
	}
	return found
}

func (c *connector) describeConfig(config inherit.Config) *connection {
	provider := c.options.Catalog.Provider(config.Source.Type)
	// The caller of a reusable module configures its providers. Its default
	// one is still taken to reach the module's own cluster.
	fromCaller := c.root.Reusable && config.IsEmpty()
	if provider == nil || (fromCaller && (config.Alias != "" || len(c.held.Clusters) == 0)) {
		return nil
	}
	selected := c.providers.Version(config.Source)
	var read arguments.Config
	if fromCaller || c.root.Module == nil {
		read = arguments.Unreadable(provider, c.options.Catalog)
	} else {
		provider = arguments.InMode(config.Env(), config.Block.Body, provider, selected, arguments.Options(c.options))
		read = arguments.Read(config.Env(), config.Block.Body, provider, arguments.Options(c.options))
	}
	if read.Idle {
		return nil
	}
	found := c.describe(config.Address(), config.Scope, config.Block.Body, read)
	found.Label = config.Label()
	found.Implied = config.Block.Implied
	found.Position = config.Block.Meta.Position
	found.setVersion(read, selected)
	if found.mayNeedAdvice() {
		found.Surroundings = surroundingsOf(config.Scope, read, found.Reach, c.options.Catalog)
	}
	switch {
	case fromCaller:
		found.FromCaller = true
		found.Gaps = nil
	case c.root.Module == nil:
		found.Gaps = []identity.Gap{{Kind: identity.GapConfiguration}}
	}
	return found
}

// setVersion notes what the provider's selected version does with this configuration.
func (c *connection) setVersion(read arguments.Config, selected *version.Version) {
	provider := read.Provider
	hasDocument := read.Roles[catalog.RawKubeconfig].State != arguments.Unset
	endpointSuffices := provider.EndpointSuffices && read.Roles[catalog.Endpoint].State != arguments.Unset
	c.DefaultKubeconfig = provider.DefaultKubeconfig.Has(selected) && !hasDocument && !endpointSuffices
	c.ExecSkipsKubeconfig = provider.ExecSkipsKubeconfig.Has(selected)
}

func (c *connector) describe(address string, scope *eval.Scope, body model.Object, read arguments.Config) *connection {
	reach := c.linker.Link(read)
	found := &connection{
		address:    address,
		provider:   read.Provider,
		references: sync.OnceValue(func() []eval.Node { return scope.Nodes(body) }),
		Connection: Connection{
			Provider:   read.Provider.Name,
			Advice:     read.Provider.Advice,
			FromPlan:   c.root.Plan != nil && scope.Module.Basis != model.FromSource,
			Arguments:  read.Roles,
			ReadByHand: read.ReadByHand,
			Nested:     read.Provider.Within != "",
			ExecAlpha:  read.Exec.RemovedAPI,
			Reach:      reach,
			Risks:      stability.Assess(c.options.Catalog, read, reach.Links),
		},
	}
	c.links += len(reach.Links)
	c.all = append(c.all, found)
	return found
}

func (c *connector) factsOf(wanted func(*connection) bool) map[string]*Connection {
	facts := map[string]*Connection{}
	for _, found := range c.all {
		if wanted(found) {
			facts[found.address] = &found.Connection
		}
	}
	return facts
}

// spellings describes the provider of each connection.
func spellings(connections []*connection) map[string]*Provider {
	providers := map[string]*Provider{}
	for _, c := range connections {
		// A mode with advice of its own spells nothing.
		if providers[c.Provider] != nil && c.Advice != "" {
			continue
		}
		spelling := &Provider{Within: c.provider.Within, Arguments: map[catalog.RoleName]string{}}
		for role, names := range c.provider.Arguments {
			if len(names) > 0 {
				spelling.Arguments[role] = names[0]
			}
		}
		providers[c.Provider] = spelling
	}
	return providers
}
