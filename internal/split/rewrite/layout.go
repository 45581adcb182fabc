package rewrite

import (
	"fmt"
	"path"
	"slices"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// Fork is a module that was copied to be divided, because roots that are not split may use it.
type Fork struct {
	Module, Copy string
	// Callers are those roots, as far as they are known.
	Callers []string
}

// dividedHalf names one half of the module in a folder.
type dividedHalf struct {
	dir  string
	side graph.Side
}

// placeModules gives each half its folder.
func (w *writer) placeModules() error {
	needed := w.stillNeeded()
	for _, h := range w.halves() {
		var err error
		switch {
		case h.Call == nil && h.side == graph.New:
			w.dirs[h] = w.New
		case h.Call == nil && w.root.Unit == nil:
			w.dirs[h] = w.Old
		case h.Divided:
			w.placeDivided(h)
		case h.side == graph.Old:
			w.dirs[h] = h.Dir
		default:
			err = w.placeWhole(h, needed)
		}
		if err != nil {
			return err
		}
		if h.IsChosenByVariable() && !w.keepsSource(h) {
			return fmt.Errorf("%s: a variable chooses the source of %s, and the split would change only the module "+
				"that it chooses now; write the source plainly", h.Call.Position(), text.Span(h.Call.Address()))
		}
	}
	return nil
}

// keepsSource reports whether a call leads to the same module as before, by the same source.
func (w *writer) keepsSource(h half) bool {
	caller := w.dirs[half{h.Call.Module, h.side}]
	isReached := caller == h.Call.Module.Dir || path.Join(caller, h.Source()) == h.Dir
	return !h.Divided && w.dirs[h] == h.Dir && isReached
}

func (w *writer) rootOf(side graph.Side) string { return w.dirs[half{w.Root, side}] }

// inNew returns the place in the new root that a path has in the old one.
func (w *writer) inNew(name string) string { return path.Join(w.New, tree.Relative(w.Old, name)) }

// placeDivided gives all the calls of a divided module the same folders.
func (w *writer) placeDivided(h half) {
	key := dividedHalf{h.Dir, h.side}
	// A module with the root inside it is published, and the root is its example.
	holdsRoot := h.Call != nil && tree.Holds(h.Dir, w.Old)
	switch {
	case w.dividedDirs[key] != "":
	case h.side == graph.New:
		w.dividedDirs[key] = w.claimDir(w.dirOfHalf(h))
	case w.isShared(h.Dir) || holdsRoot:
		// The next apply of the other callers would delete whatever was taken out of the module.
		w.dividedDirs[key] = w.claimDir(w.dirOfHalf(h))
		// A module that is also a root is no caller of its own.
		callers := slices.DeleteFunc(slices.Clone(w.otherCallers[h.Dir]), func(dir string) bool { return dir == h.Dir })
		w.Forks = append(w.Forks, Fork{Module: h.Dir, Copy: w.dividedDirs[key], Callers: callers})
	default:
		w.dividedDirs[key] = h.Dir
	}
	w.dirs[h] = w.dividedDirs[key]
}

// dirOfHalf returns a new folder for a half: inside its root, unless several roots share it.
func (w *writer) dirOfHalf(h half) string {
	name := path.Base(h.Dir)
	if h.Dir == "." {
		name = "cluster"
	}
	beside := path.Join(path.Dir(h.Dir), suffixName(name))
	if h.side == graph.Old {
		beside = path.Join(path.Dir(h.Dir), name+"-cluster")
	}
	if h.Call == nil {
		return beside
	}
	caller := half{h.Call.Module, h.side}
	inner, isInCaller := tree.Within(caller.Dir, h.Dir)
	hasMovedCaller := w.dirs[caller] != caller.Dir
	switch {
	case isInCaller && hasMovedCaller && w.rootsCalling(h.Dir) == w.rootsCalling(caller.Dir):
		return path.Join(w.dirs[caller], inner)
	case w.rootsCalling(h.Dir) > 1 || w.root.Unit != nil:
		return beside
	case h.side == graph.New && tree.Holds(w.Old, h.Dir):
		return w.inNew(h.Dir)
	}
	inRoot := path.Join(w.rootOf(h.side), "modules", name)
	if w.repo.Exists(inRoot) {
		return inRoot + "-cluster"
	}
	return inRoot
}

// rootsCalling counts the roots that are split and that use the module in a folder.
func (p *patcher) rootsCalling(dir string) (count int) {
	for _, w := range p.writers {
		if w.folders[dir] {
			count++
		}
	}
	return count
}

// claimDir returns the folder, with a number after it if it is in use.
func (p *patcher) claimDir(dir string) string {
	dir = hcledit.Unique(dir, func(dir string) bool { return p.claimedDirs[dir] || p.repo.Exists(dir) })
	p.claimedDirs[dir] = true
	return dir
}

// isLinked reports whether the way to a folder goes through a symbolic link.
func (w *writer) isLinked(dir string) bool {
	resolved, _, _ := w.repo.Resolve(dir)
	return resolved != dir
}

// stillNeeded lists the paths that must remain where they are.
func (w *writer) stillNeeded() []string {
	needed := w.neededFiles()
	// A module that remains keeps the modules that it calls, so repeat until no more are found.
	for count := -1; count != len(needed); {
		count = len(needed)
		for m := range w.Root.All() {
			if !m.Local || m.Call == nil || slices.Contains(needed, m.Dir) {
				continue
			}
			caller := m.Call.Module
			callerRemains := !caller.Divided && w.mustRemain(caller.Dir, needed)
			isCalledElsewhere := w.isShared(m.Dir) || w.rootsCalling(m.Dir) > w.rootsCalling(w.Old)
			if m.On(graph.Old) || callerRemains || isCalledElsewhere {
				needed = append(needed, m.Dir)
			}
		}
	}
	return needed
}

// neededFiles lists the paths that the old root, or any other configuration, goes on reading.
func (w *writer) neededFiles() []string {
	needed := slices.Clone(w.outsideUses)
	for _, other := range w.writers {
		for _, use := range other.uses {
			// Another root's path is left as it is, unless it is in a module that both roots divide.
			isDividedHere := use.node.Module.Divided && w.folders[use.node.Module.Dir]
			isAnothers := other != w && !isDividedHere
			if use.node.On(graph.Old) || isAnothers {
				needed = append(needed, use.matches...)
			}
		}
	}
	slices.Sort(needed)
	return slices.Compact(needed)
}

func (w *writer) mustRemain(dir string, needed []string) bool {
	holdsNeeded := slices.ContainsFunc(needed, func(name string) bool { return tree.Holds(dir, name) })
	return holdsNeeded || !tree.Holds(w.Old, dir)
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
		if m.Path.Contains(use.node.Module.Path) && use.isFromModule() && use.role != read {
			if found == nil || use.role == stored {
				found = use
			}
		}
	}
	return found
}
