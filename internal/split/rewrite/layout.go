package rewrite

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/tree"
)

// placeModules gives each half its folder.
func (w *writer) placeModules() error {
	needed := w.stillNeeded()
	for _, h := range w.halves() {
		var err error
		switch {
		case h.Call == nil:
			w.dirs[h] = w.rootOf(h.side)
		case h.side == graph.Old:
			w.placeOld(h)
		case h.Divided:
			w.dirs[h] = w.claimDir(w.newHalfDir(h.Dir))
		default:
			err = w.placeWhole(h, needed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) rootOf(side graph.Side) string {
	if side == graph.Old {
		return w.Old
	}
	return w.New
}

// inNew returns the place in the new root that a path has in the old one.
func (w *writer) inNew(name string) string { return path.Join(w.New, tree.Relative(w.Old, name)) }

func (w *writer) newHalfDir(dir string) string {
	if tree.Holds(w.Old, dir) {
		return w.inNew(dir)
	}
	return path.Join(w.New, "modules", folderName(dir))
}

func folderName(dir string) string {
	if dir == "." {
		return "cluster"
	}
	return path.Base(dir)
}

// claimDir returns the folder, with a number after it if it is in use.
func (w *writer) claimDir(dir string) string {
	dir = unique(dir, func(dir string) bool { return w.claimedDirs[dir] || w.repo.Exists(dir) })
	w.claimedDirs[dir] = true
	return dir
}

// placeOld gives the old root its own copy of a divided module that others call too.
// Their next apply would delete whatever was taken out of the shared one.
func (w *writer) placeOld(h half) {
	w.dirs[h] = h.Dir
	if !h.Divided || !w.isShared(h.Module) {
		return
	}
	fork := path.Join(w.Old, "modules", folderName(h.Dir))
	if w.repo.Exists(fork) {
		fork += "-" + h.Call.Label()
	}
	w.dirs[h] = w.claimDir(fork)
	w.Forks[h.Dir] = w.dirs[h]
}

// isShared reports whether anything but its one call may use a module.
func (w *writer) isShared(m *graph.Module) bool {
	if m.Call == nil {
		return false
	}
	for other := range w.Root.All() {
		if other != m && other.Dir == m.Dir {
			return true
		}
	}
	isCalled := slices.ContainsFunc(w.outsideUses, func(use outsideUse) bool { return use.isCall && use.target == m.Dir })
	holdsRoot := tree.Holds(m.Dir, w.Old)
	return isCalled || holdsRoot || w.isLinked(m.Dir) || w.isShared(m.Call.Module)
}

// isLinked reports whether the way to a folder goes through a symbolic link.
func (w *writer) isLinked(dir string) bool {
	resolved, _ := w.repo.Path(filepath.Join(w.repo.Top, dir))
	return resolved != dir
}

// stillNeeded lists the paths that must remain where they are.
func (w *writer) stillNeeded() []string {
	var needed []string
	for _, use := range w.outsideUses {
		needed = append(needed, use.target)
	}
	for _, use := range w.uses {
		if use.node.On(graph.Old) {
			needed = append(needed, use.matches...)
		}
	}
	// A module that remains keeps the modules that it calls, so repeat until no more are found.
	for count := -1; count != len(needed); {
		count = len(needed)
		for m := range w.Root.All() {
			if !m.Local || m.Call == nil || slices.Contains(needed, m.Dir) {
				continue
			}
			caller := m.Call.Module
			callerRemains := !caller.Divided && w.mustRemain(caller.Dir, needed)
			if m.On(graph.Old) || callerRemains || w.isShared(caller) {
				needed = append(needed, m.Dir)
			}
		}
	}
	return needed
}

func (w *writer) mustRemain(dir string, needed []string) bool {
	holdsNeeded := slices.ContainsFunc(needed, func(name string) bool { return tree.Holds(dir, name) })
	return holdsNeeded || !tree.Holds(w.Old, dir) || w.isLinked(dir)
}

// placeWhole moves a module's folder along where nothing else needs it. Otherwise the new
// root calls it where it is, unless path.module is in the state and so must not change.
func (w *writer) placeWhole(h half, needed []string) error {
	caller := half{h.Call.Module, h.side}
	isCallerInPlace := w.dirs[caller] == caller.Dir
	isInside := tree.Holds(w.Old, h.Dir) && !isCallerInPlace
	remains := w.mustRemain(h.Dir, needed)
	keepsPath := tree.Relative(w.Old, h.Dir) == tree.Relative(w.New, h.Dir)
	use := w.storedModulePath(h.Module)
	isWithinCaller := !caller.Divided && tree.Holds(caller.Dir, h.Dir)
	switch {
	case isInside && (!remains || use != nil || isWithinCaller):
		w.dirs[h] = w.inNew(h.Dir)
		w.claimedDirs[w.dirs[h]] = true
		return w.copyOrMoveFolder(h.Dir, !remains)
	case use != nil && use.role == stored && !keepsPath:
		return use.cannotChange()
	}
	w.dirs[h] = h.Dir
	return nil
}

// storedModulePath finds a use of path.module, in a module or below it, that may be in the state.
func (w *writer) storedModulePath(m *graph.Module) *pathUse {
	var found *pathUse
	for _, use := range w.uses {
		if m.Path.Contains(use.node.Module.Path) && use.fromModule && use.role != read {
			if found == nil || use.role == stored {
				found = use
			}
		}
	}
	return found
}
