// Package graph reads a root module as a graph of its blocks, and decides which of
// them leave with the workloads.
//
// Package trace says which blocks are clusters and workloads. Unlike it, this
// package evaluates nothing: a reference counts whatever the variables are, since
// one patch must serve every workspace of the root.
package graph

import (
	"errors"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/internal/tree"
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

// Split reads the root module in a folder, and places its nodes. Two kinds of code are
// rewritten in memory first, and the root is read again after each: a remote module that
// holds a cluster and workloads, and a token that would expire in an output.
func Split(repo *tree.Tree, dir string, options Options) (*Graph, error) {
	l := newLoader(repo, dir, options.Catalog)
	g := &Graph{options: options, sensitivities: map[*Node]Sensitivity{}}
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
			err = replaceWithLookups(expiring, l.replaced)
		default:
			return g, g.partition()
		}
		if err != nil {
			return nil, err
		}
	}
}

func (g *Graph) isKubernetes(n *Node) bool { return g.IsKubernetes(n.ProviderType) }

// mixedRemoteCall returns a call of a module that the user cannot edit and that
// holds both a cluster and workloads, or nil.
func (g *Graph) mixedRemoteCall() *Node {
	for m := range g.Root.All() {
		if !m.Local && m.Call.isMixed() {
			return m.Call
		}
	}
	return nil
}

// IsKubernetes reports whether providers of a type talk to a Kubernetes API.
func (g *Graph) IsKubernetes(providerType string) bool {
	return g.options.Catalog.Provider(providerType) != nil
}
