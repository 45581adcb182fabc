package rewrite

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/tree"
)

// outsideUse is a path that a configuration outside this root refers to.
type outsideUse struct {
	from, target string
	// isCall is set where the path is a module's source.
	isCall bool
}

var (
	// relativePath matches "../modules/eks" and "${path.module}/../values.yaml".
	relativePath = regexp.MustCompile(`(source"?\s*[=:]\s*)?` +
		`"(?:\$\{(?:path\.\w+|get_terragrunt_dir\(\))\}/)?(\.\.?(?:/[^"$]*)?)["$]`)
	// pathFromTop matches the sources in which Terragrunt starts from the top of the repository.
	pathFromTop = regexp.MustCompile(`source\s*=\s*"\$\{get_(?:repo_root|path_to_repo_root)\(\)\}/+([^"$]*)"`)
	testFile    = regexp.MustCompile(`(^|/)tests?/|\.(tf|tofu)test\.hcl$`)
)

// findOutsideUses reads the repository's other configurations as text. That is quick in
// a large repository, and a false match only makes the split copy what it could move.
func (w *writer) findOutsideUses() error {
	own := w.ownFolders()
	for _, name := range w.repo.Files() {
		isOther := source.IsConfigFile(name) && !own[path.Dir(name)]
		if !isOther && path.Ext(name) != ".hcl" {
			continue
		}
		content, _ := w.repo.ReadFile(name)
		for _, match := range relativePath.FindAllSubmatch(content, -1) {
			target := path.Join(path.Dir(name), string(match[2]))
			w.outsideUses = append(w.outsideUses, outsideUse{from: name, target: target, isCall: len(match[1]) > 0})
		}
		for _, match := range pathFromTop.FindAllSubmatch(content, -1) {
			target := path.Clean(string(match[1]))
			w.outsideUses = append(w.outsideUses, outsideUse{from: name, target: target, isCall: true})
		}
	}
	return nil
}

// checkNotCalled refuses a folder that has no backend and that another root calls as a module.
func (w *writer) checkNotCalled() error {
	for _, use := range w.outsideUses {
		callsRoot := use.isCall && use.target == w.Old && !testFile.MatchString(use.from)
		if callsRoot && w.backend.block == nil {
			return fmt.Errorf("%s calls this folder as a module, and would lose its workloads; "+
				"split that root instead", use.from)
		}
	}
	return nil
}

// ownFolders returns the folders of the root and of its local modules.
func (w *writer) ownFolders() map[string]bool {
	own := map[string]bool{}
	for _, h := range w.halves() {
		own[h.Dir] = true
	}
	return own
}

// checkSymlinks refuses to change a file that another configuration reaches through a link.
// If staging/main.tf links to prod/main.tf, a split of prod would take the workloads out
// of both, and the next apply of staging would delete its own.
func (w *writer) checkSymlinks() error {
	own := w.ownFolders()
	changed := slices.Collect(maps.Keys(w.Changes))
	for _, link := range w.repo.Files() {
		_, isRewritten := w.Changes[link]
		if isRewritten || own[path.Dir(link)] || !w.repo.IsLink(link) {
			continue
		}
		target, _, err := w.repo.Resolve(link)
		// A link to the root's folder, or to one above it, is only another name for this root.
		if err != nil || tree.Holds(target, w.Old) {
			continue
		}
		isBehindLink := func(name string) bool { return tree.Holds(target, name) && w.repo.Exists(name) }
		if slices.ContainsFunc(changed, isBehindLink) {
			return fmt.Errorf("%s is a link to %s, which the split must change; replace the link with a copy, "+
				"so that what reads it keeps its workloads", link, target)
		}
	}
	return nil
}
