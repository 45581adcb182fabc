package rewrite

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/tree"
)

type editor struct {
	*hcledit.Editor
	// isEmpty is set while none of the file's blocks remain.
	isEmpty bool
}

// edit returns the editor for one of a half's files.
func (w *writer) edit(h half, file *hcledit.File) *editor {
	if w.editors[h] == nil {
		w.editors[h] = map[string]*editor{}
	}
	name := tree.Relative(h.Dir, file.Name)
	if w.editors[h][name] == nil {
		w.editors[h][name] = &editor{Editor: file.Edit()}
	}
	return w.editors[h][name]
}

// appendTo adds blocks to the file of a half that has the first of the names, or else to a new one.
func (w *writer) appendTo(h half, blocks string, names ...string) {
	for _, name := range names {
		if e := w.editors[h][name]; e != nil {
			e.Append(blocks)
			e.isEmpty = false
			return
		}
	}
	empty, _ := hcledit.Parse(path.Join(h.Dir, names[0]), nil)
	w.edit(h, empty).Append(blocks)
}

// writeModules records the edited files of every half.
func (w *writer) writeModules() error {
	for _, h := range w.halves() {
		for _, name := range slices.Sorted(maps.Keys(w.editors[h])) {
			if !source.IsConfigFile(name) || w.root.Unit.takes(h, w.editors[h][name]) {
				continue
			}
			if err := w.writeFile(h, w.editors[h][name]); err != nil {
				return err
			}
		}
	}
	w.Providers = w.providersFile()
	return nil
}

func (w *writer) writeFile(h half, e *editor) error {
	target := path.Join(w.dirs[h], path.Base(e.Name))
	isInPlace := target == e.Name
	if isInPlace && !h.Divided {
		if e.Changed() {
			return fmt.Errorf("%s would need other paths or another workspace name in the new root, but it is shared; "+
				"put the new root beside the old one, or pass the value in as a variable", e.Name)
		}
		return nil
	}
	if e.isEmpty {
		if isInPlace && len(e.Body.Blocks) > 0 && w.repo.Exists(target) {
			w.Changes[target] = nil
		}
		return nil
	}
	content := e.Bytes()
	if earlier, isWritten := w.written[target]; isWritten {
		if bytes.Equal(earlier, content) {
			return nil
		}
		return fmt.Errorf("the callers of %s need different halves of it; split them one at a time", h.Dir)
	}
	w.written[target] = content
	return w.record(e.Name, target, content)
}

// isInPrivateFile reports whether git ignores or filters a file that declares the node.
func (p *patcher) isInPrivateFile(n *graph.Node) bool {
	return slices.ContainsFunc(n.Declarations, func(d model.Declaration) bool {
		return p.repo.Exists(d.File.Name) && p.repo.Private(d.File.Name)
	})
}

// record adds the edited content of a file to the changes, at its old path or a new one.
func (p *patcher) record(name, target string, content []byte) error {
	if _, err := hcledit.Parse(target, content); err != nil {
		return fmt.Errorf("internal error: the edited file is not valid (%w); please report it", err)
	}
	before, err := p.repo.ReadFile(name)
	if err == nil && name == target && bytes.Equal(before, content) {
		return nil
	}
	if err == nil && p.repo.Private(name) {
		return fmt.Errorf("%s has blocks that the split must change or copy, but git ignores or filters it; "+
			"commit it in clear or move it away", name)
	}
	p.Changes.Write(target, content)
	return nil
}
