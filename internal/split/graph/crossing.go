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
		return !slices.ContainsFunc(r.Outputs(), func(output *Node) bool {
			return output.Cause != nil || output.findToken(map[*Node]bool{}) != nil
		})
	}
	return r.Target.staysPut()
}

// findToken returns the short-lived credential that a node's value is made from, or nil.
func (n *Node) findToken(seen map[*Node]bool) *Node {
	if seen[n] || n.Kind == Managed {
		return nil
	}
	seen[n] = true
	if n.Resource.Mode == addr.Ephemeral {
		return n
	}
	sources := filter(n.implicit, func(needed *Node) bool { return needed.Kind != Provider })
	for _, r := range n.References {
		switch {
		case !r.takesValue():
		case r.Target.Kind == Call:
			sources = append(sources, r.Outputs()...)
		case r.Target.Kind == Data && catalog.BuiltinMigration().IsToken(r.Target.Resource, r.Attribute()):
			return r.Target
		default:
			sources = append(sources, r.Target)
		}
	}
	for _, source := range sources {
		if token := source.findToken(seen); token != nil {
			return token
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
func (p *partition) checkCrossings() (toDivide *Module, err error) {
	for _, n := range p.units {
		if n.OldRootOnly && n.Cause != nil {
			return nil, fmt.Errorf("%s: %s mixes the old root's folder or node roles with a value from %s; make it two locals",
				n.Position(), text.Span(n.Address()), text.Span(n.Cause.Other.Address()))
		}
	}
	for _, r := range p.Crossings() {
		from := text.Span(r.From.Address())
		target := text.Span(r.Target.Address())
		for _, output := range r.Outputs() {
			token := output.findToken(map[*Node]bool{})
			if token != nil && r.Target.isDivisible() {
				return r.Target.Child, nil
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
	}
	return nil, nil
}
