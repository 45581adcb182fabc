package source

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/plangate/plangate/internal/finding"
)

const maxFolders = 500_000

// Target is a folder to check.
type Target struct {
	Dir string
	// Reusable marks a child module, whose providers its caller would supply.
	Reusable bool
}

// Target classifies a folder that the user named. It is a root unless it
// plainly is not.
func (r *Reader) Target(dir string) Target {
	m, _, err := r.decode(context.Background(), dir, true)
	return Target{Dir: dir, Reusable: err == nil && (r.isChild(dir, m.decoded) || r.isCalled(dir, m.decoded))}
}

// Targets finds the modules in and below a folder, leaving out those that are
// checked through their callers. One that cannot be read is listed too, so that
// reading it reports the cause.
func (r *Reader) Targets(top string) ([]Target, error) {
	dirs, err := r.folders(top, maxFolders)
	if err != nil {
		return nil, err
	}
	modules, called := r.survey(dirs)

	var targets []Target
	covered := map[string]bool{}
	var cover func(dir string)
	cover = func(dir string) {
		if m, ok := modules[dir]; ok && !covered[dir] {
			covered[dir] = true
			for _, child := range m.children {
				cover(child)
			}
		}
	}
	for _, dir := range dirs {
		switch m, readable := modules[dir]; {
		case !readable && !called[dir]:
			targets = append(targets, Target{Dir: dir})
		case !readable:
		case !called[dir] || m.standsAlone:
			targets = append(targets, Target{dir, m.reusable})
			cover(dir)
		}
	}
	// What no target reaches is called only from within a cycle.
	for _, dir := range dirs {
		if _, readable := modules[dir]; readable && !covered[dir] {
			targets = append(targets, Target{Dir: dir})
			cover(dir)
		}
	}
	if len(targets) == 0 {
		return nil, failure(finding.Position{File: r.tree.Show(top)}, ErrNoFiles)
	}
	return targets, nil
}

// sketch is what a survey keeps of a module, since a tree's syntax may not fit
// in memory.
type sketch struct {
	children []string
	// standsAlone marks a module that is applied by itself even if another calls it.
	standsAlone, reusable bool
}

// survey returns the folders' modules, where they can be read, and the folders
// that those call.
func (r *Reader) survey(dirs []string) (modules map[string]sketch, called map[string]bool) {
	const atOnce = 32
	modules, called = map[string]sketch{}, map[string]bool{}
	for batch := range slices.Chunk(dirs, atOnce) {
		r.trim()
		r.parseAhead(context.Background(), batch, &load{})
		for _, dir := range batch {
			m, _, err := r.decode(context.Background(), dir, true)
			if err != nil {
				continue
			}
			modules[dir] = sketch{
				children:    r.children(dir, m.decoded),
				standsAlone: m.hasBackend || len(m.Providers) > 0 && len(r.tfvars(dir)) > 0,
				reusable:    r.isChild(dir, m.decoded) || m.hasInterface() && r.isBare(dir, m.decoded),
			}
			for _, child := range modules[dir].children {
				called[child] = true
			}
		}
	}
	return modules, called
}

func (r *Reader) children(dir string, m decoded) []string {
	var children []string
	for _, c := range m.Calls {
		if child, err := r.localDir(dir, c.Source); err == nil && c.Local() {
			children = append(children, child)
		}
	}
	return children
}

// folders lists the folders with configuration files, without following links
// or entering downloads and caches.
func (r *Reader) folders(top string, limit int) ([]string, error) {
	skipped := []string{".git", ".terraform", ".terragrunt-cache", "node_modules"}
	var found []string
	for queue, count := []string{top}, 0; len(queue) > 0; queue, count = queue[1:], count+1 {
		names, err := r.tree.store.list(queue[0])
		if count == limit {
			err = fmt.Errorf("there are more than the limit of %d folders", limit)
		}
		if err != nil {
			return nil, failure(finding.Position{File: r.tree.Show(queue[0])}, err)
		}
		configured := false
		for _, name := range names {
			mode, _, _ := r.tree.store.stat(path.Join(queue[0], name))
			if mode.IsDir() && !slices.Contains(skipped, name) {
				queue = append(queue, path.Join(queue[0], name))
			}
			configured = configured || !mode.IsDir() && stem(name) != ""
		}
		if configured {
			found = append(found, queue[0])
		}
	}
	slices.Sort(found)
	return found, nil
}
