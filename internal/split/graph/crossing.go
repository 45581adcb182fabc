package graph

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/text"
)

// Crosses reports whether the new root must get the reference's value from the old one.
func (r *Reference) Crosses() bool {
	switch {
	case !r.takesValue() || !r.From.Module.Divided:
		return false
	case r.Target.isDividedCall():
		return !slices.ContainsFunc(r.Outputs(), (*Node).isNeededInNewHalf) && !r.readsConstants()
	}
	return r.Target.staysPut()
}

// isNeededInNewHalf reports whether an output of a divided module would be missing, stale or early in the old root.
func (n *Node) isNeededInNewHalf() bool {
	return n.Cause() != nil || n.findToken() != nil || n.waitsForMover()
}

// waitsForMover reports whether the node's depends_on names something that moves.
func (n *Node) waitsForMover() bool {
	return slices.ContainsFunc(n.References, func(r *Reference) bool {
		return r.OrderOnly() && r.Target != nil && r.Target.Cause() != nil
	})
}

// readsConstants reports whether the outputs that a reference reads follow from the code and its
// variables alone, in a module that the new root calls anyway.
func (r *Reference) readsConstants() bool {
	isComputed := func(n *Node) bool {
		return n.OldRootOnly || !slices.Contains([]Kind{Local, Variable, Input, Output}, n.Kind)
	}
	// The variables beside the reference are as good in the new root, whatever each caller gives them.
	isFurtherIn := func(n *Node) bool { return n.Kind != Variable || n.Module != r.From.Module }
	outputs := r.Outputs()
	return r.Target.IsWorkload() && len(outputs) > 0 && !slices.ContainsFunc(outputs, func(output *Node) bool {
		return slices.ContainsFunc(output.WithSources(isFurtherIn), isComputed)
	})
}

// findToken returns the short-lived credential that a node's value is made from, or nil.
func (n *Node) findToken() *Node {
	passesOn := func(n *Node) bool { return n.Kind != Managed && n.Kind != Call }
	for _, source := range filter(n.WithSources(passesOn), passesOn) {
		if source.Resource.Mode == addr.Ephemeral {
			return source
		}
		for _, r := range source.References {
			isData := r.takesValue() && r.Target.Kind == Data
			if isData && catalog.BuiltinMigration().IsToken(r.Target.Resource, r.Attribute()) {
				return r.Target
			}
		}
	}
	return nil
}

// Crossings lists the references whose values the old root must publish.
func (g *Graph) Crossings() (crossings []*Reference) {
	for n := range g.Root.AllNodes() {
		if !n.Module.Divided || !n.On(New) {
			continue
		}
		for _, r := range n.References {
			if r.Crosses() {
				crossings = append(crossings, r)
			}
		}
	}
	return crossings
}

// checkCrossings refuses a value that an output cannot carry, unless dividing a module would avoid it.
func (p *partition) checkCrossings() (toDivide []*Module, err error) {
	for _, n := range p.units {
		if n.On(Old) && n.On(New) && catalog.BuiltinMigration().GeneratedAnew.Match(n.Resource.Kind()) {
			return nil, fmt.Errorf("%s: both roots need %s, and each would generate another value; "+
				"have the workloads read it from a secret store", n.Position(), text.Span(n.Address()))
		}
		if n.OldRootOnly && n.cause != nil {
			return nil, fmt.Errorf("%s: %s mixes the old root's folder or node roles with a value from %s; make it two locals",
				n.Position(), text.Span(n.Address()), text.Span(n.cause.Other.Address()))
		}
	}
	for _, g := range p.graphs {
		for _, r := range g.Crossings() {
			if toDivide, err := r.checkCrossing(); len(toDivide) > 0 || err != nil {
				return toDivide, err
			}
		}
	}
	return nil, nil
}

func (r *Reference) checkCrossing() (toDivide []*Module, err error) {
	from := text.Span(r.From.Address())
	target := text.Span(r.Target.Address())
	for _, output := range r.Outputs() {
		token := output.findToken()
		if token != nil && r.Target.isDivisible() {
			return []*Module{r.Target.Child}, nil
		}
		if token != nil {
			return nil, fmt.Errorf("%s: %s takes a short-lived token from %s, and it would expire in an output; "+
				"declare %s beside it, and use that", r.From.Position(), from, target, text.Span(token.Resource.Kind()))
		}
	}
	if r.Argument() == "replace_triggered_by" {
		return nil, fmt.Errorf("%s: %s is replaced whenever %s changes, which cannot be said across two states; "+
			"put a `terraform_data` resource between them", r.From.Position(), from, target)
	}
	return nil, nil
}
