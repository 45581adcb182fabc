package audit

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/tree"
)

// Folder surveys the root modules in and below a folder of repositories. Each
// is named by its path from the folder.
func Folder(ctx context.Context, g *gate.Gate, dir string) (*Survey, error) {
	// The search then spells every path in full, so none can be mistaken for other text.
	absolute, err := tree.RealPath(dir)
	if err != nil {
		return nil, err
	}
	survey := &Survey{gate: g, subject: filepath.Base(absolute), workers: runtime.GOMAXPROCS(0)}
	for found, err := range g.Find(ctx, gate.Search{Paths: []string{absolute}, Recursive: true}) {
		if err != nil {
			return nil, err
		}
		found.Run = gate.Run{Workspace: cmp.Or(found.Root.Path, ".")}
		check := func(ctx context.Context, into *outcome) (err error) {
			into.isRepository = found.Root.IsWorkTree && found.Root.Dir == "."
			into.results, err = g.Check(ctx, found.Subject)
			paths := relativePaths(absolute, found.Root.Top)
			if err != nil {
				return errors.New(paths.Replace(err.Error()))
			}
			for i := range into.results {
				replaceIn(&into.results[i], paths)
			}
			return nil
		}
		survey.jobs = append(survey.jobs, job{name: found.Run.Workspace, check: check})
	}
	return survey, nil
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
