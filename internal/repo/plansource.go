package repo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/terragrunt"
	"github.com/plangate/plangate/internal/tree"
)

// SourceOf returns the root module, in or below the named folder, that a plan was made from.
// The plan was found under one of args. `terragrunt run --all --json-out-dir plans` writes the
// plan of live/prod/app to plans/prod/app/tfplan.json, and so mirrors the units.
func SourceOf(plan, named string, args []string) string {
	// The folders below a root module are its child modules, unless they are units.
	onlyUnits := holds(named, source.IsConfigFile)
	if onlyUnits && !slices.ContainsFunc(args, tree.IsFolder) {
		return named
	}
	for _, way := range mirroredPaths(plan, named, args) {
		dir := filepath.Join(named, way)
		isRoot := holds(dir, terragrunt.IsConfigFile) || (!onlyUnits && holds(dir, source.IsConfigFile))
		if isRoot && way != "." {
			return dir
		}
	}
	return named
}

// mirroredPaths returns the paths that a plan's root could have below the source
// folder, the likeliest first.
func mirroredPaths(plan, named string, args []string) []string {
	for _, arg := range args {
		if inner, ok := tree.Below(arg, plan); ok && inner != "." {
			// Where Terragrunt ran above the source folder, the plans' paths start with that folder.
			fromAbove, _ := filepath.Rel(named, filepath.Dir(inner))
			ways := []string{filepath.Dir(inner), strings.TrimSuffix(inner, filepath.Ext(inner)), fromAbove}
			return slices.DeleteFunc(ways, func(way string) bool { return !filepath.IsLocal(way) })
		}
	}
	// A plan that was named by itself does not say where the folder of plans starts.
	steps := strings.Split(filepath.ToSlash(filepath.Dir(plan)), "/")
	var ways []string
	for i := range steps {
		if way := filepath.Join(steps[i:]...); filepath.IsLocal(way) {
			ways = append(ways, way)
		}
	}
	return ways
}

// holds reports whether the name of any entry in a folder passes the test.
func holds(dir string, test func(name string) bool) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return test(entry.Name()) })
}
