// Package graph decides which blocks of a root module leave with its workloads.
//
// Package source reads the modules, and package trace says which blocks are clusters and
// workloads. Unlike trace, this package evaluates nothing: a reference counts whatever the
// variables are, since one patch must serve every environment of the root.
package graph

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/internal/tree"
)

// ErrNotMixed means that there is nothing to split.
var ErrNotMixed = errors.New("there is no cluster here with workloads on it, so there is nothing to split")

// ErrCycle means that no method can split the root as it stands.
var ErrCycle = errors.New("the cluster needs a value from a workload, so neither state could be applied first")

// Root is a root module to split.
type Root struct {
	// Dir is its folder in the repository.
	Dir string
	// Read returns the root module in a folder, as it would be after the changes.
	Read func(dir string, changes tree.Changes) (*model.Root, error)
	// Facts come from one or more traces of the root. What any of them takes for a
	// cluster or a workload is one.
	Facts []*trace.Facts
}

// Options hold for all the roots of a split.
type Options struct {
	Catalog *catalog.Catalog
	// Imports is set when the objects are forgotten and imported. Generated values then
	// stay, and so do the provider blocks, without which nothing can be forgotten.
	Imports bool
}

// Graph is a root module whose nodes have each been given their sides.
type Graph struct {
	Root *Module
	// Lifts are the workloads that were taken out of remote modules.
	Lifts []Lift
	// Unread lists the calls whose modules were not read, and show no sign of workloads.
	Unread []*Node
	// Kept lists the resources that only workloads use and that an import would lose.
	Kept []*Node
	// KeepsWorkloads is set when workloads of some other cluster stay in the old root.
	KeepsWorkloads bool

	source  Root
	options Options
	// sensitivities remembers the answers of Sensitivity.
	sensitivities map[*Node]Sensitivity
}

// graphs are those of the roots that are split together.
type graphs []*Graph

// Split returns a graph for each root. A module that is divided is divided alike for all its calls.
//
// Two kinds of code are rewritten in memory first, and the roots are read again after each: a
// remote module that holds a cluster and workloads, and a token that would expire in an output.
func Split(ctx context.Context, roots []Root, options Options) ([]*Graph, error) {
	rewritten := tree.Changes{}
	var lifts []Lift
	for {
		all, err := markAll(ctx, roots, options, rewritten, lifts)
		if err != nil {
			return nil, err
		}
		remote := all.mixedRemoteCall()
		expiring := all.expiringReferences()
		switch {
		case remote != nil:
			lifted, err := lift(remote, rewritten)
			if err != nil {
				return nil, err
			}
			lifts = append(lifts, lifted)
		case len(expiring) > 0:
			replaceWithLookups(expiring, rewritten)
		default:
			return all, all.partition()
		}
	}
}

func markAll(ctx context.Context, roots []Root, options Options, changes tree.Changes, lifts []Lift) (graphs, error) {
	var all graphs
	for _, root := range roots {
		g := &Graph{source: root, options: options, sensitivities: map[*Node]Sensitivity{}}
		var err error
		g.Root, err = g.build(ctx, root.Dir, changes)
		if err != nil {
			return nil, err
		}
		if g.Root.uneditable != "" {
			return nil, fmt.Errorf("the root module cannot be edited: %s, or use --method import", g.Root.uneditable)
		}
		g.mark(lifts)
		all = append(all, g)
	}
	return all, nil
}

// modules yields every module of every root.
func (all graphs) modules() iter.Seq[*Module] {
	return func(yield func(*Module) bool) {
		for _, g := range all {
			if !g.Root.walk(yield) {
				return
			}
		}
	}
}

func (all graphs) nodes() iter.Seq[*Node] { return nodesOf(all.modules()) }

// mixedRemoteCall returns a call of a module that the user cannot edit and that
// holds both a cluster and workloads, or nil.
func (all graphs) mixedRemoteCall() *Node {
	for m := range all.modules() {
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
