package gate

import (
	"context"
	"iter"
	"regexp"

	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/source"
)

// Search says which root modules on disk to check from their source alone.
type Search struct {
	// Paths are folders, and files that stand for the roots that they affect.
	Paths []string
	// Recursive makes a folder stand for the roots in and below it.
	Recursive bool
	// Ignore is nil, or matches the paths to leave out.
	Ignore *regexp.Regexp
	Values []source.Values
}

// Found is a root module that a search found. Its Run is for the caller to fill.
type Found struct {
	Subject
	Root repo.Root
}

// Find yields the root modules of a search, which may be checked side by side.
func (g *Gate) Find(ctx context.Context, search Search) iter.Seq2[Found, error] {
	return func(yield func(Found, error) bool) {
		finder := repo.NewFinder(ctx, g.Settings.Catalog(), search.Ignore)
		for root, err := range finder.Find(search.Paths, search.Recursive) {
			var found Found
			if err == nil {
				place := Source{Reader: root.Sources, Dir: root.Dir, Values: search.Values, Root: &root}
				found.Root = root
				found.Name = root.Name()
				found.Source = func() (Source, error) { return place, nil }
			}
			if !yield(found, err) {
				return
			}
		}
	}
}

// Roots is Find for one folder, for callers that need no names.
func (g *Gate) Roots(dir string, recursive bool, values []source.Values) iter.Seq2[Subject, error] {
	return func(yield func(Subject, error) bool) {
		search := Search{Paths: []string{dir}, Recursive: recursive, Values: values}
		for found, err := range g.Find(context.Background(), search) {
			if !yield(found.Subject, err) {
				return
			}
		}
	}
}

// PlanSource returns a Subject's Source for a plan that was made in a folder on disk.
func PlanSource(root repo.Root) func() (Source, error) {
	return func() (Source, error) {
		tree, dir, err := root.Planned()
		if err != nil {
			return Source{}, err
		}
		return Source{Reader: root.Sources.In(tree), Dir: dir}, nil
	}
}
