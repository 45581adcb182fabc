package trace

import (
	"slices"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// block is a provider configuration in its module.
type block struct {
	scope *eval.Scope
	*model.Provider
}

func (b block) source() model.ProviderSource { return b.scope.Module.Source(b.Name) }

func (b block) configured() bool { return b.Provider != nil && len(b.Body) > 0 }

// implied returns the empty configuration that Terraform supplies.
func (t *tracer) implied(kind, alias string) block {
	return block{t.eval.Root(), &model.Provider{ProviderRef: model.ProviderRef{Name: kind, Alias: alias}, Implied: true}}
}

// candidates returns the configurations that a resource may use. Source gives
// one answer, but it counts only among those that the plan allows.
func (t *tracer) candidates(o eval.Object, kind string) []block {
	config := o.Config()
	if config == nil {
		// The state has lost the alias of an orphan.
		if blocks := configuredFrom(o.Scope, model.ProviderSource{Type: kind}); len(blocks) > 0 {
			return blocks
		}
		return []block{t.implied(kind, "")}
	}
	if t.root.Plan == nil {
		declared, _ := t.declared(o.Scope, config.Provider)
		return []block{declared}
	}
	allowed := t.planned(o.Scope, config, kind)
	if len(allowed) > 1 {
		if declared, ok := t.declared(o.Scope, config.Provider); ok && slices.ContainsFunc(allowed, func(b block) bool {
			return b.Provider == declared.Provider || !b.configured() && !declared.configured()
		}) {
			return []block{declared}
		}
	}
	return allowed
}

// declared resolves a provider as Terraform does: by the call's providers map,
// then the module's own block, then, for a default one, the calling module. It
// fails if source is missing on the way.
func (t *tracer) declared(scope *eval.Scope, ref model.ProviderRef) (block, bool) {
	source, alias := scope.Module.Source(ref.Name), ref.Alias
	for ; scope.Module.Basis != model.FromPlan; scope = scope.Parent {
		own := find(scope, source, alias)
		if scope.Parent != nil && scope.Parent.Module.Basis == model.FromPlan {
			return own, own.configured()
		}
		if outer, ok := passed(scope, source, alias); ok {
			source, alias = scope.Parent.Module.Source(outer.Name), outer.Alias
			continue
		}
		if own.Provider != nil && !own.Implied {
			return own, true
		}
		if scope.Parent == nil || alias != "" {
			return t.implied(source.Type, alias), true
		}
	}
	return block{}, false
}

func passed(scope *eval.Scope, source model.ProviderSource, alias string) (outer model.ProviderRef, found bool) {
	if scope.Call == nil {
		return outer, false
	}
	for inner, candidate := range scope.Call.Passed {
		// Taking the least keeps the answer stable if two names mean one provider.
		if inner.Alias == alias && scope.Module.Source(inner.Name).Same(source) && (!found || candidate.String() < outer.String()) {
			outer, found = candidate, true
		}
	}
	return outer, found
}

// find goes by source address, since Terraform ignores local names here. A plan
// can list an empty entry beside the real block, so that one wins.
func find(scope *eval.Scope, source model.ProviderSource, alias string) block {
	found := block{scope: scope}
	for _, provider := range scope.Module.Providers {
		if b := (block{scope, provider}); provider.Alias == alias && b.source().Same(source) && (found.Provider == nil || b.configured()) {
			found = b
		}
	}
	return found
}

// planned returns the configurations that the plan's key allows.
func (t *tracer) planned(scope *eval.Scope, config *model.Resource, kind string) []block {
	entry, resolved := t.blocks[config.PlanKey]
	if resolved = resolved && config.PlanKey != "" && encloses(entry.scope, scope); !resolved {
		entry = find(scope, model.ProviderSource{Type: kind}, config.Provider.Alias)
	} else if !entry.configured() {
		entry = find(entry.scope, entry.source(), entry.Alias)
	}
	if entry.configured() || entry.Provider != nil && entry.scope.Parent == nil {
		return []block{entry}
	}

	// An empty block in a child may stand for any configuration passed to it,
	// and an old plan's key does not say what the child inherits.
	outer := configuredFrom(entry.scope.Parent, model.ProviderSource{Type: kind})
	switch {
	case len(outer) == 0:
		return []block{t.implied(kind, "")}
	case entry.Provider != nil:
		return append(outer, entry)
	case !slices.ContainsFunc(outer, func(b block) bool { return b.Alias == "" }) && config.Provider.Alias == "":
		return append(outer, t.implied(kind, ""))
	}
	return outer
}

func encloses(outer, inner *eval.Scope) bool {
	return inner != nil && (inner == outer || encloses(outer, inner.Parent))
}

// configuredFrom lists the non-empty blocks in the module and those around it.
func configuredFrom(scope *eval.Scope, source model.ProviderSource) []block {
	var blocks []block
	for ; scope != nil; scope = scope.Parent {
		for _, provider := range scope.Module.Providers {
			if b := (block{scope, provider}); b.configured() && b.source().Same(source) {
				blocks = append(blocks, b)
			}
		}
	}
	return blocks
}
