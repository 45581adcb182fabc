// Package rewrite turns a placed graph into changes to the repository: the old root
// without what moves, and the new root with it.
package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/tree"
)

// Suffix ends the names of the new root, its state and its workspaces.
const Suffix = "workloads"

var sides = []graph.Side{graph.Old, graph.New}

// Options are what cannot be read from the root module.
type Options struct {
	// NewRoot is the new root's folder in the repository. Empty means beside the old one.
	NewRoot string
	// Backend completes the old root's backend, and NewBackend overrides the new one's.
	// Each value is KEY=VALUE or a file on disk, as init's -backend-config takes them.
	Backend, NewBackend []string
	// Pins gives a moved resource a version argument, by the resource's address.
	Pins map[string]string
}

// Result is the split's code, and what its reader must be told.
type Result struct {
	Changes tree.Changes
	// Old and New are the roots' folders in the repository.
	Old, New string
	State    State
	// Reader is the address of the data source by which the new root reads the old one's outputs.
	Reader string
	// Environments says how the team runs each root.
	Environments []manifest.Environment
	// Outputs names the outputs that the new root reads.
	Outputs []string
	// CopiedByScript maps each ignored, filtered or generated file that the new root needs to its
	// place there. Such a file may hold secrets, so it stays out of the patch.
	CopiedByScript map[string]string
	// Forks maps a module that others share to the copy that the old root now calls.
	Forks map[string]string
	// Pinned lists the resources that were given the version in Options.Pins.
	Pinned []string
	// Providers is the new root's provider blocks, with the blocks that they use.
	Providers []byte
}

type writer struct {
	*Result
	*graph.Graph
	ctx     context.Context
	repo    *tree.WorkTree
	options Options
	backend *backend

	// uses are the paths in this root and its modules, and outsideUses those in the rest of the repository.
	outsideUses []outsideUse
	uses        []*pathUse
	// dirs holds each local module's folder on each side.
	dirs        map[half]string
	claimedDirs map[string]bool
	// tfvars holds the old root's variable files by path.
	tfvars map[string]*hcledit.File
	// editors holds each half's files by their path from its folder.
	editors map[half]map[string]*editor
}

// half is what one side has of a module: a part of a divided one, or all of any other.
type half struct {
	*graph.Module
	side graph.Side
}

type editor struct {
	*hcledit.Editor
	// isEmpty is set while none of the file's blocks remain.
	isEmpty bool
}

// Write returns the changes.
func Write(ctx context.Context, repo *tree.WorkTree, g *graph.Graph, options Options) (*Result, error) {
	w := &writer{
		Result: &Result{
			Changes:        tree.Changes{},
			Old:            g.Root.Dir,
			New:            cmp.Or(options.NewRoot, defaultNewRoot(g.Root.Dir)),
			CopiedByScript: map[string]string{},
			Forks:          map[string]string{},
		},
		Graph:       g,
		ctx:         ctx,
		repo:        repo,
		options:     options,
		dirs:        map[half]string{},
		claimedDirs: map[string]bool{},
		tfvars:      map[string]*hcledit.File{},
		editors:     map[half]map[string]*editor{},
	}
	steps := []func() error{
		w.checkNewRoot, w.findBackend, w.deriveBackend,
		w.readVariableFiles, w.findOutsideUses, w.checkNotCalled, w.findPathUses, w.placeModules,
		w.filterBlocks, w.writeCrossings, w.writeBackend, w.followPaths, w.writeModules,
		w.writeVariableFiles, w.writeLockFiles, w.writeDotFiles, w.checkSymlinks,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return w.Result, nil
}

// defaultNewRoot is beside the old root, or inside one that is the top of its repository.
func defaultNewRoot(dir string) string {
	if dir == "." {
		return Suffix
	}
	return dir + "-" + Suffix
}

func (w *writer) checkNewRoot() error {
	isInUse := slices.ContainsFunc(w.repo.Files(), func(name string) bool {
		// A rollback leaves an empty state behind.
		return tree.Holds(w.New, name) && !isState(name)
	})
	if isInUse || tree.Holds(w.New, w.Old) {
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

// edit returns the editor for one of a half's files.
func (w *writer) edit(h half, file *hcledit.File) *editor {
	if w.editors[h] == nil {
		w.editors[h] = map[string]*editor{}
	}
	name := tree.Relative(h.Dir, file.Name)
	if w.editors[h][name] == nil {
		w.editors[h][name] = &editor{Editor: file.Edit()}
	}
	return w.editors[h][name]
}

// appendTo adds blocks to the file of a half that has the first of the names, or else to a new one.
func (w *writer) appendTo(h half, blocks string, names ...string) {
	for _, name := range names {
		if e := w.editors[h][name]; e != nil {
			e.Append(blocks)
			e.isEmpty = false
			return
		}
	}
	empty, _ := hcledit.Parse(path.Join(h.Dir, names[0]), nil)
	w.edit(h, empty).Append(blocks)
}

// writeModules records the edited files of every half.
func (w *writer) writeModules() error {
	for _, h := range w.halves() {
		for _, name := range slices.Sorted(maps.Keys(w.editors[h])) {
			if !source.IsConfigFile(name) {
				continue
			}
			if err := w.writeFile(h, w.editors[h][name]); err != nil {
				return err
			}
		}
	}
	w.Providers = w.providersFile()
	return nil
}

func (w *writer) writeFile(h half, e *editor) error {
	target := path.Join(w.dirs[h], path.Base(e.Name))
	isInPlace := target == e.Name
	if isInPlace && !h.Divided {
		if e.Changed() {
			return fmt.Errorf("%s would need other paths or another workspace name in the new root, but it is shared; "+
				"put the new root beside the old one, or pass the value in as a variable", e.Name)
		}
		return nil
	}
	if e.isEmpty {
		if isInPlace && len(e.Body.Blocks) > 0 && w.repo.Exists(target) {
			w.Changes[target] = nil
		}
		return nil
	}
	content := e.Bytes()
	if _, err := hcledit.Parse(target, content); err != nil {
		return fmt.Errorf("internal error: the edited file is not valid (%w); please report it", err)
	}
	before, err := w.repo.ReadFile(e.Name)
	if err == nil && isInPlace && slices.Equal(before, content) {
		return nil
	}
	if err == nil && w.repo.Private(e.Name) {
		return fmt.Errorf("%s has blocks that the split must change or copy, but git ignores or filters it; "+
			"commit it in clear or move it away", e.Name)
	}
	w.Changes.Write(target, content)
	return nil
}

// unique returns the name, with a number after it if it is taken.
func unique(name string, isTaken func(string) bool) string {
	candidate := name
	for n := 2; isTaken(candidate); n++ {
		candidate = name + "_" + strconv.Itoa(n)
	}
	return candidate
}
