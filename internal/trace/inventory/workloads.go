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
	Refresh  Refresh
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
	Dropped         bool `json:"dropped,omitzero"`
	DropsAuthMap    bool `json:"drops_auth_map,omitzero"`
	ReplacesAuthMap bool `json:"replaces_auth_map,omitzero"`
	// Reads is set for a data source or an ephemeral resource.
	Reads bool `json:"reads,omitzero"`
	// Lost is set for one that the refresh did not find, or found with another UID.
	Lost bool `json:"lost,omitzero"`
	// Overwrites is set when the plan updates or deletes an object that has another UID.
	Overwrites bool `json:"overwrites,omitzero"`
	// OtherAuthMap is set when aws-auth has another UID.
	OtherAuthMap bool `json:"other_auth_map,omitzero"`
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
	workload.Outcome.Reads = o.Addr.Mode != addr.Managed
	if len(instances) == 0 {
		workload.Outcome.Remains = true
		workload.UndecidedBy = o.UndecidedBy()
	}
	for _, instance := range instances {
		if notForgotten(instance) {
			w.fold(&workload.Outcome, o, instance)
			w.foldRefresh(workload, instance)
		}
	}
	w.workloads[address] = true
	w.Workloads = append(w.Workloads, workload)
}

// addDestroyed adds the workloads that the module's removed blocks delete. Only a plan shows whether
// such a block has done its work, so one whose provider has left the configuration is taken to have.
func (w *walker) addDestroyed(scope *eval.Scope) {
	for _, target := range scope.Module.Destroyed {
		if target.Resource.Type == "" {
			continue
		}
		o := w.evaluator.Scope(scope.Path.Join(target.Module)).Object(target.Resource)
		address := o.Address().String()
		source := w.providers.Source(o)
		provider := w.Catalog.Provider(source.Type)
		if provider == nil || provider.PerResource || o.Config() != nil || w.workloads[address] {
			continue
		}
		if needsAPI(provider, o) && w.providers.IsDeclared(scope, source) {
			w.workloads[address] = true
			deleted := &Workload{Object: o, Address: address, Provider: provider, Outcome: Outcome{Deleted: true}}
			w.Workloads = append(w.Workloads, deleted)
		}
	}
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
	case instance.Action == model.Replace && w.isAuthMap(o, instance.Before):
		outcome.ReplacesAuthMap = true
	case !deleted || !w.isDropped(o, instance):
	case w.isAuthMap(o, instance.Before):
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

func (w *walker) isAuthMap(o eval.Object, values model.JSON) bool {
	conditions := w.Catalog.AuthMap[o.Addr.Type]
	if len(conditions) == 0 {
		return false
	}
	object := values.Decode()
	return !slices.ContainsFunc(conditions, func(condition catalog.Condition) bool { return !HoldsIn(condition, object) })
}
