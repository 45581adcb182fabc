// Package terragrunt puts a unit's root module together as Terragrunt would: the
// files of terraform.source, the unit's own files over them, the generated files
// over those, and the inputs. Package eval evaluates the expressions.
//
// It runs nothing. What only a run could tell, such as the result of get_env, is
// unknown. What it could not read is listed as model.Unread, for the rules to judge.
package terragrunt

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/parallel"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/tree"
)

// The names that Terragrunt gives its files and folders.
const (
	CacheFolder          = ".terragrunt-cache"
	StackFolder          = ".terragrunt-stack"
	StackFile            = "terragrunt.stack.hcl"
	valuesFile           = "terragrunt.values.hcl"
	autoincludeFile      = "terragrunt.autoinclude.hcl"
	stackAutoincludeFile = "terragrunt.autoinclude.stack.hcl"
)

// configNames are in the order in which Terragrunt looks for them.
var configNames = []string{"terragrunt.hcl.json", "terragrunt.hcl"}

// IsConfigFile reports whether a file of this name makes its folder a unit.
func IsConfigFile(name string) bool { return slices.Contains(configNames, path.Base(name)) }

// Unit is a folder with a terragrunt.hcl, or one that a stack would generate.
type Unit struct {
	// Assemblies has one entry, unless an unknown condition chooses among sources
	// or generated code. Each branch is then in at least one of them.
	Assemblies []*Assembly
	// Includes are the files that the unit includes.
	Includes []Include
	// Reads are all the files that its configuration reads or looks for.
	Reads []string
	// HasUnreadSource is set if a possible source has no assembly, and MayDeployAny if one could be any folder.
	HasUnreadSource, MayDeployAny bool

	reading *reading
	config  config
}

// Assembly is a root module that is ready to be read. Those of one unit are not safe for concurrent use.
type Assembly struct {
	Tree *tree.Tree
	// Dir is the root module's folder in Tree.
	Dir     string
	Options source.Options
	// Module is the folder that terraform.source names, if that is a local one.
	Module  string
	Notices []string

	overlay   tree.Overlay
	generated map[string]generated
	source    moduleSource
	// ownCode names the Terraform files in the unit's own folder.
	ownCode []string
}

// AddedFiles lists the paths in Tree of the root module's Terraform files, apart from those of a local module.
func (a *Assembly) AddedFiles() []string {
	var names []string
	for _, name := range configFilesIn(a.Tree, a.Dir) {
		_, isGenerated := a.generated[name]
		if isGenerated || a.Module == "" || slices.Contains(a.ownCode, name) {
			names = append(names, path.Join(a.Dir, name))
		}
	}
	return names
}

func (a *Assembly) mayDeployAny() bool {
	return a.source.mayBeAnyFolder || (!a.source.isSet() && a.isMissing(model.UnreadInclude, model.UnreadStack))
}

func (a *Assembly) lacks(unread model.Unread) {
	a.Options.Wrapper.Unread = append(a.Options.Wrapper.Unread, unread)
}

func (a *Assembly) isMissing(kinds ...model.UnreadKind) bool {
	isOfKind := func(u model.Unread) bool { return slices.Contains(kinds, u.Kind) }
	return slices.ContainsFunc(a.Options.Wrapper.Unread, isOfKind)
}

// Reader reads the units of one checkout. It is safe for concurrent use.
type Reader struct {
	ctx      context.Context
	checkout *tree.Checkout
	sources  *source.Reader

	// Units share includes, templates and documents, so each file is read and parsed once.
	bodies    parallel.Memo[string, loaded[model.Object]]
	templates parallel.Memo[string, loaded[model.Expr]]
	texts     parallel.Memo[string, loaded[*hclsyntax.LiteralValueExpr]]
	shared    eval.Shared
	stacks    parallel.Memo[string, *Stack]
}

// NewReader returns a reader of the checkout, which stops when the context ends.
func NewReader(ctx context.Context, checkout *tree.Checkout, sources *source.Reader) *Reader {
	return &Reader{ctx: ctx, checkout: checkout, sources: sources}
}

type loaded[T any] struct {
	content T
	err     error
}

func once[T any](files *parallel.Memo[string, loaded[T]], name string, load func() (T, error)) (T, error) {
	file := files.Get(name, func() loaded[T] {
		content, err := load()
		return loaded[T]{content, err}
	})
	return file.content, file.err
}

// IsUnit reports whether the folder has a Terragrunt configuration, or gets one from a stack.
func (r *Reader) IsUnit(dir string) bool {
	return configIn(r.checkout.Tree, dir) != "" || r.componentAt(dir) != nil
}

// LacksValues reports whether a unit is written for a stack, and is not where one generates it.
func (r *Reader) LacksValues(dir string) bool {
	f, err := r.newReading(dir, nil).openFile(configIn(r.checkout.Tree, dir), dir)
	return err == nil && f.lacksValues() && r.componentAt(dir) == nil
}

func configIn(files *tree.Tree, dir string) string {
	for _, name := range configNames {
		file := path.Join(dir, name)
		if _, mode, err := files.Resolve(file); err == nil && !mode.IsDir() {
			return file
		}
	}
	return ""
}

// Fetch downloads a remote module, and returns the tree and the folder that hold its whole package.
type Fetch func(source.Remote) (*tree.Tree, string, error)

// maxCases bounds the ways in which one unit is put together.
const maxCases = 256

// Read assembles the unit in a folder. Nothing is downloaded if fetch is nil. With an
// error, the unit still lists the files that were read on the way.
func (r *Reader) Read(dir string, fetch Fetch) (*Unit, error) {
	return r.newReading(dir, fetch).read()
}

func (r *reading) read() (unit *Unit, err error) {
	unit = &Unit{}
	// A panic fails this unit alone, and not the whole search for roots. Its value is
	// left out, since it can quote the input.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: internal error (%T) in this unit; please report it", r.checkout.Show(r.unit), cause)
		}
	}()
	c, err := r.loadUnit()
	if err == nil {
		unit.Assemblies, err = r.assembleAll(c)
		unit.preferRead()
	}
	unit.Includes = r.includes
	unit.reading = r
	unit.config = c
	unit.Reads = r.reads
	if stopped := r.evaluator.Err(); stopped != nil {
		return unit, source.ErrorAt(r.position(configIn(r.files, r.unit), 0), stopped)
	}
	return unit, cmp.Or(err, r.err)
}

// assembleAll assembles the unit in each case that its unknown conditions call for.
func (r *reading) assembleAll(c config) ([]*Assembly, error) {
	var (
		cases          eval.Cases
		kept, rejected []*Assembly
		count          int
	)
	for when := range cases.All() {
		count++
		if count > maxCases {
			cause := fmt.Sprintf("its unknown conditions call for more than the limit of %d cases", maxCases)
			return nil, &source.Error{Position: r.position(configIn(r.files, r.unit), 0), Cause: cause}
		}
		a := r.assemble(c, when)
		if when.HasChoices() && !r.isValid(a) {
			cases.Reject(when)
			rejected = append(rejected, a)
		} else if cases.Keep(when) {
			kept = append(kept, a)
		}
	}
	if len(kept) == 0 {
		// Reading it will name the fault.
		return rejected[:1], nil
	}
	return kept, nil
}

// isValid reports whether Terraform would accept the root module's own files.
func (r *reading) isValid(a *Assembly) bool {
	_, err := r.sources.In(a.Tree).Summarize(r.ctx, a.Dir)
	return err == nil
}

// preferRead leaves a notice in the place of the sources that were not read, if another was.
func (u *Unit) preferRead() {
	all := u.Assemblies
	u.MayDeployAny = slices.ContainsFunc(all, (*Assembly).mayDeployAny)
	read := slices.DeleteFunc(slices.Clone(all), func(a *Assembly) bool { return a.isMissing(model.UnreadModule) })
	switch {
	case len(read) == 0:
		// The first one's finding is reported, and a source that is known can be fetched.
		first := max(slices.IndexFunc(all, func(a *Assembly) bool { return a.source.isKnown }), 0)
		u.Assemblies = slices.Concat(all[first:], all[:first])
	case len(read) < len(all):
		last := read[len(read)-1]
		last.Notices = append(last.Notices, "Only a run can tell which source this unit takes. "+
			"It was checked with those that are at hand, and not with the others.")
		u.Assemblies = read
		u.HasUnreadSource = true
	}
}

// emptyFile makes a module of a folder that has no Terraform files.
const emptyFile = "terragrunt_empty.tf"

// assemble lays out the root module.
func (r *reading) assemble(c config, when *eval.Case) *Assembly {
	a := &Assembly{
		Dir:       r.unit,
		overlay:   tree.Overlay{Files: map[string][]byte{}},
		generated: map[string]generated{},
	}
	a.Options.Wrapper = model.Wrapper{
		Unread:      slices.Clone(r.unread),
		Environment: model.Object{},
		Values:      model.Object{model.WrapperValues: model.Object{}},
		OwnFiles:    map[string]bool{},
	}
	r.placeModule(a, c, when)
	r.generate(a, c.generate, when)
	r.addVariables(a, c)
	r.addHooks(a, c.hooks)
	a.Notices = append(a.Notices, slices.Compact(slices.Clone(r.notices))...)
	if len(configFilesIn(r.assembled(a), a.Dir)) == 0 {
		a.overlay.Files[emptyFile] = []byte{}
		if len(a.Options.Wrapper.Unread) == 0 {
			a.Notices = append(a.Notices, "This unit has no Terraform files, so there was nothing to check.")
		}
	}
	a.Tree = r.assembled(a)
	a.Tree = a.Tree.WithOrigin(r.origin(a, a.Tree, a.Dir))
	return a
}

// assembled returns the tree with the root module as far as it is laid out.
func (r *reading) assembled(a *Assembly) *tree.Tree {
	a.overlay.Dir = a.Dir
	return r.files.With(a.overlay)
}

// Empty stands for a folder that is not checked itself, for the reason in the notice.
func (r *Reader) Empty(dir, notice string) *Assembly {
	overlay := tree.Overlay{Dir: dir, Files: map[string][]byte{emptyFile: {}}}
	return &Assembly{Tree: r.checkout.With(overlay), Dir: dir, Notices: []string{notice}}
}

func configFilesIn(files *tree.Tree, dir string) []string {
	entries, _ := files.List(dir)
	var names []string
	for _, entry := range entries {
		if source.IsConfigFile(entry.Name) && entry.Name != emptyFile {
			names = append(names, entry.Name)
		}
	}
	return names
}
