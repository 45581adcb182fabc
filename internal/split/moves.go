package split

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// move is one block that leaves the old root: a resource, or the call of a
// module that holds nothing but workloads.
type move struct {
	From string
	// To is the block's address in the new root. It is empty where the old
	// block's instances become blocks of their own.
	To string
	// Locked is set for a resource in a module that the user cannot edit.
	Locked bool
	// Call is the nearest module call that the user can edit, and Switches are
	// its inputs that decide whether the locked resource exists.
	Call     string
	Switches []string
	// Orphan is set when the configuration no longer has the block.
	Orphan  bool
	Objects []*object
}

// object is one instance that is already in the cluster.
type object struct {
	From, To string
	// parked is the address in the old root that a locked instance is moved to.
	parked string
	id     string
	// Instead says what to do when there is no ID to write.
	Instead string
}

// plan works out the target's moves.
func (m *migration) plan(t *target) error {
	stays := m.modulesThatStay(t)
	names, whole := map[string]bool{}, map[addr.Module]*move{}
	for _, workload := range t.workloads {
		calls := m.callsTo(workload.Module)
		editable := slices.IndexFunc(calls, func(c *model.Call) bool { return c != nil && !c.Local() })
		instances := slices.DeleteFunc(slices.Clone(m.root.Plan.Resources[workload]), func(i *model.Instance) bool { return !i.Exists() || i.Deposed || !i.Remains() })
		slices.SortFunc(instances, func(a, b *model.Instance) int { return cmp.Compare(a.Addr.String(), b.Addr.String()) })

		var (
			mv    *move
			place func(*model.Instance) string
		)
		if module, depth := movesWhole(workload.Module, calls, stays); module != "" {
			if mv = whole[module]; mv == nil {
				mv = &move{From: string(module), To: unique(names, "module."+module.Calls()[depth])}
				whole[module], t.Moves = mv, append(t.Moves, mv)
			}
			place = func(i *model.Instance) string { return mv.To + strings.TrimPrefix(i.Addr.String(), string(module)) }
		} else {
			mv = &move{From: workload.String(), Locked: editable >= 0, Orphan: m.config(workload) == nil}
			t.Moves = append(t.Moves, mv)
			place = m.placeAlone(mv, workload, instances, names)
			if mv.Locked {
				mv.Call = "module." + strings.Join(workload.Module.Calls()[:editable+1], ".module.")
				mv.Switches = switches(m.config(workload), calls[editable:])
			}
		}
		for _, instance := range instances {
			o := &object{From: instance.Addr.String()}
			if err := checkAddress(o.From); err != nil {
				return err
			}
			if o.To = place(instance); mv.Locked {
				o.parked = unique(m.taken, o.To)
			}
			o.id, o.Instead = importID(instance)
			mv.Objects = append(mv.Objects, o)
		}
	}
	return nil
}

// placeAlone keeps a resource's name and keys where one block can hold all its
// instances. Otherwise each instance gets a block, named after its keys.
func (m *migration) placeAlone(mv *move, workload addr.ConfigResource, instances []*model.Instance, names map[string]bool) func(*model.Instance) string {
	repeated := slices.ContainsFunc(instances, func(i *model.Instance) bool { return i.Addr.Module != instances[0].Addr.Module })
	if !repeated && (!mv.Locked || len(instances) == 0) {
		mv.To = unique(names, workload.Resource.String())
		return func(i *model.Instance) string { return mv.To + string(i.Addr.Key) }
	}
	return func(i *model.Instance) string {
		name := workload.Resource.String()
		if len(instances) > 1 {
			keys := ""
			for _, step := range i.Addr.Module.Steps() {
				keys += string(step.Key)
			}
			name += strings.TrimRight(notInName.ReplaceAllString(keys+string(i.Addr.Key), "_"), "_")
		}
		return unique(names, name)
	}
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9-]+`)

func unique(taken map[string]bool, wanted string) string {
	name := wanted
	for n := 2; taken[name]; n++ {
		name = wanted + "_" + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

// modulesThatStay finds the modules in or below which something must stay behind.
func (m *migration) modulesThatStay(t *target) map[addr.Module]bool {
	moving, stays := map[addr.ConfigResource]bool{}, map[addr.Module]bool{}
	for _, workload := range t.workloads {
		moving[workload] = true
	}
	for resource := range m.root.Plan.Resources {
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
// one call, with its depth. The calls around it must be editable and single.
func movesWhole(inner addr.Module, calls []*model.Call, stays map[addr.Module]bool) (addr.Module, int) {
	var module addr.Module
	for depth, name := range inner.Calls() {
		if module = module.Child(name); calls[depth] == nil {
			break
		}
		if !stays[module] {
			return module, depth
		}
		if !calls[depth].Local() || calls[depth].Repeats() {
			break
		}
	}
	return "", 0
}

// callsTo has a nil for each call that the configuration no longer has.
func (m *migration) callsTo(inner addr.Module) []*model.Call {
	names := inner.Calls()
	calls := make([]*model.Call, len(names))
	for i, module := 0, m.root.Module; i < len(names) && module.Calls[names[i]] != nil; i++ {
		calls[i] = module.Calls[names[i]]
		module = calls[i].Module
	}
	return calls
}

func (m *migration) config(resource addr.ConfigResource) *model.Resource {
	module := m.root.Module
	for _, call := range m.callsTo(resource.Module) {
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
func switches(resource *model.Resource, calls []*model.Call) []string {
	if resource == nil {
		return nil
	}
	var names []string
	exprs := []model.Expr{resource.Count, resource.ForEach, resource.Enabled}
	for _, call := range slices.Backward(calls) {
		names = variablesIn(call.Module, exprs)
		for _, other := range call.Module.Resources {
			if other.Provider.Name != resource.Provider.Name && len(names) > 0 {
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

// variablesIn sees through locals where the source supplies them.
func variablesIn(module *model.Module, exprs []model.Expr) []string {
	var names []string
	for seen := map[string]bool{}; len(exprs) > 0; exprs = exprs[1:] {
		if exprs[0] == nil {
			continue
		}
		for _, reference := range exprs[0].Variables() {
			step, ok := reference[min(1, len(reference)-1)].(hcl.TraverseAttr)
			switch root := reference.RootName(); {
			case ok && root == "var":
				names = append(names, step.Name)
			case ok && root == "local" && !seen[step.Name]:
				seen[step.Name], exprs = true, append(exprs, module.Locals[step.Name])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
