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
	name     Step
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

// Hidden reports whether the model lacks some of the vertex's dependencies.
func (n Node) Hidden() bool {
	if n.kind == localNode {
		return n.scope.Module.Locals[string(n.name)] == nil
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
		return s.Nodes(s.Module.Locals[string(n.name)])
	case outputNode:
		if output := s.output(n.name); output != nil {
			return append(s.Nodes(output.Value(), output.DependsOn), start)
		}
	case variableNode:
		if s.Parent != nil {
			return s.Parent.Nodes(s.Call.Body()[string(n.name)])
		}
	case startNode:
		if s.Parent != nil {
			return append(s.Parent.Nodes(s.Call.Count, s.Call.ForEach, s.Call.DependsOn), Node{scope: s.Parent, kind: startNode})
		}
	case endNode:
		var nodes []Node
		for _, resource := range Sorted(s.Module.Resources) {
			nodes = append(nodes, Node{scope: s, resource: resource})
		}
		for _, name := range s.CallNames() {
			nodes = append(nodes, Node{scope: s.Child(name), kind: endNode})
		}
		return nodes
	}
	return nil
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
		for _, traversal := range expr.Variables() {
			if node, ok := s.node(pathOf(traversal)); ok && s.evaluator.spend(1) {
				nodes = append(nodes, node)
			}
		}
	}
	return nodes
}

func (s *Scope) node(path Path) (Node, bool) {
	if len(path) < 2 {
		return Node{}, false
	}
	switch path[0] {
	case "var":
		return Node{scope: s, kind: variableNode, name: path[1]}, true
	case "local":
		return Node{scope: s, kind: localNode, name: path[1]}, true
	case "module":
		child, rest := s.enter(path[1], path[2:])
		if child == nil {
			return Node{}, false
		}
		if child = s.Child(child.name); len(rest) == 0 {
			return Node{scope: child, kind: endNode}, true
		}
		return Node{scope: child, kind: outputNode, name: rest[0]}, true
	}
	o, _, ok := s.object(path)
	return Node{scope: s, resource: o.Addr}, ok && o.Config() != nil
}
