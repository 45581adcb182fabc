package rewrite

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/split/hcledit"
	"github.com/plangate/plangate/internal/split/repository"
	"github.com/plangate/plangate/internal/text"
)

// followPaths takes along the files that moved blocks read, and corrects the paths to those that stay.
func (w *writer) followPaths() error {
	needed := w.stillNeeded()
	for _, u := range w.uses {
		for _, side := range sides {
			if !u.node.On(side) {
				continue
			}
			if err := w.followPath(u, half{u.node.Module, side}, needed); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) followPath(u *pathUse, h half, needed []string) error {
	base := w.baseOf(u)
	newBase := w.rootOf(h.side)
	if u.fromModule {
		newBase = w.dirs[h]
	}
	if base == newBase {
		return nil
	}
	if u.role == stored && u.anchor != nil && anchorOf(u.anchor) == "cwd" {
		return fmt.Errorf("%s: %s stores the root's absolute path, which differs in the new root; "+
			"move the expression to a local", u.node.Position(), text.Span(u.node.Address()))
	}
	target := path.Join(base, u.fixedPart())
	destination := w.destinationOf(u, h)
	for _, name := range u.matches {
		if to := destination(name); to != name {
			if err := w.carry(name, to, h.side == graph.New && u.isCertain && w.isFree(name, needed)); err != nil {
				return err
			}
		}
	}
	newTarget := destination(target)
	root := w.rootOf(h.side)
	keepsValue := repository.Relative(w.Old, target) == repository.Relative(root, newTarget)
	keepsBase := repository.Relative(w.Old, base) == repository.Relative(root, newBase)
	switch {
	case keepsValue && keepsBase:
	case keepsValue && u.role != read:
		w.spellOutAnchor(u, h)
	case u.role == stored && (u.isCertain || len(u.matches) > 0):
		return u.cannotChange()
	case u.role != stored && repository.Relative(base, target) != repository.Relative(newBase, newTarget):
		return w.redirect(u, h, repository.Relative(newBase, newTarget))
	}
	return nil
}

// destinationOf says where a side finds each file that a path names.
func (w *writer) destinationOf(u *pathUse, h half) func(name string) string {
	staysPut := u.role != stored && w.namesNothing(u)
	return func(name string) string {
		switch {
		case staysPut:
		case h.side == graph.New && repository.Within(name, w.Old):
			return w.inNew(name)
		case u.fromModule && u.role == read && repository.Within(name, h.Dir):
			return path.Join(w.dirs[h], repository.Relative(h.Dir, name))
		}
		return name
	}
}

// namesNothing reports whether no file was found for a path, so that it must go on
// leading to the old place. The file may be one that the old root's run writes.
func (w *writer) namesNothing(u *pathUse) bool {
	switch {
	case len(u.matches) > 0:
		return false
	case u.isOpen():
		return !w.namesFiles(u.node, map[*graph.Node]bool{})
	}
	isWrittenHere := slices.ContainsFunc(w.uses, func(other *pathUse) bool {
		isSame := path.Join(w.baseOf(other), other.pattern) == path.Join(w.baseOf(u), u.pattern)
		return isSame && other.node.On(graph.New) && catalog.BuiltinMigration().WritesFile(other.node.Resource)
	})
	// A chart such as "nginx" is in a repository, and a command may name a file that it writes.
	return !isWrittenHere && u.role == read && (u.anchor != nil || u.isCertain)
}

// namesFiles reports whether a node, or a local or variable that it uses, names files that exist.
func (w *writer) namesFiles(n *graph.Node, seen map[*graph.Node]bool) bool {
	if n == nil || seen[n] {
		return false
	}
	seen[n] = true
	if slices.ContainsFunc(w.uses, func(u *pathUse) bool { return u.node == n && len(u.matches) > 0 }) {
		return true
	}
	return slices.ContainsFunc(n.References, func(r *graph.Reference) bool {
		isValue := r.Target != nil && (r.Target.Kind == graph.Local || r.Target.Kind == graph.Variable)
		return isValue && w.namesFiles(r.Target, seen)
	})
}

// isFree reports whether a file may leave its place.
func (w *writer) isFree(name string, needed []string) bool {
	isNeeded := slices.ContainsFunc(needed, func(other string) bool {
		return other == name || (repository.Within(name, other) && !repository.Within(w.Old, other) && !w.isOwnHalf(other))
	})
	isReachable := slices.ContainsFunc(w.uses, func(u *pathUse) bool {
		return u.isOpen() && u.isCertain && repository.Within(name, w.baseOf(u)) && w.namesNothing(u)
	})
	resolved, _ := w.repo.Resolve(path.Dir(name))
	return !isNeeded && !isReachable && repository.Within(name, w.Old) && resolved == path.Dir(name)
}

// isOwnHalf reports whether a folder holds a divided module that is edited in place.
func (w *writer) isOwnHalf(dir string) bool {
	return slices.ContainsFunc(w.halves(), func(h half) bool { return h.Divided && h.Dir == dir && w.dirs[h] == dir })
}

// spellOutAnchor keeps a path's value in a module that has a new folder, by writing out the old path.module.
func (w *writer) spellOutAnchor(u *pathUse, h half) {
	folder := repository.Relative(w.Old, h.Dir)
	anchor := u.anchor.Range()
	interpolation := anchor
	interpolation.Start.Byte -= len("${")
	interpolation.End.Byte += len("}")
	if u.file.Text(interpolation) == "${path.module}" {
		w.edit(h, u.file).Replace(interpolation, strings.Trim(hcledit.Quote(folder), `"`))
	} else {
		w.edit(h, u.file).Replace(anchor, hcledit.Quote(folder))
	}
}

// redirect gives a path other leading folders.
func (w *writer) redirect(u *pathUse, h half, way string) error {
	editor := w.edit(h, u.file)
	way = strings.Trim(hcledit.Quote(way), `"`)
	switch {
	case u.fixed != nil:
		written := *u.fixed
		written.End.Byte = written.Start.Byte + len(u.fixedPart())
		if u.anchor != nil {
			way = "/" + way
		} else if u.fixedPart() == "" {
			way += "/"
		}
		editor.Replace(written, way)
	case u.anchor != nil && u.fixedPart() == "":
		editor.Replace(u.anchor.Range(), fmt.Sprintf(`"${%s}/%s"`, u.file.Text(u.anchor.Range()), way))
	default:
		return fmt.Errorf("%s: a path in %s is written with escapes, and cannot be corrected; write it plainly",
			u.node.Position(), text.Span(u.node.Address()))
	}
	return nil
}

// carry copies or moves a file. What git ignores stays out of the patch.
func (w *writer) carry(name, to string, isMoved bool) error {
	if isState(name) {
		return nil
	}
	if w.repo.Ignored(name) || w.isGenerated(name) {
		w.Private[name] = to
		return nil
	}
	entry, err := w.repo.Entry(name)
	if err != nil {
		return err
	}
	if holdsPlanOrState(entry.Content) {
		return nil
	}
	if target := string(entry.Content); entry.Mode == repository.Link && !path.IsAbs(target) {
		entry.Content = []byte(repository.Relative(path.Dir(to), path.Join(path.Dir(name), target)))
		if isMoved && repository.Within(path.Join(path.Dir(name), target), w.Old) {
			// The link's target may move too, so the content takes the link's place.
			content, _ := w.repo.Read(name)
			entry = cmp.Or(regularEntry(content), entry)
		}
	}
	w.Changes[to] = entry
	if isMoved {
		w.Changes[name] = nil
	}
	return nil
}

// isGenerated reports whether a resource writes the file, whose content then comes from the state.
func (w *writer) isGenerated(name string) bool {
	return slices.ContainsFunc(w.uses, func(u *pathUse) bool {
		isWriter := catalog.BuiltinMigration().WritesFile(u.node.Resource)
		return isWriter && u.role == stored && slices.Contains(u.matches, name)
	})
}

func regularEntry(content []byte) *repository.Entry {
	if content == nil {
		return nil
	}
	return &repository.Entry{Content: content, Mode: repository.Regular}
}

// holdsPlanOrState knows them by content, since they can have any name.
func holdsPlanOrState(content []byte) bool {
	head := content[:min(len(content), 256)]
	isJSON := bytes.Contains(head, []byte(`"terraform_version"`)) && bytes.HasPrefix(bytes.TrimSpace(head), []byte("{"))
	return isJSON || (bytes.HasPrefix(head, []byte("PK")) && bytes.Contains(head, []byte("tfplan")))
}
