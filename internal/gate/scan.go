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
	// Values come from flags. HasVarFile is set if they choose the environment.
	Values     []source.Values
	HasVarFile bool
	// Run describes every root's run, apart from the names that Naming gives it.
	Run    Run
	Naming repo.Naming
}

// Find yields the root modules of a search, which may be checked side by side.
func (g *Gate) Find(ctx context.Context, search Search) iter.Seq2[Subject, error] {
	return func(yield func(Subject, error) bool) {
		finder := repo.NewFinder(ctx, g.Settings.Catalog(), search.Ignore)
		for root, err := range finder.Find(search.Paths, search.Recursive) {
			var subject Subject
			if err == nil {
				subject = search.SubjectOf(root)
			}
			if !yield(subject, err) {
				return
			}
		}
	}
}

// SubjectOf returns the check of one root's source.
func (s Search) SubjectOf(root repo.Root) Subject {
	place := Source{Reader: root.Sources, Dir: root.Dir, Values: s.Values, HasVarFile: s.HasVarFile, Root: &root}
	named := root
	// Only a recursive search adds each root's path to a name that the user gives.
	if !s.Recursive {
		named.Path = ""
	}
	return Subject{
		Name:   root.Name(),
		Run:    s.Run.Named(s.Naming.Of(named)),
		Source: func() (Source, error) { return place, nil },
	}
}

// Roots is Find for one folder, for callers that need no names.
func (g *Gate) Roots(dir string, recursive bool, values []source.Values) iter.Seq2[Subject, error] {
	return g.Find(context.Background(), Search{Paths: []string{dir}, Recursive: recursive, Values: values})
}

// PlanSource returns a Subject's Source for a plan that was made in a folder on disk.
func PlanSource(root repo.Root) func() (Source, error) {
	return func() (Source, error) {
		planned, err := root.Planned()
		origin := root.At(root.Place())
		return Source{Reader: root.Sources.In(planned.Tree), Dir: planned.Dir, Wrapper: planned.Wrapper, Origin: &origin}, err
	}
}
