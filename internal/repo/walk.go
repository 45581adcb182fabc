package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/terragrunt"
	"github.com/plangate/plangate/internal/tree"
)

const maxFolders = 500_000

// downloadFolders hold copies of code that is kept elsewhere or, for .boilerplate,
// Terragrunt's scaffolding templates, which are not HCL.
var downloadFolders = []string{".git", ".terraform", terragrunt.CacheFolder, "node_modules", ".boilerplate"}

// place is a folder that a walk reached.
type place struct {
	// Neither has a link in it. dir starts from the top, and path from where the walk did.
	dir, path string
}

// folder is a place with Terraform's or Terragrunt's files.
type folder struct {
	place
	// files are the paths of its Terraform files.
	files []string
	// isUnit is set by a terragrunt.hcl, or by the stack that generates it, and isStack by a stack's file.
	isUnit, isStack bool
	// isLeftOut is set if it is known only as a module that another calls.
	isLeftOut bool

	// calls are the local modules that it calls, and modules those that it deploys as a unit.
	calls, modules []string
	// hasUnknownSource is set if it could call or deploy any other module too.
	hasUnknownSource bool
	// includes are the files that it includes as a unit.
	includes []string
	// reads are the files that it depends on, besides those in the folder.
	reads []string
}

// walker lists the folders in and below one, following links inside the checkout.
type walker struct {
	*Repository
	start string
	limit int

	visited    map[string]bool
	gitIgnored map[string]bool
	queue      []place

	folders []*folder
	// clones are repositories of their own, which are not entered.
	clones []place
}

func (r *Repository) walk(start string, limit int) (*walker, error) {
	w := &walker{Repository: r, start: start, limit: limit, visited: map[string]bool{}, gitIgnored: map[string]bool{}}
	if r.IsWorkTree && !r.finder.seesAll {
		w.askGit(".")
	}
	// Whoever names an ignored folder means what is in it.
	if w.gitIgnored[start] {
		clear(w.gitIgnored)
	}
	w.queue = []place{{dir: start, path: "."}}
	for len(w.queue) > 0 {
		next := w.queue[0]
		w.queue = w.queue[1:]
		if err := w.visit(next); err != nil {
			return nil, source.ErrorAt(finding.Position{File: r.Show(next.dir)}, err)
		}
	}
	slices.SortFunc(w.folders, func(a, b *folder) int { return cmp.Compare(a.path, b.path) })
	return w, nil
}

// askGit notes the folders that the work tree or submodule in a folder ignores.
func (w *walker) askGit(top string) {
	for _, name := range w.IgnoredFolders(w.finder.ctx, top) {
		w.gitIgnored[path.Join(top, name)] = true
	}
}

func (w *walker) visit(at place) error {
	if w.visited[at.dir] {
		return nil
	}
	if len(w.visited) == w.limit {
		return fmt.Errorf("there are more than the limit of %d folders", w.limit)
	}
	w.visited[at.dir] = true
	entries, err := w.List(at.dir)
	// An ignored folder may be another user's, as a container's volume is.
	if w.finder.seesAll && errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err := cmp.Or(err, context.Cause(w.finder.ctx)); err != nil {
		return err
	}
	i := slices.IndexFunc(entries, func(e tree.Entry) bool { return e.Name == ".git" })
	if i >= 0 && at.path != "." && !w.finder.seesAll {
		// A submodule, whose .git is a file, is part of the repository around it.
		isSubmodule := w.IsWorkTree && !entries[i].Type.IsDir()
		if !isSubmodule {
			w.clones = append(w.clones, at)
			return nil
		}
		w.askGit(at.dir)
	}
	for _, entry := range entries {
		w.enqueue(at, entry)
	}
	if found := w.describe(at, entries); found != nil && !w.isIgnored(found) {
		w.folders = append(w.folders, found)
	}
	return nil
}

func (w *walker) enqueue(parent place, entry tree.Entry) {
	isLink := entry.Type == fs.ModeSymlink
	mayBeFolder := entry.Type.IsDir() || isLink
	if !mayBeFolder || slices.Contains(downloadFolders, entry.Name) {
		return
	}
	child := place{dir: path.Join(parent.dir, entry.Name), path: path.Join(parent.path, entry.Name)}
	// The units that a stack generates are deployed, though nobody commits them.
	isGenerated := strings.Contains("/"+child.path+"/", "/"+terragrunt.StackFolder+"/")
	if (w.gitIgnored[child.dir] && !isGenerated) || w.finder.ignoresFolder(w.Show(child.dir)) {
		return
	}
	if !isLink {
		w.queue = append(w.queue, child)
		return
	}
	target, err := w.Dir(child.dir)
	// A link to a folder above would widen the search to all that lies beside it.
	_, leadsUp := tree.Within(target, parent.dir)
	if err == nil && !leadsUp {
		w.queue = append(w.queue, place{dir: target, path: tree.Relative(w.start, target)})
	}
}

// describe returns nil for a folder with nothing to check.
func (r *Repository) describe(at place, entries []tree.Entry) *folder {
	found := &folder{place: at}
	for _, entry := range entries {
		if entry.Type.IsDir() || !isSourceFile(entry.Name) {
			continue
		}
		name := path.Join(at.dir, entry.Name)
		switch {
		case source.IsConfigFile(entry.Name):
			found.files = append(found.files, name)
		case terragrunt.IsConfigFile(entry.Name):
			found.isUnit = true
		case entry.Name == terragrunt.StackFile:
			found.isStack = true
		}
		if entry.Type == fs.ModeSymlink {
			target, _, _ := r.Resolve(name)
			found.reads = append(found.reads, target)
		}
	}
	if len(found.files) == 0 && !found.isUnit && !found.isStack {
		return nil
	}
	return found
}

// isIgnored reports whether --ignore matches every file that makes the folder a module.
// If it matches only some, they are all read, as Terraform would read them.
func (r *Repository) isIgnored(f *folder) bool {
	if r.finder.ignore == nil {
		return false
	}
	names := slices.Clone(f.files)
	if f.isUnit {
		names = append(names, path.Join(f.dir, "terragrunt.hcl"))
	}
	if f.isStack {
		names = append(names, path.Join(f.dir, terragrunt.StackFile))
	}
	return !slices.ContainsFunc(names, func(name string) bool { return !r.finder.ignore.MatchString(r.Show(name)) })
}

func (f *Finder) ignoresFolder(shown string) bool {
	return f.ignore != nil && (f.ignore.MatchString(shown) || f.ignore.MatchString(shown+"/"))
}

// isSourceFile reports whether Terraform or Terragrunt reads a file of this name.
func isSourceFile(name string) bool {
	isHCL := path.Ext(strings.TrimSuffix(name, ".json")) == ".hcl"
	return isHCL || source.IsConfigFile(name) || source.IsVarFile(name)
}
