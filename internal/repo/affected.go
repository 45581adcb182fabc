package repo

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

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

	affected := g.withCallers(g.readers(file))
	var found []Root
	for _, folder := range g.roots() {
		if affected[folder] {
			found = append(found, g.rootAt(folder, folder.dir))
		}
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
	if isSourceFile(path.Base(file)) || !r.Has(file) {
		return false
	}
	content, _ := r.ReadFile(file)
	const zipHeader = "PK\x03\x04"
	isSaved := bytes.HasPrefix(content, []byte(zipHeader)) && bytes.Contains(content, []byte("tfplan"))
	isShown := strings.HasSuffix(file, ".json") && bytes.Contains(content, []byte(`"format_version"`))
	// A file that cannot be read is larger than any source.
	return isSaved || isShown || (content == nil && strings.HasSuffix(file, ".json"))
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

// withCallers returns the folders and all that use them, directly or not.
func (g *graph) withCallers(queue []*folder) map[*folder]bool {
	all := map[*folder]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if f := queue[0]; !all[f] {
			all[f] = true
			queue = append(queue, g.callers[f.dir]...)
			queue = append(queue, g.deployers[f.dir]...)
		}
	}
	return all
}
