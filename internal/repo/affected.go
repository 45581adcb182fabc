package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/internal/plan"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/terragrunt"
)

// Unaffected says that a file is part of no root.
type Unaffected struct{ File string }

func (u *Unaffected) Error() string { return u.File + ": no root module reads this file" }

// wasDeleted tells a deleted file from a typo, given a path that does not exist. Git's history
// decides, except for a source file in a folder that exists: that folder is checked either way.
func (f *Finder) wasDeleted(name string) bool {
	parent, rest, err := f.nearestFolder(name)
	switch {
	case err != nil:
		return false
	case path.Dir(rest) == "." && isSourceFile(rest):
		return true
	}
	return parent.IsWorkTree && parent.HadFile(f.ctx, path.Join(parent.Dir, rest))
}

// nearestFolder opens the nearest existing folder above a file, and returns the file's path from it.
func (f *Finder) nearestFolder(name string) (parent Root, rest string, err error) {
	dir, rest := filepath.Split(name)
	for dir != "" && isMissing(dir) {
		withoutSeparator := dir[:len(dir)-1]
		above, folder := filepath.Split(withoutSeparator)
		if folder == "" || folder == ".." {
			break
		}
		dir = above
		rest = path.Join(folder, rest)
	}
	parent, err = f.Open(dir + ".")
	return parent, rest, err
}

func isMissing(name string) bool {
	_, err := os.Stat(name)
	return errors.Is(err, fs.ErrNotExist)
}

// affectedBy returns the roots whose verdict a change to the file could alter.
func (f *Finder) affectedBy(name string) ([]Root, error) {
	parent, rest, err := f.nearestFolder(name)
	if err != nil {
		return nil, err
	}
	file := path.Join(parent.Dir, rest)
	if parent.isPlan(file) {
		return nil, fmt.Errorf("%s is a plan; check it with `plangate test`", name)
	}
	g, err := parent.whole()
	if err != nil {
		return nil, err
	}

	found := g.rootsUsing(g.readers(file))
	if maySetArguments(file) {
		found = append(found, g.rootsDeployedWith(file)...)
	}
	if len(found) == 0 && parent.isOnlyIgnoredByGit(g, rest) {
		parent.Path = parent.Dir
		found = append(found, parent)
	}
	if len(found) == 0 {
		return nil, &Unaffected{File: name}
	}
	return found, nil
}

// isPlan catches `scan` typed for `test`, which would otherwise pass the plan unread.
func (r *Repository) isPlan(file string) bool {
	resolved, mode, err := r.Resolve(file)
	if isSourceFile(path.Base(file)) || err != nil || !mode.IsRegular() {
		return false
	}
	// A plan can be larger than any file that the tree reads.
	content, err := os.Open(filepath.Join(r.Top, resolved))
	if err != nil {
		return false
	}
	defer content.Close()
	isPlan, _ := plan.Resembles(content)
	return isPlan
}

// isOnlyIgnoredByGit reports whether a named file makes a module of a folder that the
// search did not enter, though --ignore does not match it.
func (r Root) isOnlyIgnoredByGit(g *graph, base string) bool {
	makesModule := source.IsConfigFile(base) || terragrunt.IsConfigFile(base)
	if !makesModule || g.byDir[r.Dir] != nil || !r.Has(path.Join(r.Dir, base)) {
		return false
	}
	for dir := r.Dir; dir != "."; dir = path.Dir(dir) {
		if slices.Contains(downloadFolders, path.Base(dir)) || r.finder.ignoresFolder(r.Show(dir)) {
			return false
		}
	}
	return r.finder.ignore == nil || !r.finder.ignore.MatchString(r.Show(path.Join(r.Dir, base)))
}

// readers returns the folders that read a file themselves.
func (g *graph) readers(file string) []*folder {
	target, _, _ := g.Resolve(file)
	var readers []*folder
	for _, f := range g.folders {
		readsTarget := target != "" && (slices.Contains(f.reads, target) || slices.Contains(f.files, target))
		if readsTarget || slices.Contains(f.reads, file) {
			readers = append(readers, f)
		}
	}
	if owner := g.owner(file); owner != nil {
		readers = append(readers, owner)
	}
	// A module that was deleted is no folder in the graph, but may still be called.
	if dir := path.Dir(file); g.byDir[dir] == nil {
		readers = slices.Concat(readers, g.callers[dir], g.deployers[dir])
	}
	return readers
}

// owner returns the module that a file belongs to. Templates, charts and tfvars
// files are often in a folder below it.
func (g *graph) owner(file string) *folder {
	dir := path.Dir(file)
	isOwnFolders := source.IsConfigFile(file) || path.Ext(file) == ".hcl"
	for !isOwnFolders && g.byDir[dir] == nil && dir != "." {
		dir = path.Dir(dir)
	}
	return g.byDir[dir]
}

// rootsDeployedWith finds the roots for which a file outside them is part of an environment.
func (g *graph) rootsDeployedWith(file string) []Root {
	var roots []Root
	for _, f := range g.roots() {
		root := g.rootAt(f, f.dir)
		if !slices.Contains(root.outsideCandidates(), file) {
			continue
		}
		// Checking a root reports that it has too many environments.
		environments, err := root.Environments()
		hasFile := func(e Environment) bool { return slices.Contains(e.VarFiles, file) }
		if err != nil || slices.ContainsFunc(environments, hasFile) {
			roots = append(roots, root)
		}
	}
	return roots
}
