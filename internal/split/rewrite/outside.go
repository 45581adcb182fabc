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

var (
	// relativePath matches "../values.yaml" and "${path.module}/../values.yaml".
	relativePath = regexp.MustCompile(`"(?:\$\{(?:path\.\w+|get_terragrunt_dir\(\))\}/)?(\.\.?(?:/[^"$]*)?)["$]`)
	testsFolder  = regexp.MustCompile(`(^|/)tests?(/|$)`)
)

func (p *patcher) listFiles() error {
	code, err := p.repository.CodeFiles()
	p.files = slices.Concat(p.repo.Files(), code)
	slices.Sort(p.files)
	p.files = slices.Compact(p.files)
	return err
}

// findOutsideUses looks for the files that other configurations read, in their text. That is
// quick in a large repository, and a false match only makes the split copy what it could move.
func (p *patcher) findOutsideUses() error {
	own := p.ownFolders()
	for _, name := range p.files {
		isOther := source.IsConfigFile(name) && !own[path.Dir(name)]
		if !isOther && path.Ext(name) != ".hcl" {
			continue
		}
		content, _ := p.repo.ReadFile(name)
		for _, match := range relativePath.FindAllSubmatch(content, -1) {
			p.outsideUses = append(p.outsideUses, path.Join(path.Dir(name), string(match[1])))
		}
	}
	return nil
}

// findOtherCallers asks, for each module of the roots, which roots use it and are not split.
func (p *patcher) findOtherCallers() error {
	unknown, err := p.repository.UnknownCallers()
	if err != nil {
		return err
	}
	for _, caller := range unknown {
		p.UnknownCallers = append(p.UnknownCallers, caller.Dir)
	}
	for dir := range p.ownFolders() {
		roots, err := p.repository.RootsUsing(dir)
		if err != nil {
			return err
		}
		for _, root := range roots {
			if !p.isSplit(root.Dir) {
				p.otherCallers[dir] = append(p.otherCallers[dir], root.Dir)
			}
		}
	}
	return nil
}

func (p *patcher) isSplit(dir string) bool {
	return slices.ContainsFunc(p.writers, func(w *writer) bool {
		if w.root.Unit != nil {
			return w.root.Unit.Dir == dir
		}
		return w.Old == dir
	})
}

// isShared reports whether a root that is not split may use the module in a folder.
func (p *patcher) isShared(dir string) bool {
	return len(p.otherCallers[dir]) > 0 || len(p.UnknownCallers) > 0
}

// checkNotCalled refuses a folder that has no backend and that another root calls as a module.
func (w *writer) checkNotCalled() error {
	for _, caller := range w.otherCallers[w.Old] {
		if w.root.Unit == nil && w.backend.Node == nil && !testsFolder.MatchString(caller) {
			return fmt.Errorf("%s calls this folder as a module, and would lose its workloads; "+
				"split that root instead", caller)
		}
	}
	return nil
}

// ownFolders returns the folders of the roots and of their local modules.
func (p *patcher) ownFolders() map[string]bool {
	own := map[string]bool{}
	for _, w := range p.writers {
		maps.Copy(own, w.folders)
	}
	return own
}

// checkSymlinks refuses to change a file that another configuration reaches through a link.
// If staging/main.tf links to prod/main.tf, a split of prod would take the workloads out
// of both, and the next apply of staging would delete its own.
func (p *patcher) checkSymlinks() error {
	own := p.ownFolders()
	changed := slices.Collect(maps.Keys(p.Changes))
	for _, link := range p.files {
		_, isRewritten := p.Changes[link]
		if isRewritten || !p.repo.IsLink(link) {
			continue
		}
		target, _, err := p.repo.Resolve(link)
		// A link to a root's folder, or to one above it, is only another name for that root.
		if err != nil || slices.ContainsFunc(p.writers, func(w *writer) bool { return tree.Holds(target, w.Old) }) {
			continue
		}
		isBehindLink := func(name string) bool { return tree.Holds(target, name) && p.repo.Exists(name) }
		if !slices.ContainsFunc(changed, isBehindLink) {
			continue
		}
		content, err := p.repo.ReadFile(link)
		switch isOwn := own[path.Dir(link)]; {
		case !isOwn:
			return fmt.Errorf("%s is a link to %s, which the split must change; replace the link with a copy, "+
				"so that what reads it keeps its workloads", link, target)
		case err == nil && !p.repo.Private(link):
			// This root is split too, and its half needs the file as it is now.
			p.Changes.Write(link, content)
		}
	}
	return nil
}
