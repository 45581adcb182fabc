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
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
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

// Reader reads the root modules of one tree. It is safe for concurrent use.
type Reader struct {
	tree    *tree.Tree
	catalog *catalog.Catalog
	cache   *parseCache
}

// NewReader returns a reader of the tree.
func NewReader(files *tree.Tree, known *catalog.Catalog) *Reader {
	return &Reader{tree: files, catalog: known, cache: &parseCache{}}
}

// In returns a reader of another tree that shares this one's parsed files.
func (r *Reader) In(files *tree.Tree) *Reader {
	return &Reader{tree: files, catalog: r.catalog, cache: r.cache}
}

// Options say how to read a root module.
type Options struct {
	// OpenTofu makes .tofu files count, each in place of its .tf namesake.
	OpenTofu bool
	// Values are set after those in the root module's own tfvars files.
	Values []Values
	// Planned, unless nil, holds a plan's variables. No tfvars file is then read.
	Planned map[string]model.Expr
	// Fetched holds, for each module that was fetched, the folder outside the tree that has it.
	Fetched map[Remote]string
	// Wrapper and Remote come from a program such as Terragrunt.
	Wrapper model.Wrapper
	Remote  *RemoteModule
}

// Reading is a root module as one of the two programs reads it.
type Reading struct {
	*model.Root
	Summary Summary
	// SawTofu is set when a module has .tofu files, so that the readings differ.
	SawTofu bool
	// KnowsRemote is set when the catalogue describes the options' remote module.
	KnowsRemote bool

	tree *tree.Tree
}

// Unkept returns an error that names a file which was needed from an archive and
// could not be held in memory. Call it after tracing, which is when file() reads.
func (r Reading) Unkept() error {
	name, err := r.tree.Unkept()
	if err != nil {
		return failure(finding.Position{File: name}, err)
	}
	return nil
}

// Read reads the root module in a folder of the tree.
func (r *Reader) Read(ctx context.Context, dir string, options Options) (Reading, error) {
	root, err := r.tree.Dir(dir)
	if err != nil {
		return Reading{}, failure(finding.Position{File: r.tree.Show(dir)}, err)
	}
	l := &loader{
		folders: r.folders(ctx, options.OpenTofu),
		root:    root,
		fetched: options.Fetched,
		modules: map[string]*model.Module{},
		sizes:   map[*model.Module]int{},
	}
	m, err := l.decode(root, finding.Position{})
	reading := Reading{Summary: m.summary(), tree: r.tree}
	if err == nil {
		reading.Root = &model.Root{Module: m.Module, ReadFile: l.readFile, ParseTemplate: ParseTemplate}
		reading.VariablesRead = map[string]bool{}
		err = l.complete(&reading, m, options)
	}
	reading.SawTofu = l.sawTofu
	return reading, err
}

// complete adds all that lies outside the root module's own files. The variables
// come before the calls, whose sources they may choose.
func (l *loader) complete(reading *Reading, m decoded, options Options) (err error) {
	root := reading.Root
	reading.KnowsRemote, err = l.wrap(root, options)
	if err != nil {
		return err
	}
	root.Variables = options.Planned
	if options.Planned == nil {
		if err := l.setVariables(root, l.root, options.Values); err != nil {
			return err
		}
		applyInputs(root)
		l.rootCalls = root.Module.Calls
	}
	root.Locked, err = l.locked(l.root)
	if err != nil {
		return err
	}
	l.readManifest()
	l.origins = newOriginReader(l.ctx, root)
	return l.followCalls(l.root, m, nil, finding.Position{})
}

// loader follows the module calls of one root.
type loader struct {
	*folders
	root      string
	downloads map[string]download
	fetched   map[Remote]string
	origins   *originReader
	// rootCalls is nil where a plan decides what each call is.
	rootCalls map[string]*model.Call
	// modules is keyed by folder. A nil entry is a module that is being read.
	modules map[string]*model.Module
	// sizes counts the modules in and below each, once for every call.
	sizes map[*model.Module]int
}

// download is an entry of the manifest that terraform init writes.
type download struct{ Key, Source, Version, Dir string }

// readManifest leaves the list empty if there is none to read, so that remote
// modules count as not downloaded.
func (l *loader) readManifest() {
	l.downloads = map[string]download{}
	content, err := l.readFile(manifestPath)
	if err != nil {
		return
	}
	var manifest struct{ Modules []download }
	if json.Unmarshal(content, &manifest) != nil {
		return
	}
	for _, entry := range manifest.Modules {
		l.downloads[entry.Key] = entry
	}
}

func (l *loader) readFile(name string) ([]byte, error) {
	if path.IsAbs(name) || strings.HasPrefix(name, "~") {
		return nil, tree.ErrOutside
	}
	content, err := l.tree.ReadFile(l.root + "/" + name)
	if err != nil {
		return nil, err
	}
	return text.Decode(content)
}

// followCalls reads the modules that the one in a folder calls; calls is the way
// there from the root. A downloaded module is in nobody's repository, so its
// findings point at the call that brought it in, which is downloadedAt.
func (l *loader) followCalls(dir string, m decoded, calls []string, downloadedAt finding.Position) error {
	m.Dir = tree.Relative(l.root, dir)
	computedBefore := l.origins.computed
	l.origins.resolve(m, calls)
	l.parseAhead(l.children(dir, m))
	l.modules[dir] = nil
	size := 1
	for _, name := range slices.Sorted(maps.Keys(m.Calls)) {
		call := m.Calls[name]
		if err := l.follow(dir, call, append(slices.Clip(calls), name), downloadedAt); err != nil {
			return err
		}
		size += max(l.sizes[call.Module], 1)
		if size > maxModules {
			cause := fmt.Sprintf("the module calls fan out to more than the limit of %d modules", maxModules)
			return &Error{Position: call.Position, Cause: cause}
		}
	}
	l.sizes[m.Module] = size
	l.modules[dir] = m.Module
	if l.origins.computed > computedBefore {
		// Another call may give the module other inputs, and so other children.
		delete(l.modules, dir)
	}
	return nil
}

// follow gives a call its module: from its files, else from the catalogue.
func (l *loader) follow(from string, call *model.Call, calls []string, downloadedAt finding.Position) error {
	if err := context.Cause(l.ctx); err != nil {
		return err
	}
	if len(calls) > maxModuleDepth {
		cause := fmt.Sprintf("modules nest deeper than the limit of %d levels", maxModuleDepth)
		return &Error{Position: call.Position, Cause: cause}
	}
	if !call.Local() {
		downloadedAt = call.Position
	}
	if dir, ok := l.locate(from, call, calls); ok {
		err := l.followInto(dir, call, calls, downloadedAt)
		if !errors.Is(err, ErrNoFiles) {
			return err
		}
	}
	l.redirectToDownload(from, call)
	if outside := l.fetched[RemoteOf(call)]; outside != "" {
		return l.followFetched(outside, call, calls)
	}
	entry, ok := l.catalog.Module(call.Source, call.Version, slices.Collect(maps.Keys(call.Body())))
	if !ok {
		return nil
	}
	stub, err := stubOf(entry, call)
	call.Module = stub
	return err
}

func (l *loader) followInto(dir string, call *model.Call, calls []string, downloadedAt finding.Position) error {
	known, seen := l.modules[dir]
	if seen && known == nil {
		return &Error{Position: call.Position, Cause: "this module call leads back to a module that is calling it"}
	}
	if seen {
		call.Module = known
		return nil
	}
	m, err := l.decode(dir, downloadedAt)
	if err != nil {
		return err
	}
	call.Module = m.Module
	return l.followCalls(dir, m, calls, downloadedAt)
}

// locate returns the folder of a call's module, if it is local or was downloaded.
func (l *loader) locate(from string, call *model.Call, calls []string) (string, bool) {
	if call.Local() {
		dir, err := l.localDir(from, call.Source)
		return dir, err == nil
	}
	entry, ok := l.downloads[strings.Join(calls, ".")]
	versionFits := call.Version == "" || catalog.Allows(entry.Version, []string{call.Version})
	if !ok || !versionFits || !catalog.SameSource(entry.Source, call.Source) {
		return "", false
	}
	dir, err := l.localDir(l.root, entry.Dir)
	return dir, err == nil
}
