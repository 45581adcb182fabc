package graph

import (
	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/migrate/manifest"
)

// Move is a block whose entries leave the old state.
type Move struct {
	Node *Node
	manifest.Move
}

// Moves lists the moves in the order of the configuration.
func (g *Graph) Moves() (moves []Move) {
	for n := range g.Root.AllNodes() {
		isWholeCall := n.Kind == Call && !n.Child.Divided
		isInState := n.Kind == Managed || n.Resource.Mode == addr.Data || isWholeCall
		if isInState && n.Module.Divided && n.On(New) && !n.On(Old) {
			move := manifest.Move{Module: n.Module.Path, From: g.addressBefore(n), To: n.Name}
			moves = append(moves, Move{Node: n, Move: move})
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
