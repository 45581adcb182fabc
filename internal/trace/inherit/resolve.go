package inherit

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// question holds all that decides which configuration a resource uses.
type question struct {
	scope   *eval.Scope
	wanted  wanted
	planKey string
	orphan  bool
}

// wanted is the configuration that a module asks for.
type wanted struct {
	source addr.ProviderSource
	alias  string
	// key is Every unless it selects one instance of a block with for_each.
	key addr.Step
}

// mostRemembered bounds the answers that are kept. Callers go module by module, so old
// answers are not asked for again, and a plan can have tens of thousands of modules.
const mostRemembered = 512

// Uses returns how a resource connects. There are several uses only where its
// instances use different instances of an OpenTofu provider.
func (x *Index) Uses(o eval.Object) []Use {
	q := question{scope: o.Scope, wanted: wanted{source: x.Source(o), key: addr.Every}, orphan: true}
	if config := o.Config(); config != nil {
		q.orphan = false
		q.planKey = config.PlanKey
		q.wanted.alias = config.Provider.Alias
		q.wanted.key = keyOf(o.Env(), config.Provider)
	}
	uses, ok := x.resolved[q]
	if !ok {
		if len(x.resolved) == mostRemembered {
			clear(x.resolved)
		}
		uses = x.answer(q)
		x.resolved[q] = uses
	}
	return uses
}

func keyOf(env eval.Env, choice model.ProviderChoice) addr.Step {
	if choice.Key == nil {
		return addr.Every
	}
	return eval.StepOf(env.Value(choice.Key))
}

// answer takes the one answer of source, but only among those that the plan allows.
func (x *Index) answer(q question) []Use {
	if q.orphan {
		return []Use{x.ofOrphan(q.scope, q.wanted.source)}
	}
	written, complete := x.declared(q.scope, q.wanted)
	if x.root.Plan != nil {
		allowed := x.planned(q)
		agrees := func(c Config) bool { return c.Block == written.Block || (c.IsEmpty() && written.IsEmpty()) }
		if !complete || !slices.ContainsFunc(allowed, agrees) {
			return []Use{allowed}
		}
	}
	var uses []Use
	for _, instance := range written.instances(written.key) {
		uses = append(uses, Use{instance})
	}
	return uses
}

// ofOrphan returns every configuration that a resource with no block may have
// used, since a plan does not give its alias.
func (x *Index) ofOrphan(scope *eval.Scope, source addr.ProviderSource) Use {
	if written := x.writtenAround(scope, source); len(written) > 0 {
		return written
	}
	return Use{x.implied(source, "")}
}

// writtenAround lists the blocks that are not empty, in the module and those around it.
func (x *Index) writtenAround(scope *eval.Scope, source addr.ProviderSource) Use {
	var configs Use
	for ; scope != nil; scope = scope.Parent {
		for _, block := range scope.Module.Providers {
			if c := x.config(scope, block); !c.IsEmpty() && c.Source == source {
				configs = append(configs, c)
			}
		}
	}
	return configs
}

// inheritance is the end of a search through the calling modules.
type inheritance struct {
	Config
	key addr.Step
	// passed is set when some providers map on the way names the configuration.
	passed bool
}

// declared resolves a configuration from source. It fails if source is missing on the way.
func (x *Index) declared(scope *eval.Scope, want wanted) (found inheritance, complete bool) {
	for ; scope.Module.Basis != model.FromPlan; scope = scope.Parent {
		found.Config = x.find(scope, want.source, want.alias)
		found.key = want.key
		if scope.Parent != nil && scope.Parent.Module.Basis == model.FromPlan {
			// The providers map is not known, but it cannot replace a block with arguments.
			return found, !found.IsEmpty()
		}
		if outer, ok := x.passedTo(scope, want); ok {
			want = x.chosen(scope, outer)
			found.passed = true
			continue
		}
		if found.Block != nil && !found.Block.Implied {
			return found, true
		}
		if scope.Parent == nil || want.alias != "" {
			found.Config = x.implied(want.source, want.alias)
			return found, true
		}
	}
	return inheritance{}, false
}

// passedTo returns the caller's configuration that the module's providers map gives for one of its own.
func (x *Index) passedTo(scope *eval.Scope, want wanted) (model.ProviderChoice, bool) {
	if scope.Call == nil {
		return model.ProviderChoice{}, false
	}
	var choices []model.ProviderChoice
	for inner, outer := range scope.Call.Passed {
		if inner.Alias == want.alias && x.sourceIn(scope.Module, inner.Name) == want.source {
			choices = append(choices, outer)
		}
	}
	if len(choices) == 0 {
		return model.ProviderChoice{}, false
	}
	// Two local names can mean one provider. Taking the least keeps the answer stable.
	return slices.MinFunc(choices, compareChoices), true
}

// Inherited returns the caller's name for the configuration that a module's reference stands for.
// It fails where the module does not get that configuration from its caller.
func (x *Index) Inherited(scope *eval.Scope, ref addr.ProviderRef) (addr.ProviderRef, bool) {
	want := wanted{source: x.sourceIn(scope.Module, ref.Name), alias: ref.Alias}
	if outer, ok := x.passedTo(scope, want); ok {
		return outer.ProviderRef, true
	}
	if scope.Parent == nil || ref.Alias != "" || x.block(scope.Module, want.source, "") != nil {
		return addr.ProviderRef{}, false
	}
	caller := scope.Parent.Module
	if block := x.block(caller, want.source, ""); block != nil {
		return block.ProviderRef, true
	}
	for _, name := range slices.Sorted(maps.Keys(caller.Requires)) {
		if x.sourceIn(caller, name) == want.source {
			return addr.ProviderRef{Name: name}, true
		}
	}
	return addr.ProviderRef{Name: want.source.Type}, true
}

// chosen returns what a value in the providers map of the module's call stands for.
func (x *Index) chosen(scope *eval.Scope, choice model.ProviderChoice) wanted {
	return wanted{x.sourceIn(scope.Parent.Module, choice.Name), choice.Alias, keyOf(scope.CallEnv(), choice)}
}

// planned returns the configurations that the plan's key allows.
func (x *Index) planned(q question) Use {
	source := q.wanted.source
	entry, ok := x.planEntry(q)
	switch {
	case !ok:
		entry = x.find(q.scope, source, q.wanted.alias)
	case entry.IsEmpty():
		entry = x.find(entry.Scope, source, entry.Alias)
	}
	if !entry.IsEmpty() || (entry.Block != nil && entry.Scope.Parent == nil) {
		return Use{entry}
	}

	// An empty block in a child may stand for any configuration passed to it,
	// and an old plan's key does not say what the child inherits.
	outer := x.writtenAround(entry.Scope.Parent, source)
	hasDefault := slices.ContainsFunc(outer, func(c Config) bool { return c.Alias == "" })
	switch {
	case len(outer) == 0:
		return Use{x.implied(source, "")}
	case entry.Block != nil:
		return append(outer, entry)
	case !hasDefault && q.wanted.alias == "":
		return append(outer, x.implied(source, ""))
	}
	return outer
}

// planEntry returns the entry that the resource's key names, if the resource can really use it.
func (x *Index) planEntry(q question) (Config, bool) {
	entry, ok := x.planEntries[q.planKey]
	if !ok {
		return Config{}, false
	}
	c := x.config(x.evaluator.Scope(entry.path), entry.block)
	return c, c.Source == q.wanted.source && c.Scope.Encloses(q.scope)
}

// SameConfig reports whether source gives two resources one provider configuration.
func (x *Index) SameConfig(a, b eval.Object) bool {
	return slices.EqualFunc(x.Uses(a), x.Uses(b), func(first, second Use) bool {
		return first[0].ProviderConfig == second[0].ProviderConfig
	})
}
