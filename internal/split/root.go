package split

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/split/unit"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/internal/tree"
)

// Root is a root module to split.
type Root struct {
	repo.Root
	// Facts come from its source.
	Facts []*trace.Facts

	// unit is nil unless it is a Terragrunt unit.
	unit *unit.Unit
}

// Open returns a folder on disk as a root that can get another beside it. Outside
// git, the top of its repository is therefore never the folder itself.
func Open(finder *repo.Finder, dir string) (Root, error) {
	root, err := finder.Open(dir)
	if err != nil {
		return Root{}, err
	}
	if !root.IsWorkTree && root.Dir == "." {
		parent, err := finder.Open(filepath.Dir(root.Top))
		if err != nil {
			return Root{}, err
		}
		root = parent.At(path.Join(parent.Dir, filepath.Base(root.Top)))
	}
	opened, err := unit.Open(root)
	return Root{Root: root, unit: opened}, err
}

// After returns the root as a repository with some changes has it.
func (r Root) After(changed *repo.Repository) (Root, error) {
	r.Repository = changed
	var err error
	r.unit, err = unit.Open(r.Root)
	return r, err
}

// forGraph puts the facts of a plan, if there is one, before those of the source.
func (r Root) forGraph(ctx context.Context, planned *trace.Facts) graph.Root {
	root := graph.Root{Dir: r.Dir, Facts: r.Facts}
	if planned != nil {
		root.Facts = slices.Concat([]*trace.Facts{planned}, r.Facts)
	}
	if r.unit != nil {
		root.Dir = r.unit.Module()
	}
	root.Read = func(dir string, changes tree.Changes) (*model.Root, error) {
		if r.unit != nil {
			return r.unit.Read(ctx, dir, changes)
		}
		reading, err := r.Sources.In(r.Tree.After(changes)).Read(ctx, dir, source.Options{OpenTofu: true})
		return reading.Root, err
	}
	return root
}

// isOpenTofu reports whether the root's files show that OpenTofu runs it.
func (r Root) isOpenTofu(g *graph.Graph) bool {
	for n := range g.Root.AllNodes() {
		if n.Switch() != "" || (n.Kind == graph.Backend && len(n.References) > 0) {
			return true
		}
	}
	return source.ProgramOf(r.Tree, r.Dir).IsOpenTofu ||
		slices.ContainsFunc(g.Root.Files, func(f *hcledit.File) bool { return path.Ext(f.Name) == ".tofu" })
}
