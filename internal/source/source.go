// Package source reads a root module's HCL into the model.
//
// Source comes from pull requests, so it is untrusted: the reader runs nothing,
// downloads nothing, stays inside its Tree and within the limits below, and
// never puts source text in an error.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
)

const manifestPath = ".terraform/modules/modules.json"

// ErrNoFiles means that a folder holds no Terraform files.
var ErrNoFiles = errors.New("there are no .tf, .tf.json or .tofu files here")

// Error says why source cannot be read.
type Error struct {
	Position finding.Position
	Cause    string
	wrapped  error
}

func (e *Error) Error() string {
	if e.Position.File == "" {
		return e.Cause
	}
	return text.Line(e.Position.String()) + ": " + e.Cause
}

func (e *Error) Unwrap() error { return e.wrapped }

func failure(position finding.Position, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &Error{Position: position, Cause: err.Error(), wrapped: err}
}

// Reader reads the root modules of one tree. It keeps the files that it has
// parsed, since roots share modules.
type Reader struct {
	tree    *Tree
	catalog *catalog.Catalog
	files   map[string]*parsedFile
	// kept counts the tokens in files.
	kept int
}

type parsedFile struct {
	blocks []block
	load   load
	err    error
}

// NewReader returns a reader of the tree.
func NewReader(tree *Tree, known *catalog.Catalog) *Reader {
	return &Reader{tree: tree, catalog: known, files: map[string]*parsedFile{}}
}

// trim forgets the parsed files once they are many. Each root has a limit, but
// a tree may have any number of roots.
func (r *Reader) trim() {
	if r.kept > maxFileTokens {
		clear(r.files)
		r.kept = 0
	}
}

// Options say how to read a root module.
type Options struct {
	// OpenTofu makes .tofu files count, each in place of its .tf namesake.
	OpenTofu bool
	// Values are set after those in the root module's own tfvars files.
	Values []Values
}

// Reading is a root module as one of the two programs reads it.
type Reading struct {
	*model.Root
	// SawTofu is set when a module has .tofu files, so that the readings differ.
	SawTofu bool
}

// Read reads the root module in a folder of the tree.
func (r *Reader) Read(ctx context.Context, dir string, options Options) (Reading, error) {
	root, err := r.tree.dir(dir)
	if err != nil {
		return Reading{}, failure(finding.Position{File: r.tree.Show(dir)}, err)
	}
	r.trim()
	l := &loader{Reader: r, ctx: ctx, root: root, openTofu: options.OpenTofu, modules: map[string]*model.Module{}, sizes: map[*model.Module]int{}}
	l.readManifest()
	module, err := l.module(root, nil)
	if err != nil {
		return Reading{SawTofu: l.sawTofu}, err
	}
	variables, err := r.variables(root, module, options.Values)
	if err != nil {
		return Reading{}, err
	}
	locked, err := r.locked(root)
	return Reading{SawTofu: l.sawTofu, Root: &model.Root{Module: module, Variables: variables, Locked: locked, ReadFile: l.readFile}}, err
}

// loader follows the module calls of one root.
type loader struct {
	*Reader
	ctx       context.Context
	root      string
	openTofu  bool
	sawTofu   bool
	downloads map[string]download
	// modules is keyed by folder. A nil entry is a module that is being read.
	modules map[string]*model.Module
	sizes   map[*model.Module]int

	// load counts what is read, and ahead what is parsed before it is needed.
	load, ahead load
}

// download is an entry of the manifest that terraform init writes.
type download struct{ Key, Source, Version, Dir string }

// readManifest leaves the list empty if there is none to read, so that remote
// modules count as not downloaded.
func (l *loader) readManifest() {
	var manifest struct{ Modules []download }
	l.downloads = map[string]download{}
	if content, err := l.readFile(manifestPath); err == nil && json.Unmarshal(content, &manifest) == nil {
		for _, entry := range manifest.Modules {
			l.downloads[entry.Key] = entry
		}
	}
}

func (l *loader) readFile(name string) ([]byte, error) {
	if path.IsAbs(name) || strings.HasPrefix(name, "~") {
		return nil, errOutside
	}
	content, err := l.tree.file(l.root + "/" + name)
	if err != nil {
		return nil, err
	}
	return text.Decode(content)
}

// module reads the module in a folder; calls is the way there from the root.
func (l *loader) module(dir string, calls []string) (*model.Module, error) {
	m, names, err := l.decode(l.ctx, dir, l.openTofu)
	l.sawTofu = l.sawTofu || slices.ContainsFunc(names, isTofu)
	if err != nil {
		return nil, err
	}
	if err := l.load.add(m.load); err != nil {
		return nil, failure(finding.Position{File: l.tree.Show(dir)}, err)
	}
	relative, _ := filepath.Rel(l.root, dir)
	m.Dir = filepath.ToSlash(relative)

	l.parseAhead(l.ctx, l.children(dir, m.decoded), &l.ahead)
	l.modules[dir] = nil
	size := 1
	for _, name := range slices.Sorted(maps.Keys(m.Calls)) {
		c := m.Calls[name]
		if c.Module, err = l.follow(dir, c, m.versions[name], append(slices.Clip(calls), name)); err != nil {
			return nil, err
		}
		if size += max(l.sizes[c.Module], 1); size > maxModules {
			return nil, &Error{Position: c.Position, Cause: fmt.Sprintf("the module calls fan out to more than the limit of %d modules", maxModules)}
		}
	}
	l.modules[dir], l.sizes[m.Module] = m.Module, size
	return m.Module, nil
}

// localDir returns the folder that a local source names.
func (r *Reader) localDir(from, source string) (string, error) {
	return r.tree.dir(path.Join(from, strings.ReplaceAll(source, `\`, "/")))
}

// follow returns a call's module: from its files, else from the catalogue.
func (l *loader) follow(from string, c *model.Call, constraint string, calls []string) (*model.Module, error) {
	if err := context.Cause(l.ctx); err != nil {
		return nil, err
	}
	if len(calls) > maxModuleDepth {
		return nil, &Error{Position: c.Position, Cause: fmt.Sprintf("modules nest deeper than the limit of %d levels", maxModuleDepth)}
	}
	dir, err := "", fs.ErrNotExist
	if c.Local() {
		dir, err = l.localDir(from, c.Source)
	} else if d, ok := l.downloads[strings.Join(calls, ".")]; ok && catalog.SameSource(d.Source, c.Source) &&
		(constraint == "" || catalog.Allows(d.Version, []string{constraint})) {
		dir, err = l.localDir(l.root, d.Dir)
	}
	if err == nil {
		known, seen := l.modules[dir]
		if seen && known == nil {
			return nil, &Error{Position: c.Position, Cause: "this module call leads back to a module that is calling it"}
		}
		if !seen {
			known, err = l.module(dir, calls)
		}
		if !errors.Is(err, ErrNoFiles) {
			return known, err
		}
	}
	if entry, ok := l.catalog.Module(c.Source, constraint, slices.Collect(maps.Keys(c.Body()))); ok {
		return outline(entry, c)
	}
	return &model.Module{Basis: model.Missing}, nil
}
