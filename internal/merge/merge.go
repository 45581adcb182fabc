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

// Into adds the source to the plan's model.
func Into(ctx context.Context, plan, source *model.Root) Report {
	if plan.Module == nil {
		return Report{Differing: []addr.Module{""}}
	}
	m := &merger{constants: eval.New(ctx, &model.Root{}, true).Root().Env()}
	plan.Module = m.module("", plan.Module, source.Module)
	if plan.Module.Basis == model.FromSource {
		plan.Locked, plan.ReadFile = source.Locked, source.ReadFile
	}
	return m.Report
}

func (m *merger) module(path addr.Module, planned, written *model.Module) *model.Module {
	if written.Basis != model.FromSource {
		m.Absent = append(m.Absent, path)
		return planned
	}
	matches := m.matches(planned, written)
	if !matches {
		m.Differing = append(m.Differing, path)
	}
	for _, name := range slices.Sorted(maps.Keys(planned.Calls)) {
		if call, other := planned.Calls[name], written.Calls[name]; other != nil {
			call.Module = m.module(path.Child(name), call.Module, other.Module)
		}
	}
	if !matches {
		return planned
	}

	merged := *written
	merged.Calls, merged.Resources = map[string]*model.Call{}, map[addr.Resource]*model.Resource{}
	for name, call := range written.Calls {
		own := *call
		own.Module, merged.Calls[name] = planned.Calls[name].Module, &own
	}
	for address, resource := range written.Resources {
		merged.Resources[address] = m.resource(planned.Resources[address], resource)
	}
	merged.Providers = providers(planned, written)
	merged.Requires = maps.Clone(written.Requires)
	for name, requirement := range planned.Requires {
		if requirement.Source.Type == "" {
			requirement.Source = written.Requires[name].Source
		}
		if len(requirement.Constraints) == 0 {
			requirement.Constraints = written.Requires[name].Constraints
		}
		merged.Requires[name] = requirement
	}
	return &merged
}

func (m *merger) matches(planned, written *model.Module) bool {
	for address := range written.Resources {
		if planned.Resources[address] == nil && address.Mode != addr.Ephemeral {
			return false
		}
	}
	for address := range planned.Resources {
		if written.Resources[address] == nil {
			return false
		}
	}
	for name, output := range planned.Outputs {
		if other := written.Outputs[name]; other == nil || !m.agrees(output.Value(), other.Value()) {
			return false
		}
	}
	for _, entry := range planned.Providers {
		var body model.Object
		if block := find(written.Providers, entry.ProviderRef); block != nil {
			body = block.Body
		}
		if !m.agrees(entry.Body, body) {
			return false
		}
	}
	for _, block := range written.Providers {
		if find(planned.Providers, block.ProviderRef) == nil && len(block.Body) > 0 {
			return false
		}
	}
	return maps.EqualFunc(planned.Calls, written.Calls, func(a, b *model.Call) bool { return m.agrees(a.Body(), b.Body()) })
}

func find(providers []*model.Provider, ref model.ProviderRef) *model.Provider {
	if i := slices.IndexFunc(providers, func(p *model.Provider) bool { return p.ProviderRef == ref }); i >= 0 {
		return providers[i]
	}
	return nil
}

// providers gives the source's blocks their keys in the plan, and keeps the
// plan's other entries as implied ones.
func providers(planned, written *model.Module) []*model.Provider {
	var all []*model.Provider
	for _, block := range written.Providers {
		own := *block
		if entry := find(planned.Providers, block.ProviderRef); entry != nil {
			own.PlanKey = entry.PlanKey
		}
		all = append(all, &own)
	}
	for _, entry := range planned.Providers {
		if find(written.Providers, entry.ProviderRef) == nil {
			entry.Implied = true
			all = append(all, entry)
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
	var body model.Object
	merged.Body = func() model.Object {
		if body == nil {
			body = model.Object{}
			maps.Copy(body, written.Body())
			for name, expr := range planned.Body() {
				if !m.agrees(expr, body[name]) {
					body[name] = expr
				}
			}
		}
		return body
	}
	if !slices.EqualFunc(planned.Commands, written.Commands, func(a, b model.Object) bool { return m.agrees(a["command"], b["command"]) }) {
		merged.Commands = slices.Concat(planned.Commands, written.Commands)
	}
	return &merged
}
