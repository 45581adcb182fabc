package trace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// workload is a configured resource that needs a Kubernetes API, with its
// instances folded into one fate.
type workload struct {
	eval.Object
	address  string
	provider *catalog.Provider
	fate     Fate
}

func (t *tracer) addWorkload(o eval.Object, provider *catalog.Provider, instances []*model.Instance) {
	address := o.Address()
	fate, counts := Fate{Remains: len(instances) == 0}, len(instances) == 0
	for _, instance := range instances {
		if instance.Action == model.Forget {
			continue
		}
		counts = true
		fate.Remains = fate.Remains || instance.Remains()
		fate.Exists = fate.Exists || instance.Exists()
		fate.Stays = fate.Stays || instance.Exists() && instance.Remains()
		fate.Deleted = fate.Deleted || instance.Action == model.Delete && address.Mode == addr.Managed
		fate.Held = fate.Held || instance.Held()
	}
	if counts && t.workloads[address] == nil {
		t.connected = true
		t.workloads[address] = &workload{Object: o, address: address.String(), provider: provider, fate: fate}
	}
}

// group folds the workloads that the rules need not tell apart.
func (t *tracer) group() {
	workloads := make([]*workload, 0, len(t.workloads))
	for _, w := range t.workloads {
		workloads = append(workloads, w)
	}
	slices.SortFunc(workloads, func(a, b *workload) int { return cmp.Compare(a.address, b.address) })

	beside := map[addr.Module][]string{}
	for _, c := range t.clusters {
		if module := c.object.Scope.Path; module != "" {
			beside[module] = append(beside[module], c.address)
		}
	}

	type key struct {
		fate                Fate
		connections, extras string
	}
	groups := map[key]*Group{}
	for _, w := range workloads {
		if t.err() != nil {
			return
		}
		connections := t.connectionsOf(w)
		if len(connections) == 0 {
			continue
		}
		group := Group{Fate: w.fate, Beside: beside[w.Scope.Path], Unordered: t.unordered(w, connections)}
		id := key{fate: w.fate}
		for _, c := range connections {
			group.Connections = append(group.Connections, c.address)
			id.connections += c.address + "\n"
		}
		if len(group.Beside)+len(group.Unordered) > 0 {
			id.extras = fmt.Sprint(group.Beside[:min(1, len(group.Beside))], group.Unordered)
		}
		if groups[id] == nil {
			first := group
			if config := w.Config(); config != nil {
				first.Position = config.Position
			}
			groups[id] = &first
			t.facts.Groups = append(t.facts.Groups, &first)
		}
		groups[id].Workloads = append(groups[id].Workloads, w.address)
	}
}
