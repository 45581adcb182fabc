package manifest

import (
	"strings"

	"github.com/plangate/plangate/internal/addr"
)

// Move is a resource or a module call whose objects leave the old state.
type Move struct {
	// Module holds the block. The move applies in each of its instances.
	Module addr.Module `json:"module,omitempty"`
	// From and To are the block's addresses in that module, in the old state and in the new one.
	From string `json:"from"`
	To   string `json:"to"`
}

// Reverse returns the move that takes the objects back.
func (m Move) Reverse() Move { return Move{Module: m.Module, From: m.To, To: m.From} }

// Destination returns the address that the move gives an object, if it covers the object.
func (m Move) Destination(object addr.Instance) (string, bool) {
	if !m.Module.Contains(object.Module.Config()) {
		return "", false
	}
	var scope strings.Builder
	for _, step := range object.Module.Steps()[:len(m.Module.Calls())] {
		scope.WriteString("module." + step.Call + string(step.Key) + ".")
	}
	rest, ok := strings.CutPrefix(object.String(), scope.String()+m.From)
	endsAtStep := rest == "" || rest[0] == '.' || rest[0] == '['
	if !ok || !endsAtStep {
		return "", false
	}
	return scope.String() + m.To + rest, true
}
