package graph

import (
	"strings"

	"github.com/plangate/plangate/internal/addr"
)

// Move is a block whose entries leave the old state.
type Move struct {
	Node *Node
	// Module holds the block. From and To are its addresses there, in the old state and in the new one.
	Module   addr.Module
	From, To string
}

// Moves lists the moves in the order of the configuration.
func (g *Graph) Moves() (moves []Move) {
	for n := range g.Root.AllNodes() {
		isInState := n.Kind == Managed || n.Resource.Mode == addr.Data || (n.Kind == Call && !n.Child.Divided)
		if isInState && n.Module.Divided && n.On(New) && !n.On(Old) {
			moves = append(moves, Move{Node: n, Module: n.Module.Path, From: g.addressBefore(n), To: n.Name})
		}
	}
	return moves
}

func (g *Graph) addressBefore(n *Node) string {
	for _, lift := range g.Lifts {
		for from, to := range lift.Objects {
			if lift.Caller == n.Module.Path && to == n.Name {
				return from
			}
		}
	}
	return n.Name
}

// IsLifted reports whether the block was in a remote module.
func (m Move) IsLifted() bool { return m.From != m.To }

// Destination returns the address that the move gives an object, if it covers the object.
func (m Move) Destination(object addr.Instance) (string, bool) {
	steps := object.Module.Steps()
	depth := len(m.Module.Calls())
	if !m.Module.Contains(object.Module.Config()) {
		return "", false
	}
	var scope strings.Builder
	for _, step := range steps[:depth] {
		scope.WriteString("module." + step.Call + string(step.Key) + ".")
	}
	rest, ok := strings.CutPrefix(object.String(), scope.String()+m.From)
	endsAtStep := rest == "" || rest[0] == '.' || rest[0] == '['
	if !ok || !endsAtStep {
		return "", false
	}
	return scope.String() + m.To + rest, true
}
