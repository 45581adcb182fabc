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
		m := &move{From: block.Node.Address(), InRemoteModule: block.IsLifted()}
		t.Moves = append(t.Moves, m)
		if err := a.addObjects(m, block, resources); err != nil {
			return nil, err
		}
	}
	for _, n := range g.Kept {
		a.Kept = append(a.Kept, n.Address())
	}
	return a, nil
}

// addObjects adds the plan's objects that a block's move covers.
func (a *Adoption) addObjects(m *move, block graph.Move, resources []addr.ConfigResource) error {
	modulePrefix := strings.TrimSuffix(block.Node.Address(), block.To)
	// A lifted workload's old address may name its only instance, and its module's.
	prefix := modulePrefix + strings.ReplaceAll(block.From, "[0]", "")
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
		if earlier, isKnown := pins[o.resource]; isKnown && earlier != o.Version {
			pins[o.resource] = ""
		} else {
			pins[o.resource] = o.Version
		}
	}
	return pins
}

// SetPinned records the blocks that the patch gives their version.
func (a *Adoption) SetPinned(blocks []string) {
	for _, o := range a.objects() {
		o.IsPinned = slices.Contains(blocks, o.resource)
	}
}
