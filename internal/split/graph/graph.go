package graph

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/split/repository"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace"
)

// ErrNotMixed means that there is nothing to split.
var ErrNotMixed = errors.New("there is no cluster here with workloads on it, so there is nothing to split")

// ErrCycle means that no method can split the root as it stands.
var ErrCycle = errors.New("the cluster needs a value from a workload, so neither state could be applied first")

// Graph is a root module whose nodes have each been given their sides.
type Graph struct {
	Root *Module
	// Lifts are the workloads that were taken out of remote modules.
	Lifts []Lift
	// Unread lists the calls that stay although nothing is known of their content.
	Unread []*Node
	// Kept lists the resources that only workloads use and that an import would lose.
	Kept []*Node
	// KeepsWorkloads is set when workloads of some other cluster stay in the old root.
	KeepsWorkloads bool

	catalog *catalog.Catalog
	options Options
	// sensitivities remembers the answers of Sensitivity.
	sensitivities map[*Node]Sensitivity
}

// Options say what is known of a root module.
type Options struct {
	Catalog *catalog.Catalog
	// Facts come from one or more traces of the root. What any of them takes for a
	// cluster or a workload is one.
	Facts []*trace.Facts
	// Imports is set when the objects are forgotten and imported. Generated values then
	// stay, and so do the provider blocks, without which nothing can be forgotten.
	Imports bool
}

// Split reads the root module in a folder, and places its nodes.
func Split(repo *repository.Repository, dir string, options Options) (*Graph, error) {
	l := newLoader(repo, dir, options.Catalog)
	g := &Graph{catalog: options.Catalog, options: options, sensitivities: map[*Node]Sensitivity{}}
	for {
		var err error
		if g.Root, err = l.load(); err != nil {
			return nil, err
		}
		if err := g.mark(); err != nil {
			return nil, err
		}
		remote := g.mixedRemoteCall()
		expiring := g.expiringReferences()
		switch {
		case remote != nil:
			err = g.lift(remote, l.replaced)
		case len(expiring) > 0:
			err = lookUp(expiring, l.replaced)
		default:
			return g, g.partition()
		}
		if err != nil {
			return nil, err
		}
	}
}

// mark puts the tracer's verdicts on the nodes.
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
			g.at(address).outwards(func(n *Node) { n.cluster = true })
		}
	}
	for _, group := range facts.Groups {
		isHere := false
		for _, name := range group.Connections {
			for _, link := range facts.Connections[name].Links {
				isHere = isHere || facts.Clusters[link.Cluster].Remains
				for _, address := range link.Through {
					g.at(address).outwards(func(n *Node) { n.connects = true })
				}
			}
		}
		for _, address := range group.Workloads {
			if group.Remains && !g.isLifted(address) {
				g.markWorkload(g.at(address), isHere)
			}
		}
	}
}

// markWorkload lets the first trace that sees a workload say which cluster it is on.
func (g *Graph) markWorkload(n *Node, isHere bool) {
	switch {
	case n == nil || n.workload:
	case !isHere:
		n.elsewhere = true
		g.KeepsWorkloads = true
	case !n.elsewhere || n.Kind == Call:
		n.outwards(func(n *Node) { n.workload = true })
	}
}

// at returns the node for an address in the facts. It is nil for an object
// whose block is gone.
func (g *Graph) at(address string) *Node {
	instance, _ := addr.ParseInstance(address)
	return g.Root.find(instance.Module.Config(), instance.Resource)
}

// outwards visits the node and each call around it.
func (n *Node) outwards(visit func(*Node)) {
	for ; n != nil; n = n.Module.Call {
		visit(n)
	}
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

// markUnread judges the modules of which neither files nor a description are at hand.
func (g *Graph) markUnread() error {
	for m := range g.Root.All() {
		isUnread := len(m.Files) == 0 && m.stub == nil && m.uneditable == ""
		if !isUnread || m.Call.cluster || m.Call.workload || g.isPlanned() {
			continue
		}
		switch {
		case !g.takesKubernetesProvider(m) && !g.catalog.ModuleHint.Match(m.Source()):
			g.Unread = append(g.Unread, m.Call)
		case g.takesKubernetesProvider(m) || m.Call.followsCluster():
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

// followsCluster reports whether a node takes a value from a cluster, or waits for one.
func (n *Node) followsCluster() bool {
	seen := map[*Node]bool{n: true}
	for queue := []*Node{n}; len(queue) > 0; queue = queue[1:] {
		current := queue[0]
		if current.cluster {
			return true
		}
		next := slices.Concat(current.links, current.Inputs())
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

// Inputs lists a call's Input nodes.
func (n *Node) Inputs() []*Node {
	if n.Kind != Call {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Module.Nodes), func(other *Node) bool {
		return other.Kind != Input || other.Child != n.Child
	})
}

func (g *Graph) isKubernetes(n *Node) bool { return g.IsKubernetes(n.ProviderType) }

// mixedRemoteCall returns a call of a module that the user cannot edit and that
// holds both a cluster and workloads, or nil.
func (g *Graph) mixedRemoteCall() *Node {
	for m := range g.Root.All() {
		if m.Call != nil && m.Call.cluster && m.Call.workload && !m.Local {
			return m.Call
		}
	}
	return nil
}

// IsKubernetes reports whether providers of a type talk to a Kubernetes API.
func (g *Graph) IsKubernetes(providerType string) bool {
	return g.catalog.Provider(providerType) != nil
}
