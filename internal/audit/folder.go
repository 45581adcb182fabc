package audit

import (
	"context"
	"path/filepath"
	"runtime"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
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
		kind, _ := found.Source()
		// Opening the root anew bounds it by its own repository, not by the folder.
		survey.Jobs = append(survey.Jobs, Job{name, func(ctx context.Context) (results []finding.Result, err error) {
			for subject, openErr := range g.Roots(found.Name, false, nil) {
				if err = openErr; err == nil {
					place, _ := subject.Source()
					place.Reusable, subject.Run.Workspace = kind.Reusable, name
					subject.Source = func() (gate.Source, error) { return place, nil }
					results, err = g.Check(ctx, subject)
				}
			}
			return results, err
		}})
	}
	return survey, nil
}
