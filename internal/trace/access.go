package trace

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
)

// accessRule is a resource that the runner needs to reach one cluster.
type accessRule struct {
	Access
	node eval.Node
}

// unordered lists the access rules that Terraform may remove before the workload.
func (t *tracer) unordered(w *workload, connections []*connection) []Access {
	if len(t.access) == 0 || w.Config() == nil || w.Addr.Mode != addr.Managed {
		return nil
	}
	var missing []Access
	for _, c := range connections {
		for _, linked := range c.clusters {
			for _, rule := range t.accessTo(linked) {
				if !slices.ContainsFunc(append(c.scope.Nodes(c.body), w.Node()), func(n eval.Node) bool { return t.mayDepend(n, rule.node) }) {
					missing = append(missing, rule.Access)
				}
			}
		}
	}
	return missing
}

// mayDepend also holds where a hidden local could supply the dependency.
func (t *tracer) mayDepend(from, on eval.Node) bool {
	key := [2]eval.Node{from, on}
	found, seen := t.reaches[key]
	if !seen {
		t.reaches[key] = false // Ends a cycle.
		found = from == on || from.Hidden() || slices.ContainsFunc(from.Dependencies(), func(n eval.Node) bool { return t.mayDepend(n, on) })
		t.reaches[key] = found
	}
	return found
}

func (t *tracer) accessTo(c *cluster) []accessRule {
	if c.access != nil || c.platform == nil {
		return c.access
	}
	c.access = []accessRule{}
	private := slices.ContainsFunc(c.platform.PrivateWhen, func(when catalog.Condition) bool { return holds(when, c.object) })
	for _, o := range t.access {
		for _, kind := range c.platform.Access {
			if kind.Type != o.Addr.Type || kind.Principal == "" && !private {
				continue
			}
			if t.attaches(o, kind, c) && slices.ContainsFunc(o.Each(), func(one eval.Object) bool { return t.admitsRunner(one, kind) }) {
				access := Access{Address: o.Address().String(), Position: o.Config().Position, Cluster: c.address, Grant: kind.Principal != ""}
				c.access = append(c.access, accessRule{access, o.Node()})
			}
		}
	}
	slices.SortFunc(c.access, func(a, b accessRule) int { return cmp.Compare(a.Address, b.Address) })
	c.access = slices.Compact(c.access)
	return c.access
}

// attaches reports whether the rule refers to the cluster, names it, or refers
// to a resource that the cluster's network arguments refer to.
func (t *tracer) attaches(o eval.Object, kind catalog.Access, c *cluster) bool {
	path := eval.ParsePath(kind.Attach)
	if overlap(eval.Texts(o.Attribute(path)...), eval.Texts(c.names...)) {
		return true
	}
	var network []eval.Origin
	for _, name := range c.platform.Network {
		network = append(network, c.object.Argument(eval.ParsePath(name))...)
	}
	return slices.ContainsFunc(t.follow(o.Argument(path)), func(l lead) bool {
		return l.cluster == c || l.Kind == eval.Resource && slices.ContainsFunc(network, func(n eval.Origin) bool {
			return n.Kind == eval.Resource && n.Object.Address() == l.Object.Address()
		})
	})
}

// admitsRunner reports whether a grant is for the runner's own identity, or a
// network rule may cover the API's port.
func (t *tracer) admitsRunner(o eval.Object, kind catalog.Access) bool {
	if kind.Principal != "" {
		isRunner := func(origin eval.Origin) bool {
			return origin.Kind == eval.Resource && t.Catalog.RunnerIdentities.Has(origin.Object.Addr) &&
				!slices.Contains(origin.Attribute, "account_id")
		}
		path := eval.ParsePath(kind.Principal)
		return slices.ContainsFunc(o.Argument(path), func(origin eval.Origin) bool {
			return isRunner(origin) || origin.Kind == eval.Resource && slices.ContainsFunc(origin.Object.Argument(path), isRunner)
		})
	}
	if kind.When != nil && !holds(*kind.When, o) || kind.Unless != nil && holds(*kind.Unless, o) {
		return false
	}
	const apiPort = 443
	excludes := func(attribute string, beyond func(port int) bool) bool {
		ports := eval.Texts(o.Attribute(eval.ParsePath(attribute))...)
		return len(ports) > 0 && !slices.ContainsFunc(ports, func(text string) bool {
			port, _ := strconv.Atoi(text)
			return port <= 0 || !beyond(port)
		})
	}
	return !excludes("from_port", func(port int) bool { return port > apiPort }) && !excludes("to_port", func(port int) bool { return port < apiPort })
}
