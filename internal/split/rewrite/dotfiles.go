package rewrite

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/tree"
)

// writeLockFiles gives each root the entries that init would leave it.
func (w *writer) writeLockFiles() error {
	name := path.Join(w.Old, ".terraform.lock.hcl")
	if !w.repo.Exists(name) {
		return nil
	}
	if w.repo.Ignored(name) {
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
	for side, target := range map[graph.Side]string{graph.Old: name, graph.New: w.inNew(name)} {
		providers := w.providersOf(half{w.Root, side})
		editor := file.Edit()
		editor.Filter(nil, func(item hclsyntax.Node) bool {
			block, ok := item.(*hclsyntax.Block)
			return !ok || providers.needs(path.Base(strings.Join(block.Labels, "")))
		})
		if editor.Changed() || side == graph.New {
			w.Changes.Write(target, editor.Bytes())
		}
	}
	return nil
}

// writeDotFiles copies the files that choose a version of Terraform, and has git
// ignore in the new root what it ignores in the old one.
func (w *writer) writeDotFiles() error {
	for _, base := range []string{".gitignore", ".terraform-version", ".opentofu-version", ".tool-versions"} {
		name := path.Join(w.Old, base)
		if !w.repo.Exists(name) || tree.Holds(w.Old, w.New) {
			continue
		}
		if err := w.copyOrMove(name, w.inNew(name), false); err != nil {
			return err
		}
	}
	return w.writeIgnoreFile()
}

func (w *writer) writeIgnoreFile() error {
	var patterns []string
	for _, copied := range slices.Sorted(maps.Values(w.CopiedByScript)) {
		if tree.Holds(w.New, copied) && !w.repo.WouldIgnore(w.ctx, copied) {
			patterns = append(patterns, "/"+globSpecial.ReplaceAllString(tree.Relative(w.New, copied), `\$0`))
		}
	}
	const state = "terraform.tfstate"
	if w.repo.WouldIgnore(w.ctx, path.Join(w.Old, state)) && !w.repo.WouldIgnore(w.ctx, path.Join(w.New, state)) {
		patterns = append(patterns, "/"+state+"*")
	}
	if len(patterns) == 0 {
		return nil
	}
	name := path.Join(w.New, ".gitignore")
	var content []byte
	if copied := w.Changes[name]; copied != nil && copied.Mode != tree.Link {
		content = append(bytes.TrimRight(copied.Content, "\n"), "\n\n"...)
	}
	w.Changes.Write(name, fmt.Appendf(content, "# These may hold secrets.\n%s\n", strings.Join(patterns, "\n")))
	return nil
}

var globSpecial = regexp.MustCompile(`[*?\[\\]`)
