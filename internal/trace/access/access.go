// Package access finds the network rules and grants that the runner needs to reach
// a cluster, and tells whether Terraform may remove them before a workload.
package access

import (
	"slices"
	"strconv"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/trace/identity"
	"github.com/plangate/plangate/internal/trace/inventory"
)

// Rule is a network rule or a grant in front of a cluster's API.
type Rule struct {
	Address  string           `json:"address"`
	Position finding.Position `json:"position"`
	Cluster  string           `json:"cluster"`
	Grant    bool             `json:"grant"`

	node eval.Node
}

// Order answers for the workloads of one root module, and remembers what it has worked out.
type Order struct {
	catalog    *catalog.Catalog
	candidates []eval.Object
	linker     *identity.Linker

	rules   map[*inventory.Cluster][]Rule
	depends map[dependency]bool
}

type dependency struct{ from, on eval.Node }

// NewOrder returns the order among the inventory's workloads and access rules.
func NewOrder(held *inventory.Inventory, linker *identity.Linker, known *catalog.Catalog) *Order {
	return &Order{
		catalog:    known,
		candidates: held.Access,
		linker:     linker,
		rules:      map[*inventory.Cluster][]Rule{},
		depends:    map[dependency]bool{},
	}
}

// Unordered lists the rules in front of a cluster that neither the workload nor
// the references in its provider's configuration depend on.
func (o *Order) Unordered(workload eval.Object, cluster *inventory.Cluster, provider []eval.Node) []Rule {
	if workload.Config() == nil || workload.Addr.Mode != addr.Managed {
		return nil
	}
	var unordered []Rule
	for _, rule := range o.rulesOf(cluster) {
		dependsOnRule := func(node eval.Node) bool { return o.mayDepend(node, rule.node) }
		if !slices.ContainsFunc(provider, dependsOnRule) && !dependsOnRule(workload.Node()) {
			unordered = append(unordered, rule)
		}
	}
	return unordered
}

// mayDepend also holds where a part that the model lacks could supply the dependency.
func (o *Order) mayDepend(from, on eval.Node) bool {
	key := dependency{from, on}
	found, seen := o.depends[key]
	if seen {
		return found
	}
	o.depends[key] = false // Ends a cycle.
	leadsThere := func(next eval.Node) bool { return o.mayDepend(next, on) }
	found = from == on || from.HasUnseenDependencies() || slices.ContainsFunc(from.Dependencies(), leadsThere)
	o.depends[key] = found
	return found
}

func (o *Order) rulesOf(cluster *inventory.Cluster) []Rule {
	rules, known := o.rules[cluster]
	if known || cluster.Platform == nil || len(o.candidates) == 0 {
		return rules
	}
	private := slices.ContainsFunc(cluster.Platform.PrivateWhen, func(when catalog.Condition) bool {
		return inventory.Holds(when, cluster.Object)
	})
	for _, candidate := range o.candidates {
		for _, kind := range cluster.Platform.Access {
			isGrant := kind.Principal != ""
			if kind.Type != candidate.Addr.Type || (!isGrant && !private) || !o.isNeeded(candidate, kind, cluster) {
				continue
			}
			rules = append(rules, Rule{
				Address:  candidate.Address().String(),
				Position: candidate.Position(),
				Cluster:  cluster.Address,
				Grant:    isGrant,
				node:     candidate.Node(),
			})
		}
	}
	o.rules[cluster] = slices.Compact(rules)
	return o.rules[cluster]
}

func (o *Order) isNeeded(candidate eval.Object, kind catalog.Access, cluster *inventory.Cluster) bool {
	admitsRunner := func(instance eval.Object) bool {
		if kind.Principal != "" {
			return o.grantsRunner(instance, kind)
		}
		return mayCoverPort(instance, kind, cluster.Platform.Port())
	}
	return o.attaches(candidate, kind, cluster) && slices.ContainsFunc(candidate.Each(), admitsRunner)
}

// attaches reports whether the rule refers to the cluster, names it, or refers
// to a resource that the cluster's network arguments refer to.
func (o *Order) attaches(candidate eval.Object, kind catalog.Access, cluster *inventory.Cluster) bool {
	path := addr.ParsePath(kind.Attach)
	if identity.Overlap(eval.Texts(candidate.Attribute(path)...), o.linker.Names(cluster)) {
		return true
	}
	network := cluster.Object.Arguments(cluster.Platform.Network)
	return slices.ContainsFunc(o.linker.Resolve(candidate.Argument(path)), func(s identity.Source) bool {
		isSame := func(n eval.Origin) bool { return n.Kind == eval.Resource && n.Object.Address() == s.Object.Address() }
		return s.Cluster == cluster || (s.Kind == eval.Resource && slices.ContainsFunc(network, isSame))
	})
}

// grantsRunner reports whether a grant is for the runner's own identity, directly
// or by way of another grant.
func (o *Order) grantsRunner(grant eval.Object, kind catalog.Access) bool {
	isRunner := func(origin eval.Origin) bool {
		attribute, _ := origin.Attribute.Head()
		isIdentity := origin.Kind == eval.Resource && o.catalog.RunnerIdentities.Has(origin.Object.Addr)
		return isIdentity && !slices.Contains(o.catalog.SharedAttributes, attribute)
	}
	path := addr.ParsePath(kind.Principal)
	return slices.ContainsFunc(grant.Argument(path), func(origin eval.Origin) bool {
		if isRunner(origin) {
			return true
		}
		return origin.Kind == eval.Resource && slices.ContainsFunc(origin.Object.Argument(path), isRunner)
	})
}

// mayCoverPort is false only for a network rule that is known not to concern the API.
func mayCoverPort(rule eval.Object, kind catalog.Access, apiPort int) bool {
	if kind.When != nil && !inventory.Holds(*kind.When, rule) {
		return false
	}
	if kind.Unless != nil && inventory.Holds(*kind.Unless, rule) {
		return false
	}
	startsAbove := allPorts(rule, kind.FromPort, func(port int) bool { return port > apiPort })
	endsBelow := allPorts(rule, kind.ToPort, func(port int) bool { return port < apiPort })
	return !startsAbove && !endsBelow
}

// allPorts reports whether the argument is known to hold only ports that pass the
// test. A number below 1 stands for every port.
func allPorts(rule eval.Object, argument string, test func(port int) bool) bool {
	if argument == "" {
		return false
	}
	ports := eval.Texts(rule.Attribute(addr.ParsePath(argument))...)
	for _, text := range ports {
		port, err := strconv.Atoi(text)
		if err != nil || port < 1 || !test(port) {
			return false
		}
	}
	return len(ports) > 0
}
