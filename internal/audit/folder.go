package audit

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/tree"
)

// Folder surveys the root modules in and below a folder of repositories. Each has the name
// that a scan gives it or, if its repository has none, its path from the folder.
func Folder(ctx context.Context, g *gate.Gate, dir string, naming repo.Naming) (*Survey, error) {
	// The search then spells every path in full, so none can be mistaken for other text.
	absolute, err := tree.RealPath(dir)
	if err != nil {
		return nil, err
	}
	var roots []repo.Root
	for root, err := range repo.NewFinder(ctx, g.Settings.Catalog(), nil).Find([]string{absolute}, true) {
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	subjects := func(yield func(gate.Subject, error) bool) {
		for _, root := range roots {
			subject := gate.Search{Naming: naming, Recursive: true}.SubjectOf(root)
			subject.Run.Workspace = cmp.Or(subject.Run.Workspace, root.Path)
			if !yield(subject, nil) {
				return
			}
		}
	}
	check := func(ctx context.Context, step func()) (outcomes []outcome) {
		for i, checked := range g.CheckAll(ctx, subjects, step) {
			outcomes = append(outcomes, outcomeIn(absolute, roots[i], checked))
		}
		return outcomes
	}
	return &Survey{gate: g, subject: filepath.Base(absolute), size: len(roots), check: check}, nil
}

// outcomeIn describes a root's check as seen from the audited folder.
func outcomeIn(dir string, root repo.Root, checked *gate.Outcome) outcome {
	o := outcome{name: checked.Subject.Run.Workspace, results: checked.Results}
	o.origin.Path = root.Path
	o.origin.Repository = checked.Subject.Run.Repository
	o.isRepository = root.IsWorkTree && root.Dir == "."
	paths := relativePaths(dir, root.Top)
	if checked.Err != nil {
		o.err = errors.New(paths.Replace(checked.Err.Error()))
	}
	for i := range o.results {
		replaceIn(&o.results[i], paths)
	}
	return o
}

// relativePaths makes paths start at the audited folder, since a report is passed
// around. The top of a root's repository may lie above that folder.
func relativePaths(dir, top string) *strings.Replacer {
	if filepath.Dir(dir) == dir {
		return strings.NewReplacer()
	}
	pairs := []string{filepath.ToSlash(dir) + "/", "", filepath.ToSlash(dir) + ":", ".:"}
	if up, err := filepath.Rel(dir, top); err == nil && filepath.Dir(top) != top {
		pairs = append(pairs, filepath.ToSlash(top)+"/", filepath.ToSlash(up)+"/")
	}
	return strings.NewReplacer(pairs...)
}

func replaceIn(result *finding.Result, paths *strings.Replacer) {
	replaced := func(texts []string) (all []string) {
		for _, text := range texts {
			all = append(all, paths.Replace(text))
		}
		return all
	}
	result.Notices = replaced(result.Notices)
	for i := range result.Findings {
		f := &result.Findings[i]
		f.Position.File = paths.Replace(f.Position.File)
		f.Message = paths.Replace(f.Message)
		f.Fix = paths.Replace(f.Fix)
		f.Notes = replaced(f.Notes)
	}
}
