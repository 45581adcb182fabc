// Package unit gives a Terragrunt unit another beside it, for its workloads. Package rewrite divides
// the unit's module, and this one writes the configuration of both units. It then reads them
// again, and refuses a patch after which they would share a state or get other inputs.
package unit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/split/rewrite"
	"github.com/plangate/plangate/internal/terragrunt"
	"github.com/plangate/plangate/internal/tree"
)

// ErrRefused is in each error about a unit that has to be split by hand.
var ErrRefused = errors.New("split cannot divide this Terragrunt unit")

const configFile = "terragrunt.hcl"

// reading is a unit as Terragrunt would put it together.
type reading struct {
	repo.Root
	*terragrunt.Assembly
	terragrunt.Outline
	generated []terragrunt.GeneratedFile
	reads     []string
	// varying names the generated files that differ from one run to another.
	varying []string
}

// Unit is one that can be split.
type Unit struct {
	*rewrite.Unit
	before reading
}

// Open returns nil for a root that is no unit.
func Open(root repo.Root) (*Unit, error) {
	if root.Units.Stack(root.Dir) != nil {
		return nil, refusal(root.Dir, "it is a stack; split a unit that has a terragrunt.hcl of its own")
	}
	if !root.Units.IsUnit(root.Dir) {
		return nil, nil
	}
	before, err := read(root)
	switch {
	case err != nil:
		return nil, err
	case before.IsInStack || root.Units.LacksValues(root.Dir):
		return nil, refusal(root.Dir, "a stack generates it, so the stack would need a second template and unit")
	case path.Base(before.File) != configFile:
		return nil, refusal(root.Dir, "its configuration is in JSON syntax; convert it to HCL")
	case root.Dir == ".":
		return nil, refusal(root.Dir, "it is the top of the repository, and so can have no unit beside it")
	}
	u := &Unit{before: before, Unit: &rewrite.Unit{Dir: root.Dir, NewDir: root.Dir + "-" + rewrite.Suffix}}
	for _, file := range before.generated {
		u.Generated = append(u.Generated, file.Name)
	}
	if u.hasModuleElsewhere() {
		u.Generated = append(u.Generated, before.OwnCode()...)
	}
	u.Reads = before.reads
	return u, nil
}

func refusal(dir, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", dir, ErrRefused, fmt.Sprintf(format, args...))
}

func (u *Unit) refuse(format string, args ...any) error { return refusal(u.Dir, format, args...) }

// read refuses a unit of which the repository does not show one whole root module.
func read(root repo.Root) (reading, error) {
	unit, err := root.Units.Read(root.Dir, nil)
	if err != nil {
		return reading{}, err
	}
	if unit.HasUnreadSource {
		return reading{}, refusal(root.Dir, "only a run can tell which source it takes")
	}
	a := unit.Assemblies[0]
	_, hasSource := a.HasSource()
	isHidden := func(part model.Unread) bool { return part.Kind != model.UnreadHook }
	switch unread := a.Options.Wrapper.Unread; {
	case hasSource && a.Module == "":
		return reading{}, refusal(root.Dir, "its module is not a folder of this repository; "+
			"copy the module here, or call it from one that is")
	case slices.ContainsFunc(unread, isHidden):
		position := unread[slices.IndexFunc(unread, isHidden)].Position
		return reading{}, refusal(root.Dir, "what %s includes or generates is known only in a run", position)
	}
	r := reading{Root: root, Assembly: a, Outline: unit.Outline(), generated: unit.Generated(a), reads: unit.Reads}
	for _, other := range unit.Assemblies[1:] {
		if !r.addVarying(other, unit.Generated(other)) {
			return reading{}, refusal(root.Dir, "only a run can tell which source or generated code it takes")
		}
	}
	return r, nil
}

// addVarying compares another case of the unit. It reports whether that differs only in what no
// split hangs on: the settings of backends and of cloud providers.
func (r *reading) addVarying(other *terragrunt.Assembly, generated []terragrunt.GeneratedFile) bool {
	for _, file := range slices.Concat(r.generated, generated) {
		name := path.Join(r.Assembly.Dir, file.Name)
		first, _ := r.Tree.ReadFile(name)
		second, _ := other.Tree.ReadFile(name)
		if bytes.Equal(unknownValue.ReplaceAll(first, nil), unknownValue.ReplaceAll(second, nil)) {
			continue
		}
		if !holdsOnlySettings(first) || !holdsOnlySettings(second) {
			return false
		}
		r.varying = append(r.varying, file.Name)
	}
	return other.Dir == r.Assembly.Dir && len(other.Options.Wrapper.Unread) == len(r.Options.Wrapper.Unread)
}

func holdsOnlySettings(code []byte) bool {
	file, err := hcledit.Parse("", code)
	if err != nil {
		return false
	}
	isReference := func(t hcl.Traversal) bool { return t.RootName() != model.WrapperValues }
	return !slices.ContainsFunc(file.Body.Blocks, func(block *hclsyntax.Block) bool {
		isCloud := block.Type == "provider" && catalog.Builtin().Provider(strings.Join(block.Labels, "")) == nil
		isSettings := isCloud || block.Type == "terraform"
		return !isSettings || slices.ContainsFunc(traversalsIn(block), isReference)
	})
}

// Module is the folder of the unit's root module.
func (u *Unit) Module() string { return u.before.Assembly.Dir }

func (u *Unit) hasModuleElsewhere() bool { return u.Module() != u.Dir }

func (u *Unit) dirOf(side graph.Side) string {
	if side == graph.New {
		return u.NewDir
	}
	return u.Dir
}

// Read is graph.Root's. The folder is the module's, or either unit's once the changes hold both.
func (u *Unit) Read(ctx context.Context, dir string, changes tree.Changes) (*model.Root, error) {
	if changes[path.Join(u.NewDir, configFile)] == nil {
		return u.before.module(ctx, changes)
	}
	after, err := read(u.before.After(changes).At(dir))
	if err != nil {
		return nil, err
	}
	return after.module(ctx, nil)
}

func (r reading) module(ctx context.Context, changes tree.Changes) (*model.Root, error) {
	options := source.Options{OpenTofu: true, Values: r.Options.Values, Wrapper: r.Options.Wrapper}
	read, err := r.Sources.In(r.Tree.After(changes)).Read(ctx, r.Assembly.Dir, options)
	return read.Root, err
}

// parse reads one of Terragrunt's files as it is before the patch.
func (u *Unit) parse(name string) (*hcledit.File, error) {
	content, err := u.before.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return hcledit.Parse(name, content)
}

// withCopies adds the files that migrate copies, which the new unit may read. It serves only the check.
func (u *Unit) withCopies(patch *rewrite.Patch) tree.Changes {
	changes := maps.Clone(patch.Changes)
	for to, file := range patch.Copies {
		if content, err := u.before.ReadFile(file.From); err == nil {
			changes.Write(to, content)
		}
	}
	return changes
}

// Write adds both units to a patch in which rewrite has divided the module.
func (u *Unit) Write(ctx context.Context, work *tree.WorkTree, g *graph.Graph, patch *rewrite.Patch) error {
	isPrivate := func(name string) bool { return work.Exists(name) && work.Private(name) }
	if isPrivate(u.before.File) {
		return u.refuse("git ignores or filters its %s", configFile)
	}
	halves := make([]*half, 2)
	for _, side := range []graph.Side{graph.Old, graph.New} {
		halves[side] = &half{Unit: u, side: side, graph: g, changes: patch.Changes, isPrivate: isPrivate}
		halves[side].pinned = map[string]string{}
	}
	// What hangs on a unit's folder shows only once the new one is written, and is put right in a second draft.
	for _, isFinal := range []bool{false, true} {
		for _, h := range halves {
			if err := h.write(); err != nil {
				return err
			}
		}
		patched := u.before.After(u.withCopies(patch))
		for _, h := range halves {
			if err := h.check(ctx, patched, isFinal); err != nil {
				return err
			}
		}
	}
	return nil
}
