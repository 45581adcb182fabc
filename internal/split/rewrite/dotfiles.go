package rewrite

import (
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/tree"
)

// writeLockFiles gives each root the entries that init would leave it.
func (w *writer) writeLockFiles() error {
	name := path.Join(w.Old, ".terraform.lock.hcl")
	if !w.repo.Exists(name) {
		return nil
	}
	if w.repo.Private(name) {
		return w.copyOrMove(name, w.inNew(name), false)
	}
	content, err := w.repo.ReadFile(name)
	if err != nil {
		return err
	}
	file, err := hcledit.Parse(name, content)
	if err != nil {
		return err
	}
	for _, side := range sides {
		target := path.Join(w.rootOf(side), path.Base(name))
		providers := w.providersOf(half{w.Root, side})
		editor := file.Edit()
		editor.Filter(nil, func(item hclsyntax.Node) bool {
			block, ok := item.(*hclsyntax.Block)
			return !ok || providers.needs(path.Base(strings.Join(block.Labels, "")))
		})
		if editor.Changed() || target != name {
			w.Changes.Write(target, editor.Bytes())
		}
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
