package graph

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace"
)

// mark records which nodes are clusters and which are workloads.
func (g *Graph) mark() error {
	for _, facts := range g.options.Facts {
		g.markTraced(facts)
	}
	for _, lift := range g.Lifts {
		g.markLifted(lift)
	}
	g.markByProvider()
	g.Unread = nil
	if err := g.markUnread(); err != nil {
		return err
	}
	isWorkload := func(n *Node) bool { return n.workload }
	if !slices.ContainsFunc(g.Root.Nodes, isWorkload) {
		return ErrNotMixed
	}
	return nil
}

func (g *Graph) markTraced(facts *trace.Facts) {
	for address, cluster := range facts.Clusters {
		if cluster.Remains {
			g.nodeAt(address).visitWithCalls(func(n *Node) { n.cluster = true })
		}
	}
	for _, group := range facts.Groups {
		isOnThisCluster := false
		for _, name := range group.Connections {
			for _, link := range facts.Connections[name].Links {
				isOnThisCluster = isOnThisCluster || facts.Clusters[link.Cluster].Remains
				for _, address := range link.Through {
					g.nodeAt(address).visitWithCalls(func(n *Node) { n.inConnection = true })
				}
			}
		}
		for _, address := range group.Workloads {
			if group.Remains && !g.isLifted(address) {
				g.markWorkload(g.nodeAt(address), isOnThisCluster)
			}
		}
	}
}

// markWorkload lets the first trace that sees a workload say which cluster it is on.
func (g *Graph) markWorkload(n *Node, isOnThisCluster bool) {
	switch {
	case n == nil || n.workload:
	case !isOnThisCluster:
		n.onOtherCluster = true
		g.KeepsWorkloads = true
	case !n.onOtherCluster || n.Kind == Call:
		n.visitWithCalls(func(n *Node) { n.workload = true })
	}
}

// nodeAt returns the node for an address in the facts. It is nil for an object
// whose block is gone.
func (g *Graph) nodeAt(address string) *Node {
	instance, _ := addr.ParseInstance(address)
	return g.Root.find(instance.Module.Config(), instance.Resource)
}

// markByProvider finds the workloads that no trace saw because they are switched
// off. They must follow their provider block.
func (g *Graph) markByProvider() {
	moving := map[*Node]bool{}
	for n := range g.Root.AllNodes() {
		if n.workload && n.Kind != Call {
			moving[n.configuration()] = true
		}
	}
	for n := range g.Root.AllNodes() {
		if n.Kind == Managed && n.Module.Local && moving[n.configuration()] {
			g.markWorkload(n, true)
		}
	}
}

// markUnread decides on the modules that are neither downloaded nor in the catalogue.
func (g *Graph) markUnread() error {
	for m := range g.Root.All() {
		isUnread := len(m.Files) == 0 && m.stub == nil && m.uneditable == ""
		if !isUnread {
			continue
		}
		if isTraced := m.Call.cluster || m.Call.workload || g.isPlanned(); isTraced {
			continue
		}
		takesProvider := g.takesKubernetesProvider(m)
		switch {
		case !takesProvider && !g.options.Catalog.ModuleHint.Match(m.Source()):
			g.Unread = append(g.Unread, m.Call)
		case takesProvider || m.Call.dependsOnCluster():
			m.Call.Cause = &Cause{Reason: MayHoldWorkloads}
			g.markWorkload(m.Call, true)
		default:
			return fmt.Errorf("%s: %s may hold a cluster or workloads, and is not downloaded; "+
				"run `terraform get` in the root module first", m.Call.Position(), text.Span(m.Call.Address()))
		}
	}
	return nil
}

// isPlanned reports whether a plan has shown what every module holds.
func (g *Graph) isPlanned() bool {
	return slices.ContainsFunc(g.options.Facts, func(facts *trace.Facts) bool { return facts.Planned })
}

// takesKubernetesProvider reports whether a module is handed one by name, or is published for one.
func (g *Graph) takesKubernetesProvider(m *Module) bool {
	address, _, _ := strings.Cut(m.Source(), "//")
	return slices.ContainsFunc(m.Nodes, g.isKubernetes) || g.IsKubernetes(path.Base(address))
}

// dependsOnCluster reports whether a node takes a value from a cluster, or waits for one.
func (n *Node) dependsOnCluster() bool {
	seen := map[*Node]bool{n: true}
	for queue := []*Node{n}; len(queue) > 0; queue = queue[1:] {
		current := queue[0]
		if current.cluster {
			return true
		}
		next := slices.Concat(current.implicit, current.Inputs())
		for _, r := range current.References {
			next = append(next, r.Target)
		}
		for _, other := range next {
			if other != nil && !seen[other] {
				seen[other] = true
				queue = append(queue, other)
			}
		}
	}
	return false
}
