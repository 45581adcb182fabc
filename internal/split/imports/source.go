package imports

import (
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/split/graph"
)

// FromMoves adopts the same blocks that a move of the state would take.
func FromMoves(root *model.Root, g *graph.Graph) (*Adoption, error) {
	a := newAdoption(root, nil)
	t := &target{Dir: "new"}
	a.Targets = []*target{t}
	resources := slices.SortedFunc(maps.Keys(root.Plan.Resources), compareResources)
	for _, block := range g.Moves() {
		if !block.Node.HoldsObjects() {
			continue
		}
		m := &move{From: block.Node.Address(), Locked: block.IsLifted()}
		t.Moves = append(t.Moves, m)
		if err := a.addCovered(m, block, resources); err != nil {
			return nil, err
		}
	}
	for _, n := range g.Kept {
		a.Kept = append(a.Kept, n.Address())
	}
	return a, nil
}

func (a *Adoption) addCovered(m *move, block graph.Move, resources []addr.ConfigResource) error {
	prefix := strings.TrimSuffix(strings.TrimSuffix(block.Node.Address(), block.To)+block.From, "[0]")
	for _, resource := range resources {
		if !strings.HasPrefix(resource.String()+".", prefix+".") {
			continue
		}
		for _, instance := range a.existing(resource) {
			if to, isCovered := block.Destination(instance.Addr); isCovered {
				if err := a.add(m, instance, to); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func compareResources(a, b addr.ConfigResource) int { return strings.Compare(a.String(), b.String()) }

// Pins returns the installed chart version for each block whose releases all have the same one.
func (a *Adoption) Pins() map[string]string {
	pins := map[string]string{}
	for _, o := range a.objects() {
		if earlier, isKnown := pins[o.block]; isKnown && earlier != o.Version {
			pins[o.block] = ""
		} else {
			pins[o.block] = o.Version
		}
	}
	return pins
}

// SetPinned records the blocks that the patch gives their version.
func (a *Adoption) SetPinned(blocks []string) {
	for _, o := range a.objects() {
		o.IsPinned = slices.Contains(blocks, o.block)
	}
}
