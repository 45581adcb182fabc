package graph

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/tree"
)

// Verify reads the roots as the patch leaves them, and refuses a patch after which
// something refers to what is not there. It is a guard against faults in split itself.
func (g *Graph) Verify(ctx context.Context, changes tree.Changes, dirs ...string) error {
	before := g.Root.faults()
	for _, dir := range dirs {
		root, err := g.build(ctx, dir, changes)
		if err != nil {
			return err
		}
		after := root.faults()
		for _, fault := range slices.Sorted(maps.Keys(after)) {
			if !before[fault] {
				return fmt.Errorf("split cannot write a sound patch for this root: in %s, %s; please report it", dir, fault)
			}
		}
	}
	return nil
}

// faults describes what is referred to and missing, in words that do not change when a block moves.
func (m *Module) faults() map[string]bool {
	faults := map[string]bool{}
	for n := range m.AllNodes() {
		if n.Module.Local {
			for _, fault := range n.faults() {
				faults[fault] = true
			}
		}
	}
	return faults
}

func (n *Node) faults() (faults []string) {
	for _, subject := range n.undeclared {
		if !strings.HasPrefix(subject, model.WrapperValues+".") {
			faults = append(faults, subject+" is not declared")
		}
	}
	for _, r := range n.References {
		isKnown := r.Target != nil && r.Target.Kind == Call && r.Target.Child.isEditable()
		if isKnown && len(r.Path) > 0 && len(r.Outputs()) == 0 {
			faults = append(faults, r.Target.Address()+" has no output "+r.Attribute())
		}
	}
	isRoot := n.Module.Call == nil
	switch {
	case n.Kind == Call && n.Child.Local && len(n.Child.Files) == 0:
		faults = append(faults, n.Address()+" has no files")
	case n.Kind == Input && n.Child.isEditable() && n.Child.Node("var."+n.Label()) == nil:
		faults = append(faults, n.Address()+" sets no variable")
	case n.Kind == Variable && !isRoot && len(n.implicit) == 0 && !n.Has("default"):
		faults = append(faults, n.Address()+" is given no value")
	case n.Kind == Provider && isRoot && len(n.Declarations) == 0 && n.isAlias():
		faults = append(faults, n.Name+" is not configured")
	}
	return faults
}
