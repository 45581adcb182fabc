package rewrite

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/tree"
)

const lockFile = ".terraform.lock.hcl"

// writeLockFiles gives each root the entries that init would leave it. The patch could
// not be reversed once init had changed one of its files.
func (w *writer) writeLockFiles() error {
	for _, side := range sides {
		if err := w.writeLockFile(w.Old, w.rootOf(side), w.providersOf(half{w.Root, side})); err != nil {
			return err
		}
	}
	u := w.root.Unit
	if u == nil || u.Dir == w.Old {
		return nil
	}
	providers := w.providersOf(half{w.Root, graph.New})
	for _, n := range w.Root.Nodes {
		// The new unit may inherit a generated block that it does not need.
		isGenerated := func(d model.Declaration) bool { return slices.Contains(u.Generated, path.Base(d.File.Name)) }
		if n.Kind == graph.Provider && slices.ContainsFunc(n.Declarations, isGenerated) {
			providers.used[n.ProviderType] = true
		}
	}
	return w.writeLockFile(u.Dir, u.NewDir, providers)
}

func (w *writer) writeLockFile(fromDir, toDir string, providers providerUse) error {
	name := path.Join(fromDir, lockFile)
	target := path.Join(toDir, lockFile)
	switch {
	case !w.repo.Exists(name), w.repo.Private(name) && target == name:
		return nil
	case w.repo.Private(name):
		return w.copyOrMove(name, target, false)
	}
	content, err := w.repo.ReadFile(name)
	if err != nil {
		return err
	}
	file, err := hcledit.Parse(name, content)
	if err != nil {
		return err
	}
	editor := file.Edit()
	editor.Filter(nil, func(item hclsyntax.Node) bool {
		block, ok := item.(*hclsyntax.Block)
		return !ok || providers.needs(path.Base(strings.Join(block.Labels, "")))
	})
	if editor.Changed() || target != name {
		w.Changes.Write(target, editor.Bytes())
	}
	return nil
}

// writeDotFiles copies the files that choose a version of Terraform, or that keep others from being shared.
func (w *writer) writeDotFiles() error {
	bases := []string{".gitignore", ".terraformignore", ".terraform-version", ".opentofu-version", ".tool-versions"}
	for _, base := range bases {
		name := path.Join(w.Old, base)
		if !w.repo.Exists(name) || tree.Holds(w.Old, w.New) {
			continue
		}
		if err := w.copyOrMove(name, w.inNew(name), false); err != nil {
			return err
		}
	}
	return nil
}
