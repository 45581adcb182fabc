// Package repo is the one view of a repository: its roots, their environments and
// their names, who calls a folder, and where a plan's source is.
//
// Nothing in HCL marks a module as a root. Which folders are checked follows from
// who calls whom (graph.go), and how each is judged from its own signs (kind.go).
// Reading a root is left to the packages source and terragrunt.
package repo

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/parallel"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/terragrunt"
	"github.com/plangate/plangate/internal/tree"
)

// Root is a folder to check.
type Root struct {
	*Repository
	// Dir is the folder's path from the top of the repository, with no link in it.
	Dir string
	// Path leads to it from the folder that the user named, or for a file from the top.
	// It is empty if the user named the root itself and nothing below it.
	Path string
	// IsNested is set for a root in another repository than the folder that was named.
	IsNested bool

	isShared bool
}

// Name is the folder as findings spell it.
func (r Root) Name() string { return r.Show(r.Dir) }

// Repository is a checkout, with the readers that its roots share.
type Repository struct {
	*tree.Checkout
	Sources *source.Reader
	Units   *terragrunt.Reader
	// Remote returns the name of the repository that git says it is a clone of.
	Remote func() string

	finder *Finder
	// whole is the graph of the whole checkout, which is built only when it is needed.
	whole func() (*graph, error)
	// These remember, by path, what the search for environments has read.
	varFiles    parallel.Memo[string, source.Values]
	collections parallel.Memo[string, []collection]
	modules     parallel.Memo[string, bool]
}

// Finder finds roots. It is not safe for concurrent use, but its roots are.
type Finder struct {
	ctx     context.Context
	catalog *catalog.Catalog
	// ignore is nil, or matches the paths to leave out of a search.
	ignore *regexp.Regexp
	// seesAll has a search enter the folders that git ignores, and the clones.
	seesAll bool
	opened  map[[2]string]*Repository
}

// NewFinder returns a finder. Its roots stop reading when the context ends.
func NewFinder(ctx context.Context, known *catalog.Catalog, ignore *regexp.Regexp) *Finder {
	return &Finder{ctx: ctx, catalog: known, ignore: ignore, opened: map[[2]string]*Repository{}}
}

// Open returns a folder on disk as a root, whatever it holds.
func (f *Finder) Open(dir string) (Root, error) {
	checkout, inner, err := tree.OpenDir(dir)
	if err != nil {
		return Root{}, source.ErrorAt(finding.Position{File: dir}, err)
	}
	key := [2]string{checkout.Top, checkout.ShownTop}
	if f.opened[key] == nil {
		f.opened[key] = f.In(checkout)
	}
	return Root{Repository: f.opened[key], Dir: inner}, nil
}

// After returns the repository as it would be with the changes made.
func (r *Repository) After(changes tree.Changes) *Repository {
	checkout := *r.Checkout
	checkout.Tree = r.Tree.After(changes)
	return r.finder.In(&checkout)
}

// WithIgnored returns the repository with the folders that git ignores and the clones in it. Nobody reviews
// a root there, but it has a state, and loses its objects when a module that it calls is changed.
func (r *Repository) WithIgnored() *Repository {
	finder := *r.finder
	finder.seesAll = true
	return finder.In(r.Checkout)
}

// At returns a folder of the repository as a root, whatever it holds.
func (r *Repository) At(dir string) Root { return Root{Repository: r, Dir: dir} }

// In returns the repository in a checkout.
func (f *Finder) In(checkout *tree.Checkout) *Repository {
	r := &Repository{
		Checkout: checkout,
		Sources:  source.NewReader(checkout.Tree, f.catalog),
		finder:   f,
	}
	r.Units = terragrunt.NewReader(f.ctx, checkout, r.Sources)
	r.whole = sync.OnceValues(func() (*graph, error) { return r.graphOf(".") })
	r.Remote = sync.OnceValue(func() string {
		if !checkout.IsWorkTree {
			return ""
		}
		return checkout.Remote(f.ctx)
	})
	return r
}

// Find yields each root once. A folder stands for itself or, if recursive, for the
// roots in and below it. A file stands for the roots that it affects, and gives an
// *Unaffected error if there are none.
func (f *Finder) Find(paths []string, recursive bool) iter.Seq2[Root, error] {
	return func(yield func(Root, error) bool) {
		seen := map[[2]string]bool{}
		for _, name := range paths {
			found, err := f.rootsOf(name, recursive)
			for _, root := range found {
				key := [2]string{root.Top, root.Dir}
				if !seen[key] && !yield(root, nil) {
					return
				}
				seen[key] = true
			}
			if err != nil && !yield(Root{}, err) {
				return
			}
		}
	}
}

func (f *Finder) rootsOf(name string, recursive bool) ([]Root, error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		if unit, ok := f.ungenerated(name); ok {
			return []Root{unit}, nil
		}
	}
	isDeleted := errors.Is(err, fs.ErrNotExist) && f.wasDeleted(name)
	if isDeleted || (err == nil && !info.IsDir()) {
		return f.affectedBy(name)
	}
	root, err := f.Open(name)
	if err != nil {
		return nil, err
	}
	if !recursive {
		if root.onlyConfiguresOthers() {
			return nil, source.ErrorAt(finding.Position{File: root.Name()}, source.ErrNoFiles)
		}
		return root.standsFor(), nil
	}
	found, err := f.below(root)
	if err == nil && len(found) == 0 {
		err = source.ErrorAt(finding.Position{File: root.Name()}, source.ErrNoFiles)
	}
	return found, err
}

// below returns the roots in and below a folder, and those of the clones there.
func (f *Finder) below(start Root) ([]Root, error) {
	g, err := start.graphFrom(start.Dir)
	if err != nil {
		return nil, err
	}
	var found []Root
	for _, folder := range g.roots() {
		found = append(found, g.rootAt(folder, folder.path))
	}
	for _, clone := range g.clones {
		top, err := f.Open(filepath.FromSlash(start.Show(clone.dir)))
		if err != nil {
			return found, err
		}
		inside, err := f.below(top)
		for _, root := range inside {
			root.Path = path.Join(clone.path, root.Path)
			root.IsNested = true
			found = append(found, root)
		}
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

func (r *Repository) graphFrom(dir string) (*graph, error) {
	if dir == "." {
		return r.whole()
	}
	return r.graphOf(dir)
}

// hasFile reports whether the name of any file in the folder passes the test.
func (r Root) hasFile(test func(name string) bool) bool {
	entries, _ := r.List(r.Dir)
	return slices.ContainsFunc(entries, func(entry tree.Entry) bool {
		return !entry.Type.IsDir() && test(entry.Name)
	})
}
