// Package terragrunt puts a unit's root module together as Terragrunt would: the
// files of terraform.source, the unit's own files over them, the generated files
// over those, and the inputs.
//
// It runs nothing and downloads nothing. What only a run could tell, such as the
// result of get_env or run_cmd, is unknown. What it could not read is a Gap, so
// that no caller takes part of a unit for the whole.
package terragrunt

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/tree"
)

// The names that Terragrunt gives its files and folders.
const (
	CacheFolder = ".terragrunt-cache"
	StackFolder = ".terragrunt-stack"
	StackFile   = "terragrunt.stack.hcl"
	valuesFile  = "terragrunt.values.hcl"
)

// configNames are in the order in which Terragrunt looks for them.
var configNames = []string{"terragrunt.hcl.json", "terragrunt.hcl"}

// IsConfigFile reports whether a file of this name makes its folder a unit.
func IsConfigFile(name string) bool { return slices.Contains(configNames, path.Base(name)) }

// Unit is a folder with a terragrunt.hcl.
type Unit struct {
	// Assemblies has one entry, unless an unknown condition chooses among the
	// generated code. Each branch is then in at least one of them.
	Assemblies []*Assembly
	// Includes are the files that the unit includes.
	Includes []string
	// Reads are all the files that its configuration reads or looks for.
	Reads []string
}

// Assembly is a root module that is ready to be read.
type Assembly struct {
	Tree *tree.Tree
	// Dir is the root module's folder in Tree.
	Dir     string
	Options source.Options
	// Module is the folder that terraform.source names, if that is a local one.
	Module string
	// HasSource is set when terraform.source is.
	HasSource bool
	Gaps      []Gap
	// Notice, unless empty, says why there is nothing to read.
	Notice string

	overlay   tree.Overlay
	generated map[string]generated
	source    moduleSource
}

// Files lists the paths of the root module's Terraform files in Tree.
func (a *Assembly) Files() []string {
	names := configFilesIn(a.Tree, a.Dir)
	for i, name := range names {
		names[i] = path.Join(a.Dir, name)
	}
	return names
}

// Gap is a part of a unit that could not be read.
type Gap struct {
	Kind     GapKind
	Position finding.Position
	// Cause and Fix are prose, as in a built-in finding.
	Cause, Fix string
	// Provider is set if the gap lies inside the block of that provider.
	Provider string
}

// GapKind says how much a gap could hide.
type GapKind int

// The kinds of gap.
const (
	// MissingModule is the module itself.
	MissingModule GapKind = iota
	// MissingStack is the stack that would make a unit of a template, and give it its providers.
	MissingStack
	// MissingSettings could change any part of the unit that was read.
	MissingSettings
	// MissingCode could only add to what was read.
	MissingCode
)

// Reader reads the units of one checkout. It is safe for concurrent use.
type Reader struct {
	checkout *tree.Checkout
	// files maps a path to its func() (model.Object, error), since units share includes.
	files sync.Map
	// sharedConfigs maps a path to its readConfig, where that is the same for every unit.
	sharedConfigs sync.Map
}

// NewReader returns a reader of the checkout.
func NewReader(checkout *tree.Checkout) *Reader { return &Reader{checkout: checkout} }

// IsUnit reports whether the folder has a Terragrunt configuration.
func (r *Reader) IsUnit(dir string) bool { return r.configIn(dir) != "" }

func (r *Reader) configIn(dir string) string {
	for _, name := range configNames {
		file := path.Join(dir, name)
		if _, mode, err := r.checkout.Resolve(file); err == nil && !mode.IsDir() {
			return file
		}
	}
	return ""
}

func (r *Reader) parse(name string) (model.Object, error) {
	parse, _ := r.files.LoadOrStore(name, sync.OnceValues(func() (model.Object, error) {
		shown := r.checkout.Show(name)
		content, err := r.checkout.ReadFile(name)
		if err != nil {
			return nil, source.ErrorAt(finding.Position{File: shown}, err)
		}
		body, err := source.ParseFile(shown, content)
		if invalid, ok := errors.AsType[*source.Error](err); ok {
			invalid.Cause = strings.Replace(invalid.Cause, "terraform validate", "terragrunt hcl validate", 1)
		}
		return body, err
	}))
	return parse.(func() (model.Object, error))()
}

// maxAssemblies bounds the readings of one unit.
const maxAssemblies = 32

// Read assembles the unit in a folder. With an error, the unit still lists the
// files that were read on the way.
func (r *Reader) Read(ctx context.Context, dir string) (unit *Unit, err error) {
	// A panic fails this unit alone, and not the whole search for roots. Its value is
	// left out, since it can quote the input.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: internal error (%T) in this unit; please report it", r.checkout.Show(dir), cause)
		}
	}()
	unit = &Unit{}
	evaluator := eval.NewStandalone(ctx)
	// The first reading takes each unknown condition to be true. Each one that is met adds
	// a reading in which it is false.
	tried := map[condition]bool{}
	for queue := []assumptions{{}}; len(queue) > 0; queue = queue[1:] {
		if len(unit.Assemblies) == maxAssemblies {
			cause := fmt.Sprintf("the generated code hangs on more than the limit of %d unknown conditions", maxAssemblies-1)
			return unit, &source.Error{Position: r.checkout.Position(r.configIn(dir), 0), Cause: cause}
		}
		assumedFalse := queue[0]
		current := r.newReading(evaluator, dir, assumedFalse)
		assembly, err := current.assemble()
		unit.Includes = current.includes
		unit.Reads = append(unit.Reads, current.reads...)
		if err != nil {
			return unit, err
		}
		unit.Assemblies = append(unit.Assemblies, assembly)
		for _, met := range current.conditions {
			if !tried[met] {
				tried[met] = true
				queue = append(queue, assumedFalse.withFalse(met))
			}
		}
	}
	return unit, nil
}

// Stack stands for the units of a terragrunt.stack.hcl that are not generated yet.
func (r *Reader) Stack(dir string) *Assembly {
	a := r.empty(dir)
	a.Gaps = []Gap{{
		Kind:     MissingModule,
		Position: r.checkout.Position(path.Join(dir, StackFile), 0),
		Cause:    "the units of this Terragrunt stack are not generated, so they were not read",
		Fix:      "Run `terragrunt stack generate` before the scan, or check each unit's plan with `plangate test`.",
	}}
	return a
}

// Shared stands for a terragrunt.hcl that units elsewhere include.
func (r *Reader) Shared(dir string) *Assembly {
	a := r.empty(dir)
	a.Notice = "Other units include this `terragrunt.hcl`, so it is checked through them."
	return a
}

func (r *Reader) empty(dir string) *Assembly {
	overlay := tree.Overlay{Dir: dir, Files: map[string][]byte{declarationsFile: {}}}
	return &Assembly{Tree: r.checkout.With(overlay), Dir: dir}
}
