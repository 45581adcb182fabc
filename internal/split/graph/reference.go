package graph

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
)

// Reference is one place where a node refers to something. In
//
//	aws_iam_role.team[each.key].tags.owner
//
// the Subject is aws_iam_role.team, the reference is Keyed, and its Path is .tags.owner.
type Reference struct {
	addr.Ref
	From *Node
	File *hcledit.File
	// Target is nil for path.module, each.key and the like.
	Target *Node
	// SubjectRange is where the subject is written.
	SubjectRange hcl.Range
	// Keyed is set when one instance is selected, and Splat when all are.
	Keyed bool
	Splat *hclsyntax.SplatExpr
	// Path holds the fixed steps into the object. It is empty where the whole object is used.
	Path hcl.Traversal
	// Place is where the reference stands.
	Place
}

// Range is where the reference is written, with its key and its path.
func (r *Reference) Range() hcl.Range {
	if len(r.Path) == 0 {
		return r.SubjectRange
	}
	return hcl.RangeBetween(r.SubjectRange, r.Path.SourceRange())
}

// OrderOnly reports whether the reference is in depends_on, and so takes no value.
func (r *Reference) OrderOnly() bool { return r.Argument() == "depends_on" }

// waitsForWhole reports whether the reference is in depends_on, and names no output or attribute.
func (r *Reference) waitsForWhole() bool { return r.OrderOnly() && len(r.Path) == 0 }

// On reports whether a side has what the reference names.
func (r *Reference) On(side Side) bool {
	return r.Target == nil || !slices.ContainsFunc(r.targets(), func(n *Node) bool { return !n.on[side] })
}

// takesValue reports whether the reference reads the value of a node.
func (r *Reference) takesValue() bool { return r.Target != nil && !r.OrderOnly() }

// Outputs lists the outputs that a reference to a module call reads, as far as they are known.
func (r *Reference) Outputs() []*Node {
	if r.Target == nil || r.Target.Kind != Call {
		return nil
	}
	if len(r.Path) == 0 {
		return filter(r.Target.Child.Nodes, func(n *Node) bool { return n.Kind == Output })
	}
	if output := r.Target.Child.Node("output." + r.Attribute()); output != nil {
		return []*Node{output}
	}
	return nil
}

// Attribute is the first step of the path, or nothing.
func (r *Reference) Attribute() string {
	if path := addr.PathOf(r.Path); len(path) > 0 {
		return string(path[0])
	}
	return ""
}

// resolve finds what each of the module's nodes refers to.
func (m *Module) resolve() {
	for _, n := range slices.Clone(m.Nodes) {
		n.resolveProviders()
		for _, declaration := range n.Declarations {
			n.findReferences(declaration)
		}
		if n.Kind == Variable && m.Call != nil {
			if input := m.Call.Module.Node(m.Call.Name + "." + n.Label()); input != nil {
				n.implicit = append(n.implicit, input)
			}
		}
		if n.Kind == Refactoring {
			n.destination = m.destinationOf(n)
		}
	}
}

func (n *Node) findReferences(declaration model.Declaration) {
	first := len(n.References)
	Walk(declaration.Node, func(syntax hclsyntax.Node, place Place) {
		switch syntax := syntax.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			if n.owns(place) && !place.shadows(syntax.Traversal.RootName()) {
				n.addReference(declaration.File, syntax, slices.Clone(place))
			}
		case *hclsyntax.FunctionCallExpr:
			if parts := strings.Split(syntax.Name, "::"); len(parts) == 3 {
				n.Functions = append(n.Functions, n.Module.ProviderType(parts[1]))
			}
			if syntax.Name == "abspath" {
				n.noteAbsolutePath(place.With(syntax))
			}
		}
	})
	slices.SortFunc(n.References[first:], func(a, b *Reference) int {
		return a.SubjectRange.Start.Byte - b.SubjectRange.Start.Byte
	})
}

// noteAbsolutePath keeps a local in the old root if its value depends on the root's
// folder. In the new root, this one would give another name:
//
//	name = basename(path.cwd)
func (n *Node) noteAbsolutePath(place Place) {
	if n.Kind == Local && !place.ReadsFile() {
		n.OldRootOnly = true
	}
}

// owns reports whether an expression in the node's declaration gives the node a value.
// A call's inputs are nodes of their own, and some arguments hold addresses.
func (n *Node) owns(place Place) bool {
	argument := place.Argument()
	switch n.Kind {
	case Call:
		return slices.Contains(callArguments, argument) || place.InBlock("lifecycle")
	case Refactoring:
		isKey := slices.ContainsFunc(place, func(outer hclsyntax.Node) bool {
			_, ok := outer.(*hclsyntax.IndexExpr)
			return ok
		})
		return isKey || (argument != "to" && argument != "from")
	}
	return argument != "ignore_changes"
}

func (n *Node) addReference(file *hcledit.File, expr *hclsyntax.ScopeTraversalExpr, place Place) {
	r := &Reference{Ref: addr.ParseRef(expr.Traversal), From: n, File: file, Place: place}
	if r.Kind == addr.UnknownRef || r.Kind == addr.InstanceRef {
		return
	}
	if r.Kind != addr.PathRef && r.Kind != addr.RunRef {
		r.Target = n.Module.Node(r.Subject())
		if r.Target == nil {
			n.undeclared = append(n.undeclared, r.Subject())
			return
		}
		isAddress := n.Kind == Refactoring && r.Argument() == "to" && r.Target.HoldsObjects()
		if r.Target == n || isAddress {
			return
		}
	}
	r.SubjectRange = expr.Traversal[:len(r.Written)].SourceRange()
	r.readSelection(expr)
	if r.Subject() == "path.cwd" {
		n.noteAbsolutePath(place.With(expr))
	}
	n.References = append(n.References, r)
}

// readSelection finds the instance key and the path that follow the subject.
func (r *Reference) readSelection(expr *hclsyntax.ScopeTraversalExpr) {
	r.Path = expr.Traversal[len(r.Written):]
	hasInstances := r.Target != nil && r.Target.Repeats()
	if len(r.Path) > 0 {
		_, isIndex := r.Path[0].(hcl.TraverseIndex)
		if isIndex && hasInstances {
			r.Keyed = true
			r.Path = r.Path[1:]
		}
		return
	}
	// HCL ends a traversal at a splat or a computed key, so the rest is in the syntax around it.
	last := len(r.Place) - 1
	switch outer := r.Place[last].(type) {
	case *hclsyntax.SplatExpr:
		each, _ := outer.Each.(*hclsyntax.RelativeTraversalExpr)
		if outer.Source == expr && each != nil && each.Source == outer.Item {
			r.Splat = outer
			r.Path = each.Traversal
		}
	case *hclsyntax.IndexExpr:
		further, _ := r.Place[last-1].(*hclsyntax.RelativeTraversalExpr)
		if outer.Collection == expr && further != nil && hasInstances {
			r.Keyed = true
			r.Path = further.Traversal
		}
	}
}

// destinationOf returns the node that a moved or import block names in to, or nil.
func (m *Module) destinationOf(block *Node) *Node {
	to, _ := block.Argument("to")
	if to == nil || len(to.Expr.Variables()) == 0 {
		return nil
	}
	target, _ := addr.ParseTarget(to.Expr.Variables()[0])
	return m.find(target.Module, target.Resource)
}

// IsWorkspace reports whether the reference is to the name of the workspace.
func (r *Reference) IsWorkspace() bool { return r.Kind == addr.RunRef && r.Name == "workspace" }
