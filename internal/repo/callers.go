package repo

import (
	"path"
	"slices"
)

// Caller is a folder that uses another as a module.
type Caller struct {
	Dir string
	// IsUnit is set for a Terragrunt unit.
	IsUnit bool
}

// UnknownCallers lists the folders that could call any module, because a source
// there is not known. Whoever changes a module must count them among its callers.
func (r *Repository) UnknownCallers() ([]Caller, error) {
	g, err := r.whole()
	if err != nil {
		return nil, err
	}
	var callers []Caller
	for _, f := range g.folders {
		if f.hasUnknownSource {
			callers = append(callers, Caller{Dir: f.dir, IsUnit: f.isUnit})
		}
	}
	return callers, nil
}

// CodeFiles lists the Terraform files of the whole checkout, and the configuration of its units.
func (r *Repository) CodeFiles() ([]string, error) {
	g, err := r.whole()
	if err != nil {
		return nil, err
	}
	var files []string
	for _, f := range g.folders {
		files = append(files, f.files...)
		if f.isUnit {
			files = append(files, path.Join(f.dir, "terragrunt.hcl"))
		}
	}
	return files, nil
}

// Roots lists the roots of the whole checkout, without those of the clones in it.
func (r *Repository) Roots() ([]Root, error) {
	g, err := r.whole()
	if err != nil {
		return nil, err
	}
	var roots []Root
	for _, f := range g.roots() {
		roots = append(roots, g.rootAt(f, f.dir))
	}
	return roots, nil
}

// RootsUsing lists the roots that are the folder, or that call or deploy it through any number of modules.
func (r *Repository) RootsUsing(dir string) ([]Root, error) {
	g, err := r.whole()
	if err != nil || g.byDir[dir] == nil {
		return nil, err
	}
	// A terragrunt.hcl that others include deploys nothing itself.
	isShared := func(root Root) bool { return root.isShared }
	return slices.DeleteFunc(g.rootsUsing([]*folder{g.byDir[dir]}), isShared), nil
}

// RootsReading lists the roots that use a file, be it through a link, a module call or a Terragrunt include.
func (r *Repository) RootsReading(file string) ([]Root, error) {
	g, err := r.whole()
	if err != nil {
		return nil, err
	}
	return g.rootsUsing(g.readers(file)), nil
}

func (g *graph) rootsUsing(folders []*folder) []Root {
	users := reachable(folders, func(f *folder) []*folder { return slices.Concat(g.callers[f.dir], g.deployers[f.dir]) })
	var roots []Root
	for _, f := range g.roots() {
		if users[f] {
			roots = append(roots, g.rootAt(f, f.dir))
		}
	}
	return roots
}

// reachable returns the folders, and all that steps lead to from them.
func reachable(queue []*folder, step func(*folder) []*folder) map[*folder]bool {
	all := map[*folder]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if f := queue[0]; !all[f] {
			all[f] = true
			queue = append(queue, step(f)...)
		}
	}
	return all
}
