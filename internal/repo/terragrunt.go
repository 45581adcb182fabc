package repo

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/terragrunt"
	"github.com/plangate/plangate/internal/tree"
)

// expandStacks puts the units that each stack would generate in the place of the stack.
// A stack that another copies is a template, and has no units of its own.
func (g *graph) expandStacks() {
	g.templates = map[string]bool{}
	stacks := slices.DeleteFunc(slices.Clone(g.folders), func(f *folder) bool { return !f.isStack })
	if len(stacks) == 0 {
		return
	}
	byDir := map[string]*folder{}
	for _, f := range g.folders {
		byDir[f.dir] = f
	}
	for _, f := range stacks {
		for _, unit := range g.Units.Stack(f.dir).Units {
			for _, template := range unit.Templates {
				g.templates[template] = true
			}
		}
	}
	for _, f := range stacks {
		if !g.templates[f.dir] {
			g.expandStack(f, byDir)
		}
		// A stack that cannot be read stays, so that checking it names the fault.
		f.isStack = g.Units.Stack(f.dir).Err != nil
	}
	g.folders = slices.DeleteFunc(g.folders, func(f *folder) bool { return len(f.files) == 0 && !f.isUnit && !f.isStack })
	slices.SortFunc(g.folders, func(a, b *folder) int { return cmp.Compare(a.path, b.path) })
}

func (g *graph) expandStack(stack *folder, byDir map[string]*folder) {
	for _, unit := range g.Units.Stack(stack.dir).Units {
		f := byDir[unit.Dir]
		if f == nil && !g.finder.ignoresFolder(g.Show(unit.Dir)) {
			f = &folder{place: place{dir: unit.Dir, path: path.Join(stack.path, tree.Relative(stack.dir, unit.Dir))}}
			byDir[unit.Dir] = f
			g.folders = append(g.folders, f)
		}
		// A nested stack that is remote, and has been generated, is found by its own file.
		if f != nil && !g.Has(path.Join(unit.Dir, terragrunt.StackFile)) {
			f.isUnit = true
			f.modules = append(f.modules, unit.Templates...)
		}
	}
}

// findUnitDependencies notes what a unit deploys, includes and reads.
func (r *Repository) findUnitDependencies(f *folder) {
	unit, err := r.Units.Read(f.dir, nil)
	f.hasUnknownSource = f.hasUnknownSource || err != nil || unit.MayDeployAny
	for _, include := range unit.Includes {
		f.includes = append(f.includes, include.File)
	}
	f.reads = append(f.reads, unit.Reads...)
	for _, assembly := range unit.Assemblies {
		if assembly.Module != "" && assembly.Module != f.dir {
			f.modules = append(f.modules, assembly.Module)
		}
		// The unit's own and generated code can call modules too.
		if mayCallLocally(assembly.Tree, assembly.AddedFiles()) {
			calls, hasUnknown := r.Sources.In(assembly.Tree).LocalCalls(r.finder.ctx, assembly.Dir)
			f.calls = append(f.calls, calls...)
			f.hasUnknownSource = f.hasUnknownSource || hasUnknown
		}
	}
}

func (g *graph) hasOwnCode(f *folder) bool {
	return slices.ContainsFunc(f.files, func(file string) bool { return !g.generatedFrom[file] })
}

// ungenerated returns the unit that a stack would generate at a path that does not exist.
func (f *Finder) ungenerated(name string) (Root, bool) {
	root, rest, err := f.nearestFolder(filepath.Clean(name))
	root.Dir = path.Join(root.Dir, rest)
	return root, err == nil && root.Units.IsUnit(root.Dir)
}

// standsFor returns the roots that a folder means when it is named: for a stack or
// a stack's template, the units that are made from it. Otherwise that is the folder itself.
func (r Root) standsFor() []Root {
	stack := r.Units.Stack(r.Dir)
	if stack != nil || r.mayBeTemplate() {
		if g, err := r.whole(); err == nil && g.templates[r.Dir] {
			return g.rootsUsing(g.deployers[r.Dir])
		}
	}
	if stack == nil || stack.Err != nil || len(stack.Units) == 0 {
		return []Root{r}
	}
	var roots []Root
	if r.Units.IsUnit(r.Dir) || r.hasFile(source.IsConfigFile) {
		roots = append(roots, r)
	}
	for _, unit := range stack.Units {
		inner := Root{Repository: r.Repository, Dir: unit.Dir, Path: tree.Relative(r.Dir, unit.Dir)}
		roots = append(roots, inner.generatedStackOrItself()...)
	}
	return roots
}

func (r Root) generatedStackOrItself() []Root {
	if r.Path == "." || r.Units.Stack(r.Dir) == nil {
		return []Root{r}
	}
	roots := r.standsFor()
	for i := range roots {
		roots[i].Path = path.Join(r.Path, roots[i].Path)
	}
	return roots
}

// mayBeTemplate spares most units a search of the whole checkout for stacks. A template
// uses values, or names files that are not found from where it lies.
func (r Root) mayBeTemplate() bool {
	if !r.Units.IsUnit(r.Dir) {
		return false
	}
	unit, err := r.Units.Read(r.Dir, nil)
	isIncomplete := func(part model.Unread) bool {
		return part.Kind == model.UnreadInclude || part.Cause == model.SourceAbsent
	}
	if err != nil || r.Units.LacksValues(r.Dir) {
		return err == nil
	}
	return slices.ContainsFunc(unit.Assemblies[0].Options.Wrapper.Unread, isIncomplete)
}

// onlyConfiguresOthers reports whether the folder's terragrunt.hcl is there to be
// included by the units below it, as in Terragrunt's older layout.
func (r Root) onlyConfiguresOthers() bool {
	if !r.Units.IsUnit(r.Dir) || r.hasFile(source.IsConfigFile) {
		return false
	}
	g, err := r.graphFrom(r.Dir)
	return err == nil && g.parents[r.Dir]
}

// Assemblies returns the root module as Terragrunt would put it together, or nothing if
// the folder is not Terragrunt's. Nothing is downloaded if fetch is nil.
func (r Root) Assemblies(fetch terragrunt.Fetch) ([]*terragrunt.Assembly, error) {
	empty := func(notice string) ([]*terragrunt.Assembly, error) {
		return []*terragrunt.Assembly{r.Units.Empty(r.Dir, notice)}, nil
	}
	switch stack := r.Units.Stack(r.Dir); {
	case stack != nil && stack.Err != nil:
		return nil, stack.Err
	case r.isShared:
		return empty("Other units include this `terragrunt.hcl`, so it is checked through them.")
	case r.Units.IsUnit(r.Dir):
		unit, err := r.Units.Read(r.Dir, fetch)
		return unit.Assemblies, err
	case stack != nil && !r.hasFile(source.IsConfigFile):
		return empty("This stack has no units, so there was nothing to check.")
	}
	return nil, nil
}

// Planned returns the files that the root's plans are made from.
func (r Root) Planned() (terragrunt.Planned, error) {
	if r.Units.IsUnit(r.Place()) {
		return r.Units.Planned(r.Dir)
	}
	return terragrunt.Planned{Tree: r.Tree, Dir: r.Dir}, nil
}

// Place is the root's path in the repository, which is part of its name. For a
// folder in Terragrunt's cache it is that of the unit.
func (r Root) Place() string {
	if unit, isCached := terragrunt.UnitOf(r.Dir); isCached {
		return unit
	}
	return r.Dir
}
