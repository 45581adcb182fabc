package graph

import (
	"iter"
	"slices"
)

// reach yields what the nodes lead to, nearest first, each with a node that leads to it.
// It goes on only through the nodes that pass the test.
func reach(from []*Node, edges func(*Node) []*Node, through func(*Node) bool) iter.Seq2[*Node, *Node] {
	return func(yield func(reached, start *Node) bool) {
		type step struct{ node, start *Node }
		var queue []step
		for _, start := range from {
			queue = append(queue, step{start, start})
		}
		for seen := map[*Node]bool{}; len(queue) > 0; queue = queue[1:] {
			for _, next := range edges(queue[0].node) {
				if seen[next] {
					continue
				}
				seen[next] = true
				if !yield(next, queue[0].start) {
					return
				}
				if through(next) {
					queue = append(queue, step{next, queue[0].start})
				}
			}
		}
	}
}

// WithSources lists the node and all that it takes a value from, directly or through nodes that pass the test.
func (n *Node) WithSources(through func(*Node) bool) []*Node {
	all := []*Node{n}
	for source := range reach(all, (*Node).sources, through) {
		all = append(all, source)
	}
	return all
}

// sources lists what a node takes a value from directly. Providers give no values.
func (n *Node) sources() []*Node {
	sources := filter(n.implicit, func(needed *Node) bool { return needed.Kind != Provider })
	sources = append(sources, n.Inputs()...)
	for _, r := range n.References {
		switch outputs := r.Outputs(); {
		case !r.takesValue():
		case len(outputs) > 0:
			sources = append(sources, outputs...)
		default:
			sources = append(sources, r.Target)
		}
	}
	return sources
}

// Referents lists the nodes of its own module that a node names, with a call's inputs.
func (n *Node) Referents() []*Node {
	named := n.Inputs()
	for _, r := range n.References {
		if r.Target != nil {
			named = append(named, r.Target)
		}
	}
	return named
}

// WithReferents lists the nodes and all that they name, directly or through nodes that pass the test.
func WithReferents(nodes []*Node, through func(*Node) bool) []*Node {
	all := slices.Clone(nodes)
	for named := range reach(nodes, (*Node).Referents, through) {
		if !slices.Contains(nodes, named) {
			all = append(all, named)
		}
	}
	return all
}

// filter returns the nodes that pass the test, in a new slice.
func filter(nodes []*Node, test func(*Node) bool) []*Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return !test(n) })
}

func anyNode(*Node) bool { return true }
