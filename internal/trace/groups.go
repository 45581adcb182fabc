package trace

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/access"
	"github.com/plangate/plangate/internal/trace/identity"
	"github.com/plangate/plangate/internal/trace/inventory"
)

// groupKey holds all that the rules can tell workloads apart by.
type groupKey struct {
	outcome     inventory.Outcome
	undecidedBy string
	// first is the only connection of most workloads. others spells out the rest.
	first  *connection
	others string
	// module is set only for a child module that holds a cluster.
	module    addr.Module
	unordered string
}

// group folds the workloads that the rules need not tell apart, so that the
// rules' cost does not grow with the plan.
func group(held *inventory.Inventory, connections *connector, order *access.Order) []*Group {
	beside := map[addr.Module][]string{}
	for _, cluster := range held.Clusters {
		if module := cluster.Object.Scope.Path; module != "" {
			beside[module] = append(beside[module], cluster.Address)
		}
	}
	groups := []*Group{}
	byKey := map[groupKey]*Group{}
	for _, w := range held.Workloads {
		if connections.exhausted() {
			break
		}
		for _, candidates := range connections.ofWorkload(w) {
			var unordered []access.Rule
			if len(held.Access) > 0 {
				unordered = unorderedAccess(w, candidates, order)
			}
			key := keyOf(w, candidates, unordered)
			if beside[w.Object.Scope.Path] != nil {
				key.module = w.Object.Scope.Path
			}
			if byKey[key] == nil {
				byKey[key] = newGroup(w, candidates, unordered, beside[key.module])
				groups = append(groups, byKey[key])
			}
			byKey[key].add(w, candidates)
		}
	}
	return groups
}

func (g *Group) add(w *inventory.Workload, candidates []*connection) {
	g.Workloads = append(g.Workloads, w.Address)
	g.Refresh.Add(w.Refresh)
	if w.Outcome.Deleted && slices.ContainsFunc(candidates, losesCluster) {
		g.Targets = append(g.Targets, targets(w.Object.AllInstances())...)
	}
}

func losesCluster(c *connection) bool {
	return slices.ContainsFunc(c.Links, func(link identity.Link) bool {
		return link.Target.Instance != nil && link.Target.Instance.Action.Destroys()
	})
}

// targets names the instances of one block that the plan deletes. It never names a
// module, whose other resources the cluster may depend on.
func targets(instances []*model.Instance) []string {
	allGo := !slices.ContainsFunc(instances, func(i *model.Instance) bool { return i.Action != model.Delete })
	var addresses []string
	for _, instance := range instances {
		address := instance.Addr
		if allGo {
			address.Key = ""
		}
		if instance.Action == model.Delete {
			addresses = append(addresses, address.String())
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func unorderedAccess(w *inventory.Workload, candidates []*connection, order *access.Order) []access.Rule {
	var rules []access.Rule
	for _, c := range candidates {
		for _, link := range c.Links {
			rules = append(rules, order.Unordered(w.Object, link.Target, c.references())...)
		}
	}
	return rules
}

func keyOf(w *inventory.Workload, candidates []*connection, unordered []access.Rule) groupKey {
	var others, rules strings.Builder
	for _, c := range candidates[1:] {
		others.WriteString(c.address + "\n")
	}
	for _, rule := range unordered {
		rules.WriteString(rule.Address + "\n" + rule.Cluster + "\n")
	}
	return groupKey{
		outcome:     w.Outcome,
		undecidedBy: w.UndecidedBy,
		first:       candidates[0],
		others:      others.String(),
		unordered:   rules.String(),
	}
}

func newGroup(first *inventory.Workload, candidates []*connection, unordered []access.Rule, beside []string) *Group {
	g := &Group{Position: first.Object.Position(), Outcome: first.Outcome, Beside: beside, Unordered: unordered}
	if first.UndecidedBy != "" {
		g.Variables = []string{first.UndecidedBy}
	}
	for _, c := range candidates {
		c.used = true
		g.Connections = append(g.Connections, c.address)
	}
	return g
}
