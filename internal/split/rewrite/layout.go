package rewrite

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/split/repository"
)

// mention is a path that a configuration outside this root refers to.
type mention struct {
	from, target string
	// isCall is set where the path is a module's source.
	isCall bool
}

var (
	// relativePath matches "../modules/eks" and "${path.module}/../values.yaml".
	relativePath = regexp.MustCompile(`(source"?\s*[=:]\s*)?` +
		`"(?:\$\{(?:path\.\w+|get_terragrunt_dir\(\))\}/)?(\.\.?(?:/[^"$]*)?)["$]`)
	// pathFromTop matches the sources in which Terragrunt starts from the top of the repository.
	pathFromTop = regexp.MustCompile(`source\s*=\s*"\$\{get_(?:repo_root|path_to_repo_root)\(\)\}/+([^"$]*)"`)
	testFile    = regexp.MustCompile(`(^|/)tests?/|\.(tf|tofu)test\.hcl$`)
)

// findMentions reads the repository's other configurations as text. That is quick in
// a large repository, and a false match only makes the split copy what it could move.
func (w *writer) findMentions() error {
	own := w.ownFolders()
	for _, name := range w.repo.Files() {
		isOther := source.IsConfigFile(name) && !own[path.Dir(name)]
		if !isOther && path.Ext(name) != ".hcl" {
			continue
		}
		content, _ := w.repo.Read(name)
		for _, match := range relativePath.FindAllSubmatch(content, -1) {
			w.mentions = append(w.mentions, mention{name, path.Join(path.Dir(name), string(match[2])), len(match[1]) > 0})
		}
		for _, match := range pathFromTop.FindAllSubmatch(content, -1) {
			w.mentions = append(w.mentions, mention{name, path.Clean(string(match[1])), true})
		}
	}
	for _, m := range w.mentions {
		if m.isCall && m.target == w.Old && w.backend.block == nil && !testFile.MatchString(m.from) {
			return fmt.Errorf("%s calls this folder as a module, and would lose its workloads; split that root instead", m.from)
		}
	}
	return nil
}

// ownFolders returns the folders of the root and of its local modules.
func (w *writer) ownFolders() map[string]bool {
	own := map[string]bool{}
	for _, h := range w.halves() {
		own[h.Dir] = true
	}
	return own
}

// checkSymlinks refuses to change a file that another configuration reaches through a link.
// If staging/main.tf links to prod/main.tf, a split of prod would take the workloads out
// of both, and the next apply of staging would delete its own.
func (w *writer) checkSymlinks() error {
	own := w.ownFolders()
	changed := slices.Collect(maps.Keys(w.Changes))
	for _, link := range w.repo.Files() {
		_, isRewritten := w.Changes[link]
		if isRewritten || own[path.Dir(link)] || !w.repo.IsLink(link) {
			continue
		}
		target, err := w.repo.Resolve(link)
		// A link to the root's folder, or to one above it, is only another name for this root.
		if err != nil || repository.Within(w.Old, target) {
			continue
		}
		isBehindLink := func(name string) bool { return repository.Within(name, target) && w.repo.Exists(name) }
		if slices.ContainsFunc(changed, isBehindLink) {
			return fmt.Errorf("%s is a link to %s, which the split must change; replace the link with a copy, "+
				"so that what reads it keeps its workloads", link, target)
		}
	}
	return nil
}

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
			w.dirs[h] = w.freeDir(w.newHalfDir(h.Dir))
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
func (w *writer) inNew(name string) string { return path.Join(w.New, repository.Relative(w.Old, name)) }

func (w *writer) newHalfDir(dir string) string {
	if repository.Within(dir, w.Old) {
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

func (w *writer) freeDir(dir string) string {
	dir = unique(dir, func(dir string) bool { return w.taken[dir] || w.repo.Exists(dir) })
	w.taken[dir] = true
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
	w.dirs[h] = w.freeDir(fork)
	w.Forks[h.Dir] = w.dirs[h]
}

func (w *writer) isShared(m *graph.Module) bool {
	if m.Call == nil {
		return false
	}
	for other := range w.Root.All() {
		if other != m && other.Dir == m.Dir {
			return true
		}
	}
	resolved, _ := w.repo.Resolve(m.Dir)
	isCalled := slices.ContainsFunc(w.mentions, func(other mention) bool { return other.isCall && other.target == m.Dir })
	return isCalled || resolved != m.Dir || repository.Within(w.Old, m.Dir) || w.isShared(m.Call.Module)
}

// stillNeeded lists the paths that must remain where they are.
func (w *writer) stillNeeded() []string {
	var needed []string
	for _, m := range w.mentions {
		needed = append(needed, m.target)
	}
	for _, use := range w.uses {
		if use.node.On(graph.Old) {
			needed = append(needed, use.matches...)
		}
	}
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
	isLinked := func() bool {
		resolved, _ := w.repo.Resolve(dir)
		return resolved != dir
	}
	return !repository.Within(dir, w.Old) || isLinked() ||
		slices.ContainsFunc(needed, func(name string) bool { return repository.Within(name, dir) })
}

// placeWhole moves a module's folder along where nothing else needs it. Otherwise the new
// root calls it where it is, unless path.module is in the state and so must not change.
func (w *writer) placeWhole(h half, needed []string) error {
	caller := half{h.Call.Module, h.side}
	isCallerInPlace := w.dirs[caller] == caller.Dir
	isInside := repository.Within(h.Dir, w.Old) && !isCallerInPlace
	remains := w.mustRemain(h.Dir, needed)
	keepsPath := repository.Relative(w.Old, h.Dir) == repository.Relative(w.New, h.Dir)
	use := w.storedModulePath(h.Module)
	isWithinCaller := !caller.Divided && repository.Within(h.Dir, caller.Dir)
	switch {
	case isInside && (!remains || use != nil || isWithinCaller):
		w.dirs[h] = w.inNew(h.Dir)
		w.taken[w.dirs[h]] = true
		return w.carryFolder(h.Dir, !remains)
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

func (w *writer) carryFolder(dir string, isMoved bool) error {
	resolved, err := w.repo.Resolve(dir)
	if err != nil {
		return err
	}
	for _, name := range w.filesUnder(resolved) {
		if err := w.carry(name, w.inNew(dir)+strings.TrimPrefix(name, resolved), isMoved); err != nil {
			return err
		}
	}
	return nil
}
