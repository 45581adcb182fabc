package plan

import (
	"bytes"
	"cmp"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// instanceTable folds the entries of all sections into a plan's instances.
type instanceTable struct {
	plan    *model.Plan
	sources *providerSources
	// further holds the deposed instances, and those that are not the first of their
	// resource. Most resources have one instance, which the plan itself finds.
	further map[furtherKey]*model.Instance
	// A module's instances come in a run, so one conversion serves them all.
	lastInstance addr.ModuleInstance
	lastModule   addr.Module
}

// furtherKey names an instance by the first of its resource, and what sets it apart from that.
type furtherKey struct {
	first   *model.Instance
	module  addr.ModuleInstance
	key     addr.Key
	deposed string
}

// record folds an entry into its instance. Sections come in any order, so the
// planned change overwrites and the other sections only fill gaps.
func (t *instanceTable) record(e entry) {
	var d details
	if e.details != nil {
		d = *e.details
	}
	instance := t.instance(e.Instance, d.deposed)
	if instance.Provider == nil || instance.Provider.Type == "" {
		instance.Provider = t.sources.parse(e.provider)
	}
	if bytes.Contains(d.sensitive, []byte("true")) {
		instance.Sensitive = append(instance.Sensitive, d.sensitive)
	}
	if e.reason != model.Forced {
		instance.Reason = e.reason
	}
	switch e.from {
	case planned:
		instance.Action = cmp.Or(e.action, model.NoOp)
		instance.Importing = e.importing
		instance.Dropped = e.dropped
		instance.ReplacePaths = d.replacePaths
		instance.Unknown = d.unknown
		instance.After = d.after
		if e.Mode == addr.Managed {
			t.plan.Changes[instance.Action]++
		}
		if d.before != nil {
			instance.Before = d.before
		}
	case drifted:
		instance.Vanished = e.action == model.Delete
		if d.before != nil && d.after != nil {
			instance.Drift = &model.Drift{Stored: d.before, Found: d.after}
		}
	case priorValues:
		instance.InPrior = true
		if instance.Before == nil {
			instance.Before = d.after
		}
	case plannedValues:
		instance.InPlanned = true
		if instance.Action == model.Unmentioned {
			instance.After = d.after
		}
	}
}

// instance returns the instance at the address, adding it if it is new.
func (t *instanceTable) instance(address addr.Instance, deposed string) *model.Instance {
	resource := addr.ConfigResource{Module: t.configured(address.Module), Resource: address.Resource}
	instances := t.plan.Resources[resource]
	key := furtherKey{module: address.Module, key: address.Key, deposed: deposed}
	if len(instances) > 0 {
		key.first = instances[0]
		bothCurrent := !key.first.Deposed && deposed == ""
		if bothCurrent && key.first.Addr == address {
			return key.first
		}
		if known := t.further[key]; known != nil {
			return known
		}
	}

	added := &model.Instance{Addr: address, Deposed: deposed != ""}
	t.plan.Resources[resource] = append(instances, added)
	if len(instances) > 0 || added.Deposed {
		key.first = cmp.Or(key.first, added)
		t.further[key] = added
	}
	return added
}

func (t *instanceTable) configured(instance addr.ModuleInstance) addr.Module {
	if instance != t.lastInstance {
		t.lastInstance = instance
		t.lastModule = instance.Config()
	}
	return t.lastModule
}
