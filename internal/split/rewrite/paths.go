package rewrite

import (
	"fmt"
	"path"
	"slices"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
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
	if u.isFromModule() {
		newBase = w.dirs[h]
	}
	if base == newBase {
		return nil
	}
	if u.role == stored && u.anchor != nil && anchorOf(u.anchor) == "cwd" {
		return fmt.Errorf("%s: %s stores the root's absolute path, which differs in the new root; "+
			"move the expression to a local", u.node.Position(), text.Span(u.node.Address()))
	}
	target := path.Join(base, fixedPart(u.pattern))
	destination := w.destinationOf(u, h)
	for _, name := range u.matches {
		if to := destination(name); to != name {
			isMoved := h.side == graph.New && u.isCertain && w.mayMove(name, needed)
			if err := w.copyOrMove(name, to, isMoved); err != nil {
				return err
			}
		}
	}
	newTarget := destination(target)
	root := w.rootOf(h.side)
	// Terraform sees the path, and path.module, from the root's folder.
	keepsValue := tree.Relative(w.Old, target) == tree.Relative(root, newTarget)
	keepsBase := tree.Relative(w.Old, base) == tree.Relative(root, newBase)
	switch {
	case keepsValue && keepsBase:
	case keepsValue && u.role != read:
		w.spellOutAnchor(u, h)
	case u.role == stored && (u.isCertain || len(u.matches) > 0):
		return u.cannotChange()
	case u.role != stored && tree.Relative(base, target) != tree.Relative(newBase, newTarget):
		return w.redirect(u, h, tree.Relative(newBase, newTarget))
	}
	return nil
}

// destinationOf says where a side finds each file that a path names.
func (w *writer) destinationOf(u *pathUse, h half) func(name string) string {
	staysPut := u.role != stored && w.isUnresolved(u)
	return func(name string) string {
		switch {
		case staysPut:
		case h.side == graph.New && tree.Holds(w.Old, name):
			return w.inNew(name)
		case u.isFromModule() && u.role == read && tree.Holds(h.Dir, name):
			return path.Join(w.dirs[h], tree.Relative(h.Dir, name))
		}
		return name
	}
}

// isUnresolved reports whether no file was found for a path, so that it must go on
// leading to the old place. The file may be one that the old root's run writes.
func (w *writer) isUnresolved(u *pathUse) bool {
	switch {
	case len(u.matches) > 0:
		return false
	case isWildcard(u.pattern):
		return !w.namesFiles(u.node)
	}
	isWrittenHere := slices.ContainsFunc(w.uses, func(other *pathUse) bool {
		isSame := path.Join(w.baseOf(other), other.pattern) == path.Join(w.baseOf(u), u.pattern)
		return isSame && other.node.On(graph.New) && catalog.BuiltinMigration().WritesFile(other.node.Resource)
	})
	// A chart such as "nginx" is in a repository, and a command may name a file that it writes.
	return !isWrittenHere && u.role == read && (u.anchor != nil || u.isCertain)
}

// namesFiles reports whether a node, or a local or variable that it uses, names files that exist.
func (w *writer) namesFiles(n *graph.Node) bool {
	isValue := func(other *graph.Node) bool { return other.Kind == graph.Local || other.Kind == graph.Variable }
	used := graph.WithReferents([]*graph.Node{n}, isValue)
	return slices.ContainsFunc(w.uses, func(u *pathUse) bool {
		isUsed := u.node == n || isValue(u.node)
		return isUsed && len(u.matches) > 0 && slices.Contains(used, u.node)
	})
}

// mayMove reports whether a file may leave its place.
func (w *writer) mayMove(name string, needed []string) bool {
	isNeeded := slices.ContainsFunc(needed, func(other string) bool {
		isInNeededFolder := tree.Holds(other, name) && !tree.Holds(other, w.Old) && !w.isDividedInPlace(other)
		return other == name || isInNeededFolder
	})
	// A path such as file("${path.module}/${var.name}") could name any file in its folder.
	isReachable := slices.ContainsFunc(w.uses, func(u *pathUse) bool {
		return isWildcard(u.pattern) && u.isCertain && tree.Holds(w.baseOf(u), name) && w.isUnresolved(u)
	})
	isOwn := tree.Holds(w.Old, name) || slices.ContainsFunc(w.halves(), func(h half) bool {
		return tree.Holds(h.Dir, name) && w.isDividedInPlace(h.Dir)
	})
	return isOwn && !w.isLinked(path.Dir(name)) && !isNeeded && !isReachable
}

// isDividedInPlace reports whether a folder holds a divided module that is edited in place.
func (w *writer) isDividedInPlace(dir string) bool {
	return slices.ContainsFunc(w.halves(), func(h half) bool { return h.Divided && h.Dir == dir && w.dirs[h] == dir })
}

// spellOutAnchor keeps a path's value in a module that has a new folder, by writing out the old path.module.
func (w *writer) spellOutAnchor(u *pathUse, h half) {
	folder := tree.Relative(w.Old, h.Dir)
	anchor := u.anchor.Range()
	interpolation := anchor
	interpolation.Start.Byte -= len("${")
	interpolation.End.Byte += len("}")
	if u.file.Text(interpolation) == "${path.module}" {
		w.edit(h, u.file).Replace(interpolation, hcledit.Escape(folder))
	} else {
		w.edit(h, u.file).Replace(anchor, hcledit.Quote(folder))
	}
}

// redirect gives a path other leading folders.
func (w *writer) redirect(u *pathUse, h half, relative string) error {
	editor := w.edit(h, u.file)
	relative = hcledit.Escape(relative)
	switch {
	case u.fixed != nil:
		written := *u.fixed
		written.End.Byte = written.Start.Byte + len(fixedPart(u.pattern))
		if u.anchor != nil {
			relative = "/" + relative
		} else if fixedPart(u.pattern) == "" {
			relative += "/"
		}
		editor.Replace(written, relative)
	case u.anchor != nil && fixedPart(u.pattern) == "":
		editor.Replace(u.anchor.Range(), fmt.Sprintf(`"${%s}/%s"`, u.file.Text(u.anchor.Range()), relative))
	default:
		return fmt.Errorf("%s: a path in %s is written with escapes, and cannot be corrected; write it plainly",
			u.node.Position(), text.Span(u.node.Address()))
	}
	return nil
}
