// Package merge lays source over a plan, module by module.
//
// Source supplies what a plan omits: locals, dynamic blocks, object keys,
// providers maps and positions. It is used only where it agrees with all that
// the plan does show, so source that has since changed cannot undo a finding.
package merge

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// Report lists the modules that are left to the plan alone.
type Report struct {
	// Absent modules have no source, and Differing ones have other source.
	Absent, Differing []addr.Module
}

type merger struct {
	Report
	constants eval.Env
}

// Over returns the plan's model with the source laid over it. It changes neither.
func Over(ctx context.Context, plan, source *model.Root) (*model.Root, Report) {
	if plan.Module == nil {
		return plan, Report{Differing: []addr.Module{""}}
	}
	m := &merger{constants: eval.New(ctx, &model.Root{}, true).Root().Env()}
	merged := *plan
	merged.Module = m.module("", plan.Module, source.Module)
	if merged.Module.Basis == model.FromSource {
		merged.Locked = source.Locked
		merged.ReadFile = source.ReadFile
		merged.ParseTemplate = source.ParseTemplate
	}
	return &merged, m.Report
}

func (m *merger) module(path addr.Module, planned, written *model.Module) *model.Module {
	if written.Basis != model.FromSource {
		m.Absent = append(m.Absent, path)
		return planned
	}
	var merged model.Module
	if m.matches(planned, written) {
		merged = m.combine(planned, written)
	} else {
		m.Differing = append(m.Differing, path)
		merged = *planned
	}
	// A child can agree with the plan where its caller does not.
	calls := merged.Calls
	merged.Calls = make(map[string]*model.Call, len(calls))
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		call := *calls[name]
		if other := written.Calls[name]; other != nil {
			call.Module = m.module(path.Child(name), planned.Calls[name].Module, other.Module)
		}
		merged.Calls[name] = &call
	}
	return &merged
}

// combine returns the written module, with what only the plan knows of its resources and providers.
func (m *merger) combine(planned, written *model.Module) model.Module {
	merged := *written
	merged.Resources = make(map[addr.Resource]*model.Resource, len(written.Resources))
	for address, resource := range written.Resources {
		merged.Resources[address] = m.resource(planned.Resources[address], resource)
	}
	merged.Providers = providers(planned, written)
	merged.Requires = maps.Clone(written.Requires)
	for name, requirement := range planned.Requires {
		if requirement.Source.Namespace == "" && written.Requires[name].Source.Type != "" {
			requirement.Source = written.Requires[name].Source
		}
		if len(requirement.Constraints) == 0 {
			requirement.Constraints = written.Requires[name].Constraints
		}
		merged.Requires[name] = requirement
	}
	return merged
}

func (m *merger) matches(planned, written *model.Module) bool {
	sameCall := func(a, b *model.Call) bool { return m.agrees(a.Body(), b.Body()) }
	return sameResources(planned, written) &&
		m.sameOutputs(planned, written) &&
		m.sameProviders(planned, written) &&
		maps.EqualFunc(planned.Calls, written.Calls, sameCall)
}

// sameResources leaves out the ephemeral resources and actions, which a plan need not list.
func sameResources(planned, written *model.Module) bool {
	for address := range written.Resources {
		listed := address.Mode == addr.Managed || address.Mode == addr.Data
		if listed && planned.Resources[address] == nil {
			return false
		}
	}
	for address := range planned.Resources {
		if written.Resources[address] == nil {
			return false
		}
	}
	return true
}

func (m *merger) sameOutputs(planned, written *model.Module) bool {
	for name, output := range planned.Outputs {
		if other := written.Outputs[name]; other == nil || !m.agrees(output.Value(), other.Value()) {
			return false
		}
	}
	return true
}

func (m *merger) sameProviders(planned, written *model.Module) bool {
	blocks := byRef(written.Providers)
	for _, entry := range planned.Providers {
		var body model.Object
		if block := blocks[entry.ProviderRef]; block != nil {
			body = block.Body
		}
		if !m.agrees(entry.Body, body) {
			return false
		}
		delete(blocks, entry.ProviderRef)
	}
	for _, unplanned := range blocks {
		if len(unplanned.Body) > 0 {
			return false
		}
	}
	return true
}

func byRef(providers []*model.Provider) map[addr.ProviderRef]*model.Provider {
	index := make(map[addr.ProviderRef]*model.Provider, len(providers))
	for _, provider := range providers {
		index[provider.ProviderRef] = provider
	}
	return index
}

// providers gives the source's blocks their keys in the plan, and keeps the
// plan's other entries as implied ones.
func providers(planned, written *model.Module) []*model.Provider {
	entries := byRef(planned.Providers)
	blocks := byRef(written.Providers)
	var all []*model.Provider
	for _, block := range written.Providers {
		own := *block
		if entry := entries[block.ProviderRef]; entry != nil {
			own.PlanKey = entry.PlanKey
		}
		all = append(all, &own)
	}
	for _, entry := range planned.Providers {
		if blocks[entry.ProviderRef] == nil {
			implied := *entry
			implied.Implied = true
			all = append(all, &implied)
		}
	}
	return all
}

// resource keeps the plan's version of each argument on which the two differ.
// A provider's schema reshapes a resource's body in the plan, so a difference
// here does not show that the source has changed.
func (m *merger) resource(planned, written *model.Resource) *model.Resource {
	if planned == nil {
		return written
	}
	merged := *written
	merged.PlanKey = planned.PlanKey
	merged.Body = sync.OnceValue(func() model.Object {
		body := model.Object{}
		maps.Copy(body, written.Body())
		for name, expr := range planned.Body() {
			if !m.agrees(expr, body[name]) {
				body[name] = expr
			}
		}
		return body
	})
	sameCommand := func(a, b model.Object) bool { return m.agrees(a["command"], b["command"]) }
	if !slices.EqualFunc(planned.Commands, written.Commands, sameCommand) {
		merged.Commands = slices.Concat(planned.Commands, written.Commands)
	}
	return &merged
}
