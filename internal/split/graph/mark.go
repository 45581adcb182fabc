package graph

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace"
)

// mark records which nodes are clusters and which are workloads.
func (g *Graph) mark(lifts []Lift) {
	for _, lifted := range lifts {
		g.markLifted(lifted)
	}
	for _, facts := range g.source.Facts {
		g.markTraced(facts)
	}
	g.markByProvider()
	g.markUnread()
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

// markUnread decides on the modules that are neither downloaded nor in the catalogue. One
// moves if it is handed a Kubernetes provider or is published for one. A name that merely
// suggests workloads is no reason to move it, only to leave it its providers.
func (g *Graph) markUnread() {
	isPlanned := slices.ContainsFunc(g.source.Facts, func(facts *trace.Facts) bool { return facts.Planned })
	for m := range g.Root.All() {
		if !m.isUnread() || isPlanned || m.Call.cluster || m.Call.workload {
			continue
		}
		if slices.ContainsFunc(m.Nodes, (*Node).isKubernetes) || g.options.Catalog.PublishedFor(m.Source()) != nil {
			m.Call.takesKubernetes = true
			g.markWorkload(m.Call, true)
			continue
		}
		m.Call.MayHoldWorkloads = g.options.Catalog.ModuleHint.Match(m.Source()) || m.Call.followsCluster()
		g.Unread = append(g.Unread, m.Call)
	}
}

// followsCluster reports whether a node takes a value from a cluster, or waits for one.
func (n *Node) followsCluster() bool {
	edges := func(n *Node) []*Node { return slices.Concat(n.implicit, n.Referents()) }
	for other := range reach([]*Node{n}, edges, anyNode) {
		if other.cluster {
			return true
		}
	}
	return false
}

// checkMixed refuses a root from which no workload moves.
func (g *Graph) checkMixed() error {
	for n := range g.Root.AllNodes() {
		if n.IsWorkload() && n.On(New) {
			return nil
		}
	}
	for _, call := range g.Unread {
		if call.MayHoldWorkloads {
			return fmt.Errorf("%s: %s may hold a cluster or workloads, and is not downloaded; "+
				"run `terraform get` in the root module first", call.Position(), text.Span(call.Address()))
		}
	}
	return fmt.Errorf("%s: %w", text.Line(g.Root.Dir), ErrNotMixed)
}
