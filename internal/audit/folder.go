package audit

import (
	"context"
	"path/filepath"
	"runtime"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/source"
)

// Folder surveys the root modules in and below a folder of repositories. Each
// is named by its path from the folder.
func Folder(g *gate.Gate, dir string) (Survey, error) {
	survey := Survey{Subject: dir, Workers: runtime.GOMAXPROCS(0)}
	for found, err := range g.Roots(dir, true, nil) {
		if err != nil {
			return survey, err
		}
		name, _ := filepath.Rel(dir, found.Name)
		name = filepath.ToSlash(name)
		place, _ := found.Source()
		root, reusable := found.Name, place.Reusable
		survey.Jobs = append(survey.Jobs, Job{name, func(ctx context.Context) ([]finding.Result, error) {
			// Opening the root anew bounds it by its own repository, and gives the job its own reader.
			tree, inner, err := source.OpenDir(root, dir)
			if err != nil {
				return nil, err
			}
			defer tree.Close()
			own := g.SourceIn(tree, source.Target{Dir: inner, Reusable: reusable})
			return g.Check(ctx, gate.Subject{Name: root, Run: gate.Run{Workspace: name}, Source: func() (gate.Source, error) { return own, nil }})
		}})
	}
	return survey, nil
}
