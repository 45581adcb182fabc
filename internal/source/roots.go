package source

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
)

// Target is a folder to check.
type Target struct {
	Dir string
	// Reusable marks a child module, whose providers its caller would supply.
	Reusable bool
}

// Target classifies a folder that the user named. It is a root unless it
// plainly is not.
func (r *Reader) Target(dir string) Target {
	m, _, err := r.decode(dir, true)
	return Target{Dir: dir, Reusable: err == nil && isChild(dir, m.decoded)}
}

func isChild(dir string, m decoded) bool {
	configures := slices.ContainsFunc(m.Providers, func(p *model.Provider) bool { return len(p.Body) > 0 })
	return !configures && !m.hasBackend && (m.takesAliases || slices.Contains(strings.Split(path.Dir(dir), "/"), "modules"))
}

// Targets finds the modules in and below a folder, leaving out those that are
// checked through their callers. One that cannot be read is listed, so that
// reading it reports the cause.
func (r *Reader) Targets(top string) ([]Target, error) {
	dirs, err := r.folders(top)
	if err != nil {
		return nil, err
	}
	modules, called := map[string]decoded{}, map[string]bool{}
	for _, dir := range dirs {
		m, _, err := r.decode(dir, true)
		if err != nil {
			continue
		}
		modules[dir] = m.decoded
		for _, c := range m.Calls {
			if child, err := r.localDir(dir, c.Source); err == nil && c.Local() {
				called[child] = true
			}
		}
	}

	var targets []Target
	covered := map[string]bool{}
	var cover func(dir string)
	cover = func(dir string) {
		if m, ok := modules[dir]; ok && !covered[dir] {
			covered[dir] = true
			for _, c := range m.Calls {
				if child, err := r.localDir(dir, c.Source); err == nil && c.Local() {
					cover(child)
				}
			}
		}
	}
	for _, dir := range dirs {
		m, readable := modules[dir]
		_, _, noLock := r.tree.resolve(path.Join(dir, lockFile))
		deployed := m.hasBackend || len(r.tfvars(dir)) > 0
		switch {
		case !readable:
			targets = append(targets, Target{Dir: dir})
		case !called[dir] || m.hasBackend || deployed && len(m.Providers) > 0:
			hasInterface := len(m.Variables)+len(m.Outputs) > 0
			targets = append(targets, Target{dir, isChild(dir, m) || len(m.Providers) == 0 && hasInterface && !deployed && noLock != nil})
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

// folders lists the folders with configuration files, without following links
// or entering downloads and caches.
func (r *Reader) folders(top string) ([]string, error) {
	const maxFolders = 500_000
	skipped := []string{".git", ".terraform", ".terragrunt-cache", "node_modules"}
	var found []string
	for queue, count := []string{top}, 0; len(queue) > 0; queue, count = queue[1:], count+1 {
		names, err := r.tree.store.list(queue[0])
		if count == maxFolders {
			err = fmt.Errorf("there are more than the limit of %d folders", maxFolders)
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
