package audit

import (
	"context"
	"runtime"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
)

// Folder surveys the root modules in and below a folder of repositories. Each
// is named by its path from the folder.
func Folder(ctx context.Context, g *gate.Gate, dir string) (Survey, error) {
	survey := Survey{Subject: dir, Workers: runtime.GOMAXPROCS(0)}
	for found, err := range g.Find(ctx, gate.Search{Paths: []string{dir}, Recursive: true}) {
		if err != nil {
			return survey, err
		}
		found.Run = gate.Run{Workspace: found.Root.Path}
		survey.Jobs = append(survey.Jobs, Job{found.Root.Path, func(ctx context.Context) ([]finding.Result, error) {
			return g.Check(ctx, found.Subject)
		}})
	}
	return survey, nil
}
