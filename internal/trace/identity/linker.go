package identity

import (
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/inherit"
	"github.com/plangate/plangate/internal/trace/inventory"
)

// Options say what counts as evidence.
type Options struct {
	Catalog *catalog.Catalog
	// CertainOnly leaves out what lies behind an open choice, and presumes nothing.
	CertainOnly bool
}

// Linker links the provider configurations of one root module to its clusters.
// It remembers what it has followed, since configurations share their sources.
type Linker struct {
	options   Options
	catalog   *catalog.Catalog
	inventory *inventory.Inventory
	providers *inherit.Index

	// clusters also holds the resources that have turned out to be a cluster.
	clusters   map[addr.ConfigResource][]*inventory.Cluster
	identities map[*inventory.Cluster]identity
	resolved   map[attributeOf][]Source
}

// NewLinker returns a linker for the inventory's clusters.
func NewLinker(held *inventory.Inventory, providers *inherit.Index, options Options) *Linker {
	l := &Linker{
		options:    options,
		catalog:    options.Catalog,
		inventory:  held,
		providers:  providers,
		clusters:   map[addr.ConfigResource][]*inventory.Cluster{},
		identities: map[*inventory.Cluster]identity{},
		resolved:   map[attributeOf][]Source{},
	}
	for _, cluster := range held.Clusters {
		address := cluster.Object.Address()
		l.clusters[address] = append(l.clusters[address], cluster)
	}
	return l
}

func (l *Linker) identityOf(cluster *inventory.Cluster) identity {
	id, known := l.identities[cluster]
	if known || cluster.Platform == nil {
		return id
	}
	id = identify(cluster.Platform, cluster.Attribute)
	if !eval.AllKnown(id.names) {
		id.variables = eval.UnsetVariables(cluster.Object.Arguments(cluster.Platform.Names))
	}
	l.identities[cluster] = id
	return id
}

// Names returns the names that a cluster is known to have.
func (l *Linker) Names(cluster *inventory.Cluster) []string {
	return eval.Texts(l.identityOf(cluster).names...)
}

// Namesakes reports whether two clusters have one name in one place, so that only one can exist at a time.
func (l *Linker) Namesakes(a, b *inventory.Cluster) bool {
	return a.Platform == b.Platform && !scopesDiffer(l.identityOf(a), l.identityOf(b)) && Overlap(l.Names(a), l.Names(b))
}

// selected returns the clusters that a reference selects among those of its resource.
func (l *Linker) selected(o eval.Object) []*inventory.Cluster {
	all := l.clusters[o.Address()]
	if len(all) < 2 {
		return all
	}
	isSelected := map[*model.Instance]bool{}
	for _, instance := range o.Instances() {
		isSelected[instance] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(c *inventory.Cluster) bool { return !isSelected[c.Instance] })
}

// selfManaged takes a resource that the catalogue does not list for a cluster.
func (l *Linker) selfManaged(o eval.Object) []*inventory.Cluster {
	if address := o.Address(); l.clusters[address] == nil {
		l.clusters[address] = inventory.ClustersOf(o, nil)
	}
	return l.selected(o)
}
