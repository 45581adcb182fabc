package inventory

import (
	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// Refresh counts the objects that the state held, by what the plan's refresh found of them.
type Refresh struct {
	// These record a UID.
	SameUID     int `json:"same_uid,omitzero"`
	OtherUID    int `json:"other_uid,omitzero"`
	VanishedUID int `json:"vanished_uid,omitzero"`
	// These record none.
	Found    int `json:"found,omitzero"`
	Vanished int `json:"vanished,omitzero"`
}

// Add adds the other's counts.
func (r *Refresh) Add(other Refresh) {
	r.SameUID += other.SameUID
	r.OtherUID += other.OtherUID
	r.VanishedUID += other.VanishedUID
	r.Found += other.Found
	r.Vanished += other.Vanished
}

func (w *walker) foldRefresh(workload *Workload, instance *model.Instance) {
	if !instance.Held() || instance.Deposed || !w.plan.Refreshed(instance) {
		return
	}
	found := refreshOf(instance, w.uidOf(workload))
	workload.Refresh.Add(found)
	outcome := &workload.Outcome
	outcome.Lost = outcome.Lost || instance.Vanished || found.OtherUID > 0
	if found.OtherUID > 0 {
		outcome.Overwrites = outcome.Overwrites || instance.Action.Pending()
		outcome.OtherAuthMap = outcome.OtherAuthMap || w.isAuthMap(workload.Object, instance.Drift.Stored)
	}
}

// uidOf remembers its answers, since a plan has few types and many workloads.
func (w *walker) uidOf(workload *Workload) addr.Path {
	resource := workload.Object.Addr
	attribute, seen := w.uids[resource.Type]
	if !seen {
		attribute = workload.Provider.UID(resource)
		w.uids[resource.Type] = attribute
	}
	return attribute
}

func refreshOf(instance *model.Instance, uid addr.Path) Refresh {
	switch {
	case uid == nil && instance.Vanished:
		return Refresh{Vanished: 1}
	case uid == nil:
		return Refresh{Found: 1}
	case instance.Vanished:
		return Refresh{VanishedUID: 1}
	case instance.Drift == nil:
		return Refresh{SameUID: 1}
	}
	stored := instance.Drift.Stored.Scalar(uid)
	found := instance.Drift.Found.Scalar(uid)
	switch {
	case isBlank(stored) || isBlank(found):
		// An older version of the provider did not record it.
		return Refresh{Found: 1}
	case stored == found:
		return Refresh{SameUID: 1}
	}
	return Refresh{OtherUID: 1}
}

func isBlank(uid string) bool { return uid == "" || uid == "0" }
