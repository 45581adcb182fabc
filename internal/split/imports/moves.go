package imports

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// findMoves works out a target's moves from the configuration in the plan.
func (a *Adoption) findMoves(t *target) error {
	stays := a.modulesThatStay(t)
	taken := names{}
	whole := map[addr.Module]*move{}
	for _, workload := range t.workloads {
		instances := a.existing(workload)
		var (
			m     *move
			place func(*model.Instance) string
		)
		if module, name := movesWhole(workload.Module, a.callsTo(workload.Module), stays); module != "" {
			if whole[module] == nil {
				whole[module] = &move{From: string(module), To: taken.claim("module." + name)}
				t.Moves = append(t.Moves, whole[module])
			}
			m = whole[module]
			place = func(i *model.Instance) string { return m.To + strings.TrimPrefix(i.Addr.String(), string(module)) }
		} else {
			m = a.moveAlone(workload)
			t.Moves = append(t.Moves, m)
			place = placeAlone(m, workload, instances, taken)
		}
		for _, instance := range instances {
			if err := a.add(m, instance, place(instance)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *Adoption) moveAlone(workload addr.ConfigResource) *move {
	calls := a.callsTo(workload.Module)
	remote := slices.IndexFunc(calls, func(c *model.Call) bool { return c != nil && !c.Local() })
	m := &move{From: workload.String(), InRemoteModule: remote >= 0, Orphan: a.config(workload) == nil}
	if m.InRemoteModule {
		m.Call = string(addr.ModuleOf(workload.Module.Calls()[:remote+1]))
		m.Switches = a.switches(a.config(workload), calls[remote:])
	}
	return m
}

// placeAlone keeps a resource's name and keys where one block can hold all its
// instances. Otherwise each instance gets a block, named after its keys.
func placeAlone(
	m *move, workload addr.ConfigResource, instances []*model.Instance, taken names,
) func(*model.Instance) string {
	inSeveralModules := slices.ContainsFunc(instances, func(i *model.Instance) bool {
		return i.Addr.Module != instances[0].Addr.Module
	})
	if !inSeveralModules && (!m.InRemoteModule || len(instances) == 0) {
		m.To = taken.claim(workload.Resource.String())
		return func(i *model.Instance) string { return m.To + string(i.Addr.Key) }
	}
	return func(i *model.Instance) string {
		if len(instances) == 1 {
			return taken.claim(workload.Resource.String())
		}
		return taken.claim(workload.Resource.String() + keysAsName(i))
	}
}

func keysAsName(i *model.Instance) string {
	var keys strings.Builder
	for _, step := range i.Addr.Module.Steps() {
		keys.WriteString(string(step.Key))
	}
	keys.WriteString(string(i.Addr.Key))
	return strings.TrimRight(notInName.ReplaceAllString(keys.String(), "_"), "_")
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9-]+`)

// names maps each name in use to the last number that was put after it.
type names map[string]int

// claim returns the name, with a number after it if it is in use.
func (taken names) claim(wanted string) string {
	name := wanted
	for taken[name] > 0 {
		taken[wanted]++
		name = wanted + "_" + strconv.Itoa(taken[wanted])
	}
	taken[name] = 1
	return name
}

// modulesThatStay finds the modules in or below which something must stay behind.
func (a *Adoption) modulesThatStay(t *target) map[addr.Module]bool {
	moving := map[addr.ConfigResource]bool{}
	stays := map[addr.Module]bool{}
	for _, workload := range t.workloads {
		moving[workload] = true
	}
	for resource := range a.root.Plan.Resources {
		if resource.Mode == addr.Managed && !moving[resource] {
			var module addr.Module
			for _, name := range resource.Module.Calls() {
				module = module.Child(name)
				stays[module] = true
			}
		}
	}
	return stays
}

// movesWhole returns the outermost module around a workload that can leave as
// one call, with the call's name. The calls around it must be editable and single.
func movesWhole(inner addr.Module, calls []*model.Call, stays map[addr.Module]bool) (addr.Module, string) {
	var module addr.Module
	for depth, name := range inner.Calls() {
		module = module.Child(name)
		if calls[depth] == nil {
			break
		}
		if !stays[module] {
			return module, name
		}
		if !calls[depth].Local() || calls[depth].Repeats() {
			break
		}
	}
	return "", ""
}

// callsTo lists the calls from the root to a module, with nil for each that the configuration no longer has.
func (a *Adoption) callsTo(inner addr.Module) []*model.Call {
	names := inner.Calls()
	calls := make([]*model.Call, len(names))
	module := a.root.Module
	for i, name := range names {
		calls[i] = module.Calls[name]
		if calls[i] == nil {
			break
		}
		module = calls[i].Module
	}
	return calls
}

func (a *Adoption) config(resource addr.ConfigResource) *model.Resource {
	module := a.root.Module
	for _, call := range a.callsTo(resource.Module) {
		if call == nil {
			return nil
		}
		module = call.Module
	}
	return module.Resources[resource.Resource]
}

// switches follows the variables in a resource's count or for_each up through
// the calls to the first one. An input that a resource outside Kubernetes also
// depends on would switch that off too, and is left out.
func (a *Adoption) switches(resource *model.Resource, calls []*model.Call) []string {
	if resource == nil {
		return nil
	}
	var names []string
	exprs := []model.Expr{resource.Count, resource.ForEach, resource.Enabled}
	for _, call := range slices.Backward(calls) {
		names = variablesIn(call.Module, exprs)
		for address, other := range call.Module.Resources {
			isCloudObject := address.Mode == addr.Managed && a.catalog.Provider(address.ImpliedProvider()) == nil
			if isCloudObject && len(names) > 0 {
				shared := variablesIn(call.Module, []model.Expr{other.Count, other.ForEach, other.Enabled})
				names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(shared, name) })
			}
		}
		exprs = []model.Expr{call.Count, call.ForEach, call.Enabled}
		for _, name := range names {
			exprs = append(exprs, call.Body()[name])
		}
	}
	return names
}

// variablesIn names the variables that the expressions use, also through locals where the source supplies them.
func variablesIn(module *model.Module, exprs []model.Expr) []string {
	var names []string
	for seen := map[string]bool{}; len(exprs) > 0; exprs = exprs[1:] {
		if exprs[0] == nil {
			continue
		}
		for _, reference := range exprs[0].Variables() {
			switch ref := addr.ParseRef(reference); {
			case ref.Kind == addr.VariableRef:
				names = append(names, ref.Name)
			case ref.Kind == addr.LocalRef && !seen[ref.Name]:
				seen[ref.Name] = true
				exprs = append(exprs, module.Locals[ref.Name])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
