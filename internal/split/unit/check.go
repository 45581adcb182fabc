package unit

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/split/rewrite"
)

// check reads the unit as the patch leaves it. It notes what the next draft must
// put right, and in the final one refuses whatever is still wrong.
func (h *half) check(ctx context.Context, patched *repo.Repository, isFinal bool) error {
	after, err := read(patched.At(h.dir()))
	if err != nil {
		return h.refuse("what it includes or reads is not found from %s", h.dir())
	}
	module, err := after.module(ctx, nil)
	if err != nil {
		return err
	}
	original, err := h.before.module(ctx, nil)
	if err != nil {
		return err
	}
	if after.Assembly.Dir != h.Halves[h.side].Module {
		return h.refuse("its source cannot be pointed at %s", h.Halves[h.side].Module)
	}
	switch isSamePlace := after.place(module) == h.before.place(original); {
	case h.side == graph.Old && !isSamePlace:
		return h.refuse("the patch would give it another state")
	case h.side == graph.New && isSamePlace && isFinal:
		return h.sharedState()
	case h.side == graph.New && isSamePlace:
		h.needsOwnState = true
	case h.needsOwnState:
		if err := h.checkStateIsFree(after, module); err != nil {
			return err
		}
	}
	if err := h.checkGenerated(after); err != nil {
		return err
	}
	return h.checkInputs(original, module, isFinal)
}

// checkStateIsFree refuses a state that the remote_state of another unit is known to name.
func (h *half) checkStateIsFree(after reading, module *model.Root) error {
	if after.RemoteState == nil || !after.RemoteState.At("config").Value().IsWhollyKnown() {
		return nil
	}
	roots, err := h.before.Roots()
	if err != nil {
		return err
	}
	for _, root := range roots {
		if !root.Units.IsUnit(root.Dir) {
			continue
		}
		unit, err := root.Units.Read(root.Dir, nil)
		if err != nil || len(unit.Assemblies) == 0 {
			continue
		}
		other := reading{Root: root, Assembly: unit.Assemblies[0], Outline: unit.Outline()}
		if other.RemoteState != nil && other.place(module) == after.place(module) {
			return h.refuse("%s would have the state of %s; give one of the two another key", h.dir(), root.Dir)
		}
	}
	return nil
}

// checkGenerated refuses generated code that comes out differently, as a cluster's name does that is made
// from the unit's folder. Backends are meant to differ, and a cloud provider's default tags may.
func (h *half) checkGenerated(after reading) error {
	plain := func(code string) string { return withoutSpaces(unknownValue.ReplaceAllString(code, "")) }
	for _, file := range h.before.generated {
		wanted, err := hcledit.Parse(file.Name, h.Halves[h.side].Generated[file.Name])
		if err != nil {
			continue
		}
		actual, _ := after.Tree.ReadFile(path.Join(after.Assembly.Dir, file.Name))
		for _, block := range wanted.Body.Blocks {
			isCloud := block.Type == "provider" && !h.graph.IsKubernetes(h.graph.Root.ProviderType(block.Labels[0]))
			isThere := strings.Contains(plain(string(actual)), plain(wanted.Text(block.Range())))
			if !isThere && !isCloud && block.Type != "terraform" {
				return h.refuse("the generated file %s would differ in %s; write it so that it does not hang on "+
					"the unit's folder", file.Name, h.dir())
			}
		}
	}
	return nil
}

// checkInputs finds the inputs that differ, as one made from the unit's folder name does.
// A workload that got another name or namespace from one would be replaced.
func (h *half) checkInputs(original, module *model.Root, isFinal bool) error {
	before, _ := original.Wrapper.Inputs.(*eval.Term)
	after, _ := module.Wrapper.Inputs.(*eval.Term)
	for _, name := range slices.Sorted(maps.Keys(module.Module.Variables)) {
		isAdded := slices.ContainsFunc(h.Inputs, func(input rewrite.UnitInput) bool { return input.Variable == name })
		was := before.At(addr.Step(name))
		is := after.At(addr.Step(name))
		if isAdded || isSame(was, is) {
			continue
		}
		if isFinal || was == nil || !was.Value().IsWhollyKnown() || h.readsPrivate() {
			return h.refuse("the input %s would have another value in %s; write it so that it does not hang on "+
				"the unit's folder, or on how an include is merged", name, h.dir())
		}
		h.pinned[name] = h.portable(string(hclwrite.TokensForValue(was.Value()).Bytes()))
	}
	return nil
}

// isSame compares what is known of two inputs.
func isSame(a, b *eval.Term) bool {
	if a.Value().IsWhollyKnown() || b.Value().IsWhollyKnown() {
		return a.Value().RawEquals(b.Value())
	}
	keys, _ := a.Keys()
	isChanged := func(key string) bool { return !isSame(a.At(addr.Step(key)), b.At(addr.Step(key))) }
	return a.Sketch() == b.Sketch() && !slices.ContainsFunc(keys, isChanged)
}

// portable spells this machine's paths by Terragrunt's functions.
func (h *half) portable(expr string) string {
	return strings.NewReplacer(
		path.Join(h.before.Top, h.Dir), "${dirname(get_terragrunt_dir())}/"+path.Base(h.Dir),
		h.before.Top, "${get_repo_root()}",
	).Replace(expr)
}
