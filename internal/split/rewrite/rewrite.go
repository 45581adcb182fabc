// Package rewrite turns placed graphs into changes to the repository: each old root
// without what moves, a new root with it, and the other roots that read what moves.
package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/tree"
)

// Suffix ends the names of the new root, its state and its workspaces.
const Suffix = "workloads"

var sides = []graph.Side{graph.Old, graph.New}

// Root is one of the root modules that are split.
type Root struct {
	*graph.Graph
	OpenTofu bool
	// Unit is nil unless a wrapper such as Terragrunt deploys the module.
	Unit *Unit
}

// Options are what cannot be read from the root modules.
type Options struct {
	// NewRoot is the new root's folder in the repository. Empty means beside the old one.
	NewRoot string
	// Backend completes the old root's backend, and NewBackend overrides the new one's.
	// Each value is KEY=VALUE or a file on disk, as init's -backend-config takes them.
	Backend, NewBackend []string
	// Pins gives a moved resource a version argument, by the resource's address.
	Pins map[string]string
}

// Patch is the split's code, and what its reader must be told.
type Patch struct {
	Changes tree.Changes
	// Results has one entry for each root, in order.
	Results []*Result
	// Copies holds, by their new paths, the files that a new root needs and that may hold
	// secrets. They stay out of the patch.
	Copies map[string]manifest.Copy
	// Forks are the modules that were copied, because not all their callers are split.
	Forks []Fork
	// UnknownCallers are the folders with a source that is not known, and so could be any module.
	UnknownCallers []string
	// Readers are the data sources elsewhere in the repository that read an output which moves.
	Readers []Reader
	// UnreadReaders are the folders that read some state, and whose code could not be read or edited.
	UnreadReaders []string
}

// Result describes the split of one root.
type Result struct {
	// Old and New are the roots' folders in the repository.
	Old, New string
	State    State
	// Reader is the address of the data source by which the new root reads the old one's
	// outputs. It is empty if there is none.
	Reader string
	// Environments says how the team runs each root.
	Environments []manifest.Environment
	// Outputs names the outputs that the new root reads, and Secrets holds those that are or may be sensitive.
	Outputs []string
	Secrets []Secret
	// Pinned lists the resources that were given the version in Options.Pins.
	Pinned []string
	// Providers is the new root's provider blocks, with the blocks that they use.
	Providers []byte
}

// patcher holds what the writers of all the roots share.
type patcher struct {
	*Patch
	ctx        context.Context
	repo       *tree.WorkTree
	repository *repo.Repository
	options    Options
	writers    []*writer

	// files are those that git does not ignore, and the code that it does.
	files []string
	// outsideUses are the paths that the rest of the repository refers to.
	outsideUses []string
	// otherCallers holds, for a module's folder, the roots that may use it and are not split.
	otherCallers map[string][]string
	// dividedDirs holds the folder of each half of a divided module, which all its calls share.
	dividedDirs map[dividedHalf]string
	claimedDirs map[string]bool
	// written holds the content that a half gave each file of a divided module.
	written map[string][]byte
}

// writer writes the two halves of one root.
type writer struct {
	*patcher
	*Result
	*graph.Graph
	root    Root
	backend *backend
	link    link
	// stateFile names the new root's file for the link, and markedLocals are the locals there that restore marks.
	stateFile    string
	markedLocals []string
	// rootNames holds what was added to the root module.
	rootNames addedNames

	// uses are the paths in this root and its modules.
	uses []*pathUse
	// folders holds those of the root and of its local modules, before the patch.
	folders map[string]bool
	// dirs holds each local module's folder on each side.
	dirs map[half]string
	// varFiles lists the old root's var files, and tfvars holds those that were parsed.
	varFiles []string
	tfvars   map[string]*hcledit.File
	// stateValues holds what is added to the twin of a var file, by the path of the old one.
	stateValues map[string]Settings
	// editors holds each half's files by their path from its folder.
	editors map[half]map[string]*editor
}

// half is what one side has of a module: a part of a divided one, or all of any other.
type half struct {
	*graph.Module
	side graph.Side
}

// Write returns the changes.
func Write(
	ctx context.Context, work *tree.WorkTree, repository *repo.Repository, roots []Root, options Options,
) (*Patch, error) {
	p := &patcher{
		Patch:        &Patch{Changes: tree.Changes{}, Copies: map[string]manifest.Copy{}},
		ctx:          ctx,
		repo:         work,
		repository:   repository,
		options:      options,
		otherCallers: map[string][]string{},
		dividedDirs:  map[dividedHalf]string{},
		claimedDirs:  map[string]bool{},
		written:      map[string][]byte{},
	}
	for _, root := range roots {
		p.addWriter(root)
	}
	steps := []func() error{
		p.listFiles,
		p.each((*writer).checkNewRoot), p.each((*writer).readState), p.each((*writer).checkStatesAreFree),
		p.findOutsideUses, p.findOtherCallers,
		p.each((*writer).checkNotCalled), p.each((*writer).findPathUses), p.each((*writer).placeModules),
		p.each((*writer).filterBlocks), p.each((*writer).writeCrossings), p.each((*writer).writeLink),
		p.each((*writer).followPaths), p.each((*writer).writeModules),
		p.each((*writer).writeVariableFiles), p.each((*writer).writeLockFiles), p.each((*writer).writeDotFiles),
		p.each((*writer).copyUnitFiles), p.protectTwins, p.repointReaders, p.checkSymlinks,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p.Patch, nil
}

func (p *patcher) addWriter(root Root) {
	old := root.Root.Dir
	result := &Result{Old: old, New: cmp.Or(p.options.NewRoot, p.defaultNewRoot(old))}
	p.Results = append(p.Results, result)
	p.claimedDirs[result.New] = true
	w := &writer{
		patcher:     p,
		Result:      result,
		Graph:       root.Graph,
		root:        root,
		rootNames:   addedNames{},
		stateValues: map[string]Settings{},
		dirs:        map[half]string{},
		tfvars:      map[string]*hcledit.File{},
		editors:     map[half]map[string]*editor{},
		folders:     map[string]bool{},
	}
	for _, h := range w.halves() {
		w.folders[h.Dir] = true
	}
	p.writers = append(p.writers, w)
}

// each returns a step that every root takes before any takes the next.
func (p *patcher) each(step func(*writer) error) func() error {
	return func() error {
		for _, w := range p.writers {
			if err := step(w); err != nil {
				return err
			}
		}
		return nil
	}
}

// defaultNewRoot is beside the old root, or inside one that is the top of its repository.
func (p *patcher) defaultNewRoot(dir string) string {
	switch {
	case dir != ".":
		return suffixName(dir)
	case p.hasFiles(Suffix):
		return suffixName("cluster")
	}
	return Suffix
}

// hasFiles does not count a state, since a rollback leaves an empty one behind.
func (p *patcher) hasFiles(dir string) bool {
	return slices.ContainsFunc(p.repo.Files(), func(name string) bool { return tree.Holds(dir, name) && !isState(name) })
}

func (w *writer) checkNewRoot() error {
	if w.hasFiles(w.New) || tree.Holds(w.New, w.Old) {
		return fmt.Errorf("%s already has files; name a new folder with --new-root", w.New)
	}
	return nil
}

// halves lists the local modules that each side has.
func (w *writer) halves() (all []half) {
	for m := range w.Root.All() {
		for _, side := range sides {
			if m.Local && m.Dir != "" && m.On(side) {
				all = append(all, half{m, side})
			}
		}
	}
	return all
}
