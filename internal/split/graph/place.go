package graph

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Place is the syntax around an expression, from the node's own declaration inwards.
type Place []hclsyntax.Node

// Argument is the name of the innermost argument around the place.
func (p Place) Argument() string {
	for _, outer := range slices.Backward(p) {
		if attribute, ok := outer.(*hclsyntax.Attribute); ok {
			return attribute.Name
		}
	}
	return ""
}

// InBlock reports whether a block of a type is around the place.
func (p Place) InBlock(blockType string) bool {
	return slices.ContainsFunc(p, func(outer hclsyntax.Node) bool {
		block, ok := outer.(*hclsyntax.Block)
		return ok && block.Type == blockType
	})
}

// MayBeSkipped reports whether a condition or an empty collection can keep the place from being evaluated.
func (p Place) MayBeSkipped() bool {
	return p.InBlock("dynamic") || slices.ContainsFunc(p, func(outer hclsyntax.Node) bool {
		switch outer.(type) {
		case *hclsyntax.ConditionalExpr, *hclsyntax.ForExpr:
			return true
		}
		return false
	})
}

// CatchesErrors reports whether the place is inside try or can.
func (p Place) CatchesErrors() bool {
	return slices.ContainsFunc(p, func(outer hclsyntax.Node) bool {
		call, ok := outer.(*hclsyntax.FunctionCallExpr)
		return ok && (call.Name == "try" || call.Name == "can")
	})
}

// TestsForNull reports whether the place is compared with something, or is one of the choices of coalesce.
func (p Place) TestsForNull() bool {
	switch outer := p[len(p)-1].(type) {
	case *hclsyntax.BinaryOpExpr:
		return outer.Op == hclsyntax.OpEqual || outer.Op == hclsyntax.OpNotEqual
	case *hclsyntax.FunctionCallExpr:
		return outer.Name == "coalesce"
	}
	return false
}

// ReadsFile reports whether the place is in the path that a function such as file reads.
func (p Place) ReadsFile() bool {
	for i, outer := range p {
		call, ok := outer.(*hclsyntax.FunctionCallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		readsFile := strings.HasPrefix(call.Name, "file") || call.Name == "templatefile"
		isPath := i+1 < len(p) && p[i+1].Range() == call.Args[0].Range()
		if readsFile && isPath {
			return true
		}
	}
	return false
}

// With returns the place of what is inside the syntax.
func (p Place) With(syntax hclsyntax.Node) Place { return append(slices.Clone(p), syntax) }

// Walk calls visit for each piece of syntax, with what is around it.
func Walk(syntax hclsyntax.Node, visit func(hclsyntax.Node, Place)) {
	_ = hclsyntax.Walk(syntax, &walker{visit: visit})
}

type walker struct {
	visit func(hclsyntax.Node, Place)
	place Place
}

func (w *walker) Enter(syntax hclsyntax.Node) hcl.Diagnostics {
	w.visit(syntax, w.place)
	w.place = append(w.place, syntax)
	return nil
}

func (w *walker) Exit(hclsyntax.Node) hcl.Diagnostics {
	w.place = w.place[:len(w.place)-1]
	return nil
}

// shadows reports whether a for expression around the place declares the name.
func (p Place) shadows(name string) bool {
	return slices.ContainsFunc(p, func(outer hclsyntax.Node) bool {
		scope, ok := outer.(hclsyntax.ChildScope)
		_, declared := scope.LocalNames[name]
		return ok && declared
	})
}
