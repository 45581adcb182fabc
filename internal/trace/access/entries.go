package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/identity"
	"github.com/plangate/plangate/internal/trace/inventory"
)

// Entries are the access entries that a state holds for one cluster.
type Entries struct {
	// Cluster is the cluster's address, if it is in this state.
	Cluster string `json:"cluster,omitempty"`
	// Deleted lists those that the plan deletes or replaces, and Position is that of the first.
	Deleted  []string         `json:"deleted"`
	Position finding.Position `json:"position"`
	// Staying counts the others that already exist.
	Staying int `json:"staying"`
}

// clusterName is a cluster as its access entries name it.
type clusterName struct {
	platform *catalog.Platform
	name     string
}

// DeletedEntries describes the entries of each cluster that loses one to the plan.
func DeletedEntries(
	evaluator *eval.Evaluator, held *inventory.Inventory, linker *identity.Linker, known *catalog.Catalog,
) []*Entries {
	byCluster := map[clusterName]*Entries{}
	for _, instance := range existingEntries(evaluator.Plan(), known) {
		for _, name := range clustersOf(instance, known.AccessEntry(instance.Addr.Resource)) {
			entries := byCluster[name]
			if entries == nil {
				entries = &Entries{Cluster: name.addressIn(held, linker)}
				byCluster[name] = entries
			}
			if !instance.Action.Destroys() {
				entries.Staying++
				continue
			}
			if entries.Deleted == nil {
				entries.Position = evaluator.Scope(instance.Addr.Module.Config()).Object(instance.Addr.Resource).Position()
			}
			entries.Deleted = append(entries.Deleted, instance.Addr.String())
		}
	}
	all := slices.DeleteFunc(slices.Collect(maps.Values(byCluster)), func(e *Entries) bool { return e.Deleted == nil })
	slices.SortFunc(all, func(a, b *Entries) int {
		return cmp.Or(slices.Compare(a.Deleted, b.Deleted), cmp.Compare(a.Cluster, b.Cluster), a.Staying-b.Staying)
	})
	return all
}

func existingEntries(plan *model.Plan, known *catalog.Catalog) []*model.Instance {
	if plan == nil || plan.Changes[model.Delete]+plan.Changes[model.Replace] == 0 {
		return nil
	}
	var entries []*model.Instance
	for address, instances := range plan.Resources {
		if known.AccessEntry(address.Resource) != nil {
			entries = append(entries, instances...)
		}
	}
	entries = slices.DeleteFunc(entries, func(i *model.Instance) bool { return !i.Exists() || i.Deposed })
	slices.SortFunc(entries, func(a, b *model.Instance) int { return cmp.Compare(a.Addr.String(), b.Addr.String()) })
	return entries
}

// clustersOf returns the clusters that an entry gives access to before the plan.
func clustersOf(entry *model.Instance, platform *catalog.Platform) []clusterName {
	kind := platform.AccessEntries[entry.Addr.Type]
	values := entry.Before.Decode()
	if kind.When != nil && !inventory.HoldsIn(*kind.When, values) {
		return nil
	}
	var names []clusterName
	for _, name := range eval.Texts(eval.Select(values, addr.ParsePath(kind.Cluster))...) {
		names = append(names, clusterName{platform, strings.ToLower(name)})
	}
	return slices.Compact(names)
}

func (c clusterName) addressIn(held *inventory.Inventory, linker *identity.Linker) string {
	for _, cluster := range held.Clusters {
		existed := cluster.Instance != nil && cluster.Instance.Exists()
		if existed && cluster.Platform == c.platform && identity.Overlap(linker.Names(cluster), []string{c.name}) {
			return cluster.Address
		}
	}
	return ""
}
