package inventory

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// Cluster is one instance in a plan, or one block in source.
type Cluster struct {
	Address string
	// Platform is nil for a resource that the catalogue does not list as a cluster.
	Platform *catalog.Platform
	Object   eval.Object
	// Instance is nil where no plan has one.
	Instance *model.Instance
	// Others holds the same block in the other instances of its module, which source folds into one cluster.
	Others []eval.Object
}

// ClustersOf returns the clusters that a resource stands for. The platform may be nil.
func ClustersOf(o eval.Object, platform *catalog.Platform) []*Cluster {
	instances := o.AllInstances()
	if len(instances) == 0 {
		return []*Cluster{{Address: o.Address().String(), Platform: platform, Object: o}}
	}
	var clusters []*Cluster
	for _, instance := range instances {
		if !instance.Deposed {
			cluster := &Cluster{Address: instance.Addr.String(), Platform: platform, Object: o, Instance: instance}
			clusters = append(clusters, cluster)
		}
	}
	return clusters
}

func (w *walker) addCluster(o eval.Object) {
	platform := w.Catalog.Cluster(o.Addr)
	conditions, narrowed := platform.OnlyIf[o.Addr.Type]
	if narrowed && !slices.ContainsFunc(conditions, func(c catalog.Condition) bool { return Holds(c, o) }) {
		return
	}
	address := o.Address()
	if known := w.clusters[address]; len(known) > 0 {
		known[0].Others = append(known[0].Others, o)
		return
	}
	w.clusters[address] = ClustersOf(o, platform)
	w.Clusters = append(w.Clusters, w.clusters[address]...)
}

// Attribute returns the values that the cluster has at the path. In a plan, those
// after it come first.
func (c *Cluster) Attribute(path addr.Path) []cty.Value {
	if c.Instance != nil {
		return c.Object.InstanceAttribute(c.Instance, path)
	}
	values := c.Object.Attribute(path)
	for _, other := range c.Others {
		values = append(values, other.Attribute(path)...)
	}
	return values
}

// AuthMode says whether a cluster takes access from aws-auth. Neither is set where the plan does not show it.
type AuthMode struct {
	UsesAuthMap    bool `json:"uses_auth_map,omitzero"`
	IgnoresAuthMap bool `json:"ignores_auth_map,omitzero"`
}

// AuthModeIn reads the mode from the attributes of a cluster or a lookup. The platform may be nil.
func AuthModeIn(platform *catalog.Platform, values model.JSON) AuthMode {
	if platform == nil || platform.IgnoresAuthMap == nil {
		return AuthMode{}
	}
	mode := values.Scalar(addr.ParsePath(platform.IgnoresAuthMap.Attribute))
	ignores := mode != "" && matches(*platform.IgnoresAuthMap, []cty.Value{cty.StringVal(mode)})
	return AuthMode{UsesAuthMap: mode != "" && !ignores, IgnoresAuthMap: ignores}
}
