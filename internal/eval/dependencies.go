package eval

import (
	"cmp"
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// Node is a vertex of the graph by which Terraform orders its work. Instances
// are not told apart in it.
type Node struct {
	scope    *Scope
	kind     nodeKind
	name     string
	resource addr.Resource
}

type nodeKind int

const (
	resourceNode nodeKind = iota
	variableNode
	localNode
	outputNode
	// startNode precedes everything in a module, and endNode follows it.
	startNode
	endNode
)

// Node returns the resource's vertex.
func (o Object) Node() Node {
	return Node{scope: o.Scope.evaluator.Scope(o.Scope.Path), resource: o.Addr}
}

// Object returns the resource that the vertex stands for, if it is one.
func (n Node) Object() (Object, bool) { return n.scope.Object(n.resource), n.kind == resourceNode }

// Module returns the module that the vertex stands for, whole or by one output.
func (n Node) Module() (*Scope, bool) { return n.scope, n.kind == endNode || n.kind == outputNode }

// HasUnseenDependencies reports whether the model lacks some of the vertex's dependencies.
func (n Node) HasUnseenDependencies() bool {
	if n.kind == localNode {
		return n.scope.Module.Locals[n.name] == nil
	}
	return n.kind != variableNode && n.kind != startNode && n.scope.Module.Basis < model.FromPlan
}

// Dependencies returns what must come before the vertex, its provider aside.
func (n Node) Dependencies() []Node {
	s := n.scope
	start := Node{scope: s, kind: startNode}
	switch n.kind {
	case resourceNode:
		if config := s.Module.Resources[n.resource]; config != nil {
			return append(s.Nodes(config.Body(), config.Count, config.ForEach, config.DependsOn), start)
		}
	case localNode:
		return s.Nodes(s.Module.Locals[n.name])
	case outputNode:
		if output := s.output(addr.Step(n.name)); output != nil {
			return append(s.Nodes(output.Value(), output.DependsOn), start)
		}
	case variableNode:
		if s.Parent != nil {
			return s.Parent.Nodes(s.Call.Body()[n.name])
		}
	case startNode:
		if s.Parent != nil {
			outer := Node{scope: s.Parent, kind: startNode}
			return append(s.Parent.Nodes(s.Call.Count, s.Call.ForEach, s.Call.DependsOn), outer)
		}
	case endNode:
		return s.contents()
	}
	return nil
}

func (s *Scope) contents() []Node {
	var nodes []Node
	for _, resource := range Sorted(s.Module.Resources) {
		nodes = append(nodes, Node{scope: s, resource: resource})
	}
	for _, name := range s.CallNames() {
		nodes = append(nodes, Node{scope: s.Child(name), kind: endNode})
	}
	return nodes
}

// WaitsFor returns what the depends_on of the block, and of each module around it, names.
func (o Object) WaitsFor() []Node {
	var nodes []Node
	if o.Config() != nil {
		nodes = o.Scope.Nodes(o.Config().DependsOn)
	}
	for s := o.Scope; s.Parent != nil; s = s.Parent {
		nodes = append(nodes, s.Parent.Nodes(s.Call.DependsOn)...)
	}
	return nodes
}

// Sorted lists a module's resources in a stable order.
func Sorted(resources map[addr.Resource]*model.Resource) []addr.Resource {
	return slices.SortedFunc(maps.Keys(resources), func(a, b addr.Resource) int {
		return cmp.Or(cmp.Compare(a.Mode, b.Mode), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name))
	})
}

// Nodes returns the vertices that the expressions refer to.
func (s *Scope) Nodes(exprs ...model.Expr) []Node {
	var nodes []Node
	for _, expr := range exprs {
		if expr == nil {
			continue
		}
		traversals := expr.Variables()
		if !s.evaluator.spend(len(traversals)) {
			return nil
		}
		for _, traversal := range traversals {
			if node, ok := s.node(addr.ParseRef(traversal)); ok {
				nodes = append(nodes, node)
			}
		}
	}
	return nodes
}

func (s *Scope) node(ref addr.Ref) (Node, bool) {
	switch ref.Kind {
	case addr.VariableRef:
		return Node{scope: s, kind: variableNode, name: ref.Name}, true
	case addr.LocalRef:
		return Node{scope: s, kind: localNode, name: ref.Name}, true
	case addr.ResourceRef:
		return Node{scope: s, resource: ref.Resource}, s.Module.Resources[ref.Resource] != nil
	case addr.ModuleRef:
		child, rest := s.enter(ref.Name, ref.Rest)
		if len(rest) == 0 {
			return Node{scope: s.Child(ref.Name), kind: endNode}, child != nil
		}
		return Node{scope: s.Child(ref.Name), kind: outputNode, name: string(rest[0])}, child != nil
	}
	return Node{}, false
}
