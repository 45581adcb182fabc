package model

import (
	"github.com/plangate/plangate/internal/addr"
)

// Plan is what a plan says about instances. It is the authority on them.
type Plan struct {
	// Version is that of the program that made the plan. It may be empty.
	Version  string
	OpenTofu bool
	Errored  bool
	Coverage Coverage
	// Changes counts the planned actions on managed resources, no-ops included.
	Changes   map[Action]int
	Resources map[addr.ConfigResource][]*Instance
}

// Coverage says whether a plan takes in the whole configuration.
type Coverage int

// The coverages.
const (
	// Unstated is that of OpenTofu's plans, and of Terraform's before 1.8.
	Unstated Coverage = iota
	Complete
	// Partial is that of a plan that errored, was targeted or deferred something.
	Partial
)

// OnlyDestroys reports whether the plan is that of a destroy, targeted or not.
// Any other plan lists the resources that it keeps as no-ops.
func (p *Plan) OnlyDestroys() bool {
	keeps := p.Changes[NoOp]+p.Changes[Create]+p.Changes[Update]+p.Changes[Replace] > 0
	destroysEmptyState := p.Coverage == Complete && len(p.Resources) == 0
	return !p.Errored && !keeps && (p.Changes[Delete] > 0 || destroysEmptyState)
}

// Refreshed reports whether the plan shows what the refresh found of an instance. A targeted or
// errored plan leaves some out. A refresh-only plan covers them all, and mentions none.
func (p *Plan) Refreshed(instance *Instance) bool {
	refreshOnly := len(p.Changes) == 0 && p.Coverage != Partial
	return refreshOnly || instance.Action != Unmentioned || instance.Vanished || instance.Drift != nil
}

// Action is what a plan does to one instance.
type Action string

// The actions.
const (
	// Unmentioned is an instance that the plan's changes leave out. It remains.
	Unmentioned Action = ""
	NoOp        Action = "no-op"
	Create      Action = "create"
	// Read is a data source whose read waits for the apply.
	Read    Action = "read"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	Forget  Action = "forget"
)

// Pending reports whether the action changes the real object.
func (a Action) Pending() bool {
	return a == Create || a == Update || a == Replace || a == Delete
}

// Destroys reports whether the action deletes the object that exists.
func (a Action) Destroys() bool { return a == Delete || a == Replace }

// Instance is one object, folded from every section of the plan that names it.
type Instance struct {
	Addr addr.Instance
	// Provider is shared with other instances, and never nil. It has only a type in a plan from before Terraform 0.13.
	Provider *addr.ProviderSource
	Action   Action

	InPrior   bool
	InPlanned bool
	// Vanished is set when the refresh reported the object as deleted.
	Vanished  bool
	Importing bool
	Deposed   bool
	// Dropped is set when the plan says that it deletes the instance because the
	// configuration no longer has it.
	Dropped bool
	// Reason says why the plan replaces it, and ReplacePaths lists the arguments that force that.
	Reason       ReplaceReason
	ReplacePaths JSON
	// Drift is set when the refresh found the object changed, for the types that the reader was asked for.
	Drift *Drift

	// Before and After are kept only for the types that the reader was asked for.
	Before JSON
	After  JSON
	// Unknown marks the attributes that are not known until the apply.
	Unknown JSON
	// Sensitive holds each section's marks on the attributes that are secret.
	Sensitive []JSON
}

// Drift holds an object's attributes as the state had them, and as the refresh found them.
type Drift struct{ Stored, Found JSON }

// ReplaceReason says why a plan replaces an instance.
type ReplaceReason uint8

// The reasons.
const (
	// Forced is an argument that cannot be updated. An old plan, which gives no reason, counts as this.
	Forced ReplaceReason = iota
	// Requested is -replace, a taint, or a replacement that only forgets the old object.
	Requested
	// Triggered is replace_triggered_by.
	Triggered
)

// Occasion says of which instances of a type the attributes are wanted.
type Occasion uint8

// The occasions.
const (
	Always Occasion = iota
	// WhenDeleted includes a replacement.
	WhenDeleted
	WhenDrifted
)

// Remains reports whether the state that the plan leaves holds the instance.
func (i *Instance) Remains() bool {
	if i.Action == Unmentioned {
		return i.InPrior || i.InPlanned
	}
	return i.Action != Delete && i.Action != Forget
}

// Values returns the attributes after the plan or, failing that, before it.
func (i *Instance) Values() JSON {
	if i.After != nil {
		return i.After
	}
	return i.Before
}

// Exists reports whether the instance is a real object before the apply.
func (i *Instance) Exists() bool {
	if i.Addr.Mode != addr.Managed {
		return false
	}
	return i.InPrior || i.Vanished || (i.Action != Create && i.Action != Unmentioned)
}

// Held reports whether the state held the instance before this plan. An import
// shows up in the prior state too, and does not count.
func (i *Instance) Held() bool { return i.Exists() && !i.Importing }
