package inventory

import (
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// Workload is a block that needs a Kubernetes API, with its instances folded into one Outcome.
type Workload struct {
	Object   eval.Object
	Address  string
	Provider *catalog.Provider
	Outcome  Outcome
	// UndecidedBy names a root variable with no value that decides whether it is there.
	UndecidedBy string
}

// Outcome is what the plan does to a workload. Each flag holds if it does for any
// of the workload's instances.
type Outcome struct {
	Remains bool `json:"remains"`
	// Exists is set for an object that is already in the cluster.
	Exists bool `json:"exists"`
	// Stays is set for one that exists and remains.
	Stays   bool `json:"stays"`
	Deleted bool `json:"deleted"`
	// Held is set for one that the state held before, and Added for one that the plan brings into it.
	Held  bool `json:"held"`
	Added bool `json:"added,omitzero"`
	// Dropped is set for one that is deleted because the configuration no longer
	// has it, with no sign that this is meant. DropsAuthMap takes its place for aws-auth.
	Dropped      bool `json:"dropped,omitzero"`
	DropsAuthMap bool `json:"drops_auth_map,omitzero"`
}

// needsAPI reports whether a resource of a Kubernetes provider connects to a cluster.
func needsAPI(provider *catalog.Provider, o eval.Object) bool {
	if condition, ok := provider.OnlineIf[o.Addr.Kind()]; ok {
		return Holds(condition, o)
	}
	listed := len(provider.Only) == 0 || provider.Only.Has(o.Addr)
	return listed && !provider.Offline.Has(o.Addr)
}

func (w *walker) addWorkload(o eval.Object, provider *catalog.Provider) {
	address := o.Address().String()
	instances := o.AllInstances()
	notForgotten := func(instance *model.Instance) bool { return instance.Action != model.Forget }
	if w.workloads[address] || (len(instances) > 0 && !slices.ContainsFunc(instances, notForgotten)) {
		return
	}
	workload := &Workload{Object: o, Address: address, Provider: provider}
	if len(instances) == 0 {
		workload.Outcome.Remains = true
		workload.UndecidedBy = o.UndecidedBy()
	}
	for _, instance := range instances {
		if notForgotten(instance) {
			w.fold(&workload.Outcome, o, instance)
		}
	}
	w.workloads[address] = true
	w.Workloads = append(w.Workloads, workload)
}

func (w *walker) fold(outcome *Outcome, o eval.Object, instance *model.Instance) {
	managed := o.Addr.Mode == addr.Managed
	deleted := managed && instance.Action == model.Delete
	outcome.Remains = outcome.Remains || instance.Remains()
	outcome.Exists = outcome.Exists || instance.Exists()
	outcome.Stays = outcome.Stays || (instance.Exists() && instance.Remains())
	outcome.Deleted = outcome.Deleted || deleted
	outcome.Held = outcome.Held || instance.Held()
	outcome.Added = outcome.Added || (managed && instance.Remains() && !instance.Held())
	switch {
	case !deleted || !w.isDropped(o, instance):
	case w.isAuthMap(o, instance):
		outcome.DropsAuthMap = true
	default:
		outcome.Dropped = true
	}
}

// isDropped tells a deletion that follows from an edit of the configuration from
// one that was asked for. Old plans give no reason, but only a destroy asks for one.
func (w *walker) isDropped(o eval.Object, instance *model.Instance) bool {
	if instance.Deposed || (!instance.Dropped && w.plan.OnlyDestroys()) {
		return false
	}
	address := o.Address()
	for scope := o.Scope; scope != nil; scope = scope.Parent {
		covers := func(target addr.Target) bool { return target.Covers(scope.Path, address) }
		if slices.ContainsFunc(scope.Module.Destroyed, covers) {
			return false
		}
	}
	return true
}

func (w *walker) isAuthMap(o eval.Object, instance *model.Instance) bool {
	conditions := w.Catalog.AuthMap[o.Addr.Type]
	fails := func(condition catalog.Condition) bool {
		return !matches(condition, o.InstanceAttribute(instance, addr.ParsePath(condition.Attribute)))
	}
	return len(conditions) > 0 && !slices.ContainsFunc(conditions, fails)
}
