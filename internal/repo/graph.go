package repo

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/parallel"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/terragrunt"
	"github.com/plangate/plangate/internal/tree"
)

// graph says who calls whom among the folders in and below one.
type graph struct {
	*Repository
	// folders are in order, followed by those that are left out.
	folders []*folder
	clones  []place
	byDir   map[string]*folder
	// callers and deployers are keyed by a module's folder. A deployer is a unit
	// whose terraform.source is that folder.
	callers, deployers map[string][]*folder
	// included holds the folders whose terragrunt.hcl another unit includes, and
	// parents those of them that lie above such a unit.
	included, parents map[string]bool
	// generatedFrom holds the Terraform files that units in other folders read, to generate code from.
	generatedFrom map[string]bool
	// templates holds the folders that a stack copies its units or nested stacks from.
	templates map[string]bool

	roots func() []*folder
}

func (r *Repository) graphOf(start string) (*graph, error) {
	w, err := r.walk(start, maxFolders)
	if err != nil {
		return nil, err
	}
	g := &graph{
		Repository: r,
		folders:    w.folders,
		clones:     w.clones,
		byDir:      map[string]*folder{},
		callers:    map[string][]*folder{},
		deployers:  map[string][]*folder{},
		included:   map[string]bool{},
		parents:    map[string]bool{},

		generatedFrom: map[string]bool{},
	}
	g.roots = sync.OnceValue(g.findRoots)
	g.expandStacks()
	for _, f := range g.folders {
		g.byDir[f.dir] = f
	}
	// A way from one folder to another may pass through modules that the walk left out.
	for done := 0; done < len(g.folders); {
		batch := g.folders[done:]
		done = len(g.folders)
		parallel.Each(batch, r.findDependencies)
		for _, f := range batch {
			g.link(f)
		}
	}
	return g, nil
}

// findDependencies notes what a folder calls and reads. Checking the folder later
// reports whatever cannot be read here.
func (r *Repository) findDependencies(f *folder) {
	if mayCallLocally(r.Tree, f.files) {
		f.calls, f.hasUnknownSource = r.Sources.LocalCalls(r.finder.ctx, f.dir)
	}
	if f.isUnit {
		r.findUnitDependencies(f)
	}
}

// mayCallLocally spares most files the parser, which is far slower than this search.
func mayCallLocally(tree *tree.Tree, files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		content, _ := tree.ReadFile(file)
		return mayHaveLocalSource(content)
	})
}

func mayHaveLocalSource(content []byte) bool {
	isUTF16 := bytes.IndexByte(content, 0) >= 0
	for {
		before, after, found := bytes.Cut(content, []byte("source"))
		if !found {
			return isUTF16
		}
		isWholeWord := len(before) == 0 || bytes.ContainsAny(before[len(before)-1:], " \t\n\"{/")
		if isWholeWord && mayBeLocal.Match(after) {
			return true
		}
		content = after
	}
}

// mayBeLocal matches what follows the word source, if that sets it to anything but
// a plain address: a path, a template or an expression.
var mayBeLocal = regexp.MustCompile(`\A"?\s*(/\*|[=:]\s*([^"\s]|"[.\\]|"[^"\n]*[$%]\{))`)

func (g *graph) link(f *folder) {
	for _, dir := range f.calls {
		g.callers[dir] = append(g.callers[dir], f)
		g.addLeftOut(dir)
	}
	for _, dir := range f.modules {
		g.deployers[dir] = append(g.deployers[dir], f)
		g.addLeftOut(dir)
	}
	for _, file := range f.reads {
		if f.isUnit && source.IsConfigFile(file) && path.Dir(file) != f.dir {
			g.generatedFrom[file] = true
		}
	}
	for _, file := range f.includes {
		if dir := path.Dir(file); dir != f.dir && terragrunt.IsConfigFile(file) {
			_, isParent := tree.Within(dir, f.dir)
			g.included[dir] = true
			g.parents[dir] = g.parents[dir] || isParent
		}
	}
}

func (g *graph) addLeftOut(dir string) {
	if g.byDir[dir] != nil {
		return
	}
	entries, _ := g.List(dir)
	if f := g.describe(place{dir: dir}, entries); f != nil {
		f.isLeftOut = true
		f.isUnit = false
		g.byDir[dir] = f
		g.folders = append(g.folders, f)
	}
}

// findRoots leaves out the modules that are checked through a caller or a unit.
func (g *graph) findRoots() []*folder {
	var roots []*folder
	covered := map[*folder]bool{}
	var cover func(dirs ...string)
	cover = func(dirs ...string) {
		for _, dir := range dirs {
			if f := g.byDir[dir]; f != nil && !covered[f] {
				covered[f] = true
				cover(f.calls...)
				cover(f.modules...)
			}
		}
	}
	for _, f := range g.folders {
		if g.isCandidate(f) && g.standsAlone(f) {
			roots = append(roots, f)
			cover(f.dir)
		}
	}
	// What no root reaches is called only from within a cycle.
	for _, f := range g.folders {
		if g.isCandidate(f) && !covered[f] {
			roots = append(roots, f)
			cover(f.dir)
		}
	}
	return roots
}

// isShared reports whether a folder holds only configuration for other units to include.
func (g *graph) isShared(f *folder) bool { return g.included[f.dir] && !g.hasOwnCode(f) }

// rootAt returns a folder as a root that is reached by the path.
func (g *graph) rootAt(f *folder, path string) Root {
	return Root{Repository: g.Repository, Dir: f.dir, Path: path, isShared: g.isShared(f)}
}

func (g *graph) isCandidate(f *folder) bool {
	onlyConfiguresOthers := g.parents[f.dir] && !g.hasOwnCode(f)
	return !f.isLeftOut && !onlyConfiguresOthers && !g.templates[f.dir]
}

// standsAlone reports whether a folder is applied by itself, whoever else uses it.
func (g *graph) standsAlone(f *folder) bool {
	switch {
	case f.isUnit || f.isStack:
		return true
	case g.isDeployed(f.dir):
		return false
	case !g.isCalledFromOutside(f.dir):
		return true
	}
	// A module that cannot be read is reported through its caller.
	summary, err := g.Sources.Summarize(g.finder.ctx, f.dir)
	return err == nil && (summary.HasBackend || g.rootAt(f, f.path).isPlainlyRoot(summary))
}

// isCalledFromOutside does not count the examples and tests in a module's own folder.
func (g *graph) isCalledFromOutside(dir string) bool {
	return slices.ContainsFunc(g.callers[dir], func(caller *folder) bool {
		_, isInside := tree.Within(dir, caller.dir)
		return !isInside
	})
}

// isDeployed reports whether a unit has the folder as its source. Units often lie
// below their module, so only those among its examples and tests do not count.
func (g *graph) isDeployed(dir string) bool {
	return slices.ContainsFunc(g.deployers[dir], func(unit *folder) bool {
		way, isInside := tree.Within(dir, unit.dir)
		isExample := isInside && slices.ContainsFunc(strings.Split(way, "/"), exampleFolder.MatchString)
		return !isExample && !g.isShared(unit)
	})
}
