package state

import (
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/migrate/manifest"
)

// Moves gives objects their addresses in the other state.
type Moves struct {
	// byBlock holds the moves under the address of the resource or module that they take, without keys.
	byBlock map[string][]manifest.Move
}

// NewMoves returns the way from the old state to the new one, and the way back.
func NewMoves(moves []manifest.Move) (forward, back Moves) {
	forward.byBlock = map[string][]manifest.Move{}
	back.byBlock = map[string][]manifest.Move{}
	for _, move := range moves {
		forward.add(move)
		back.add(move.Reverse())
	}
	return forward, back
}

func (m Moves) add(move manifest.Move) {
	block := string(move.Module.Join(addr.ModuleInstance(move.From).Config()))
	if resource, isResource := addr.ParseInstance(move.From); isResource {
		block = addr.ConfigResource{Module: move.Module.Join(resource.Module.Config()), Resource: resource.Resource}.String()
	}
	m.byBlock[block] = append(m.byBlock[block], move)
}

// Destination returns an object's address in the other state, if it moves.
func (m Moves) Destination(object addr.Instance) (addr.Instance, bool) {
	var module addr.Module
	var candidates []manifest.Move
	for _, step := range object.Module.Steps() {
		module = module.Child(step.Call)
		candidates = append(candidates, m.byBlock[string(module)]...)
	}
	resource := addr.ConfigResource{Module: module, Resource: object.Resource}
	for _, move := range append(candidates, m.byBlock[resource.String()]...) {
		if destination, isCovered := move.Destination(object); isCovered {
			return addr.ParseInstance(destination)
		}
	}
	return addr.Instance{}, false
}

// Divide returns the objects that move, under their new addresses, and those that stay.
func (m Moves) Divide(objects []Object) (moved, staying []Object) {
	for _, object := range objects {
		if destination, isMoved := m.Destination(object.Address); isMoved {
			moved = append(moved, object.at(destination))
		} else {
			staying = append(staying, object)
		}
	}
	return moved, staying
}

// Join adds the arriving objects to those that are present. One that is already there
// takes the place of its copy. One whose place another real object has is a conflict, and is not added.
func Join(present, arriving []Object) (joined, conflicts []Object) {
	joined = slices.Clone(present)
	indexes := map[Slot]int{}
	for i, object := range joined {
		indexes[object.Slot] = i
	}
	for _, object := range arriving {
		index, isTaken := indexes[object.Slot]
		switch {
		case !isTaken:
			indexes[object.Slot] = len(joined)
			joined = append(joined, object)
		case object.Address.Mode == addr.Managed && object.id != joined[index].id:
			conflicts = append(conflicts, object)
		default:
			joined[index] = object
		}
	}
	return joined, conflicts
}

// Missing returns the managed objects that are neither in the state that they came from, here,
// nor at their destination in the other, there. Either state may be nil.
func (m Moves) Missing(objects []Object, here, there *File) (missing []Object) {
	stayed := identities(here.Managed())
	arrived := identities(there.Managed())
	for _, object := range Managed(objects) {
		destination, isMoved := m.Destination(object.Address)
		hasArrived := isMoved && arrived[Slot{destination, object.Deposed}] == object.id
		if !hasArrived && stayed[object.Slot] != object.id {
			missing = append(missing, object)
		}
	}
	return missing
}
