package graph

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/split/hcledit"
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

// Place is the syntax around an expression, from the node's own piece inwards.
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

// OrderOnly reports whether the reference is in depends_on, and so takes no value.
func (r *Reference) OrderOnly() bool { return r.Argument() == "depends_on" }

// Outputs lists the outputs that a reference to a module call reads, as far as they are known.
func (r *Reference) Outputs() []*Node {
	if r.Target == nil || r.Target.Kind != Call {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Target.Child.Nodes), func(n *Node) bool {
		return n.Kind != Output || (len(r.Path) > 0 && n.Label() != r.Attribute())
	})
}

// Attribute is the first step of the path, or nothing.
func (r *Reference) Attribute() string {
	if path := addr.PathOf(r.Path); len(path) > 0 {
		return string(path[0])
	}
	return ""
}

// link finds what each of the module's nodes refers to.
func (m *Module) link() {
	for _, n := range slices.Clone(m.Nodes) {
		n.linkProviders()
		for _, piece := range n.Pieces {
			n.findReferences(piece)
		}
		if n.Kind == Variable && m.Call != nil {
			if input := m.Call.Module.Node(m.Call.Name + "." + n.Label()); input != nil {
				n.links = append(n.links, input)
			}
		}
		if n.Kind == Refactoring {
			n.subject = m.refactored(n)
		}
	}
}

func (n *Node) findReferences(piece Piece) {
	first := len(n.References)
	Walk(piece.Syntax, func(syntax hclsyntax.Node, place Place) {
		switch syntax := syntax.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			if n.Owns(place) && !place.shadows(syntax.Traversal.RootName()) {
				n.addReference(piece.File, syntax, slices.Clone(place))
			}
		case *hclsyntax.FunctionCallExpr:
			if parts := strings.Split(syntax.Name, "::"); len(parts) == 3 {
				n.Functions = append(n.Functions, n.Module.ProviderType(parts[1]))
			}
			// A moved local would give the name of the new root's folder.
			n.Pinned = n.Pinned || (n.Kind == Local && syntax.Name == "abspath" && !place.With(syntax).ReadsFile())
		}
	})
	slices.SortFunc(n.References[first:], func(a, b *Reference) int {
		return a.SubjectRange.Start.Byte - b.SubjectRange.Start.Byte
	})
}

// Owns reports whether an expression in the node's piece gives the node a value.
// A call's inputs are nodes of their own, and some arguments hold addresses.
func (n *Node) Owns(place Place) bool {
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
	n.Pinned = n.Pinned || (n.Kind == Local && r.Subject() == "path.cwd" && !place.With(expr).ReadsFile())
	n.References = append(n.References, r)
}

// readSelection finds the instance key and the path that follow the subject.
func (r *Reference) readSelection(expr *hclsyntax.ScopeTraversalExpr) {
	r.Path = expr.Traversal[len(r.Written):]
	if len(r.Path) > 0 {
		_, isIndex := r.Path[0].(hcl.TraverseIndex)
		if isIndex && r.Target != nil && r.Target.Repeats() {
			r.Keyed = true
			r.Path = r.Path[1:]
		}
		return
	}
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
		if outer.Collection == expr && further != nil && r.Target != nil && r.Target.Repeats() {
			r.Keyed = true
			r.Path = further.Traversal
		}
	}
}

// refactored returns what a moved or import block puts an object at, or nil.
func (m *Module) refactored(block *Node) *Node {
	to, _ := block.Argument("to")
	if to == nil || len(to.Expr.Variables()) == 0 {
		return nil
	}
	target, _ := addr.ParseTarget(to.Expr.Variables()[0])
	return m.find(target.Module, target.Resource)
}

// find returns a resource's node or, where that is not known, the innermost call around it.
func (m *Module) find(inner addr.Module, resource addr.Resource) *Node {
	var found *Node
	for _, name := range inner.Calls() {
		call := m.Node("module." + name)
		if call == nil {
			return found
		}
		found = call
		m = call.Child
	}
	if n := m.Node(resource.String()); n != nil {
		return n
	}
	return found
}

// IsWorkspace reports whether the reference is to the name of the workspace.
func (r *Reference) IsWorkspace() bool { return r.Kind == addr.RunRef && r.Name == "workspace" }
