package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// section is a part of the plan that lists instances.
type section int

const (
	planned section = iota
	drifted
	plannedValues
	priorValues
)

// entry is one element of a section.
type entry struct {
	addr.Instance
	// hasModule is set when the module is known without parsing the address.
	hasModule bool
	provider  string
	deposed   string
	action    model.Action
	importing bool
	// dropped is set when the action's reason is that the configuration no longer has the instance.
	dropped bool

	before, after, unknown, sensitive []byte
}

func (r *reader) changes(from section) {
	for range r.array() {
		r.record(from, r.entry())
	}
}

func (r *reader) deferredChanges() {
	for range r.array() {
		r.member("resource_change", func() { r.record(planned, r.entry()) })
	}
}

// invocations reads the actions that the plan would run. Their configuration stands for their values.
func (r *reader) invocations() {
	for range r.array() {
		r.record(plannedValues, r.entry())
	}
}

func (r *reader) values(from section) {
	r.member("root_module", func() { r.stateModule(from, 0) })
}

// stateModule takes each resource's module from the enclosing object, because
// Terraform 0.12 leaves it out of the resource's own address.
func (r *reader) stateModule(from section, depth int) {
	r.checkDepth(depth)
	var module addr.ModuleInstance
	first := len(r.pending)
	for key := range r.object() {
		switch string(key) {
		case "address":
			module = addr.ModuleInstance(r.string())
		case "resources":
			for range r.array() {
				e := r.entry()
				if depth == 0 {
					r.record(from, e)
				} else {
					r.pending = append(r.pending, e)
				}
			}
		case "child_modules":
			for range r.array() {
				r.stateModule(from, depth+1)
			}
		default:
			r.raw()
		}
	}
	for _, e := range r.pending[first:] {
		if e.Module == "" {
			e.Module = module
		}
		r.record(from, e)
	}
	r.pending = r.pending[:first]
}

func (r *reader) checkDepth(depth int) {
	if depth > maxModuleDepth {
		problem := fmt.Sprintf("modules nest deeper than the limit of %d levels", maxModuleDepth)
		r.fail(&FormatError{problem, "flatten the module tree"})
	}
}

func (r *reader) entry() entry {
	var e entry
	address := r.scratch[:0]
	for key := range r.object() {
		switch string(key) {
		case "address":
			if r.expect('"', "a string") {
				address = append(address[:0], r.raw()...)
			}
		case "module_address":
			e.Module = addr.ModuleInstance(r.string())
			e.hasModule = e.Module != ""
		case "mode":
			e.Mode = addr.Mode(r.string())
		case "type":
			e.Type = r.string()
		case "name":
			e.Name = r.string()
		case "index":
			e.Key = r.key()
		case "provider_name":
			e.provider = r.string()
		case "deposed", "deposed_key":
			e.deposed = r.string()
		case "action_reason":
			e.dropped = strings.HasPrefix(r.string(), "delete_because_")
		case "config_values":
			e.after = slices.Concat([]byte(`{"config":`), r.raw(), []byte("}"))
		case "values":
			e.after = r.attributes(&e, false)
		case "sensitive_values":
			e.sensitive = r.attributes(&e, false)
		case "change":
			r.change(&e)
		default:
			r.raw()
		}
	}
	r.scratch = address
	if !e.hasModule || e.Name == "" || e.Type == "" || e.Mode == "" {
		e.completeFrom(string(unquote(address)))
	}
	if e.Type == "" && r.err == nil {
		end := r.dec.InputOffset()
		r.fail(notAPlan(fmt.Sprintf("this is not a plan: the resource that ends at byte %d has no address", end)))
	}
	return e
}

// completeFrom fills in from the address what the other members left out.
func (e *entry) completeFrom(address string) {
	parsed, _ := addr.ParseInstance(address)
	e.Module = cmp.Or(e.Module, parsed.Module)
	e.Mode = cmp.Or(e.Mode, parsed.Mode)
	e.Type = cmp.Or(e.Type, parsed.Type)
	e.Name = cmp.Or(e.Name, parsed.Name)
	e.Key = cmp.Or(e.Key, parsed.Key)
}

func (r *reader) key() addr.Key {
	index := r.raw()
	switch {
	case len(index) == 0 || index[0] == 'n':
		return ""
	case index[0] == '"' && bytes.ContainsAny(index, `\{`):
		return addr.StringKey(string(unquote(index)))
	}
	// Without escapes and template marks, JSON and HCL spell a key alike.
	var buffer [64]byte
	return addr.Key(r.intern(append(append(append(buffer[:0], '['), index...), ']')))
}

// retention says which instances of a resource's type keep their values.
type retention struct{ any, deleted bool }

// attributes keeps the next value unless the resource is known to be unwanted.
// Its type or its action may come later, and then record decides.
func (r *reader) attributes(e *entry, mayBeDeleted bool) []byte {
	if e.Type != "" && e.Mode != "" && !r.keeps(e.Resource, mayBeDeleted) {
		r.raw()
		return nil
	}
	return r.copy()
}

// keeps remembers its last answer, since one entry asks several times.
func (r *reader) keeps(resource addr.Resource, deleted bool) bool {
	resource.Name = ""
	if resource != r.lastKind {
		r.lastKind = resource
		r.lastKept = retention{any: r.keep(resource, false), deleted: r.keep(resource, true)}
	}
	return r.lastKept.any || (deleted && r.lastKept.deleted)
}

func (r *reader) change(e *entry) {
	for key := range r.object() {
		switch string(key) {
		case "actions":
			var buffer [2]tfjson.Action
			actions := tfjson.Actions(buffer[:0])
			for range r.array() {
				actions = append(actions, tfjson.Action(r.string()))
			}
			e.action = fold(actions)
		case "before":
			e.before = r.attributes(e, e.action == model.Delete || e.action == model.Unmentioned)
		case "after":
			e.after = r.attributes(e, false)
		case "before_sensitive":
			e.sensitive = r.attributes(e, false)
		case "after_unknown":
			if unknown := r.raw(); bytes.Contains(unknown, []byte("true")) {
				e.unknown = bytes.Clone(unknown)
			}
		case "importing":
			e.importing = r.copy() != nil
		default:
			r.raw()
		}
	}
}

func fold(actions tfjson.Actions) model.Action {
	switch {
	case actions.Delete():
		return model.Delete
	case actions.Forget():
		return model.Forget
	case actions.Create():
		return model.Create
	case slices.Contains(actions, tfjson.ActionCreate):
		return model.Replace
	case actions.Read():
		return model.Read
	case actions.Update():
		return model.Update
	}
	// An action from a later version leaves the instance in the state.
	return model.NoOp
}

// record folds an entry into its instance. Sections come in any order, so the
// planned change overwrites and the other sections only fill gaps.
func (r *reader) record(from section, e entry) {
	if r.err != nil || (from == drifted && e.action != model.Delete) {
		return
	}
	instance := r.instance(&e)
	if !r.keeps(e.Resource, from == planned && e.action == model.Delete) {
		e.before = nil
		e.after = nil
	} else if bytes.Contains(e.sensitive, []byte("true")) {
		instance.Sensitive = append(instance.Sensitive, e.sensitive)
	}
	switch from {
	case planned:
		instance.Action = cmp.Or(e.action, model.NoOp)
		instance.Importing = e.importing
		instance.Dropped = e.dropped
		instance.Unknown = e.unknown
		instance.After = e.after
		if e.Mode == addr.Managed {
			r.root.Plan.Changes[instance.Action]++
		}
		if e.before != nil {
			instance.Before = e.before
		}
	case drifted:
		instance.Vanished = true
	case priorValues:
		instance.InPrior = true
		if instance.Before == nil {
			instance.Before = e.after
		}
	case plannedValues:
		instance.InPlanned = true
		if instance.Action == model.Unmentioned {
			instance.After = e.after
		}
	}
}

func (r *reader) instance(e *entry) *model.Instance {
	// Sections list their instances in much the same order, which saves a lookup.
	r.position++
	isNext := r.position < len(r.inOrder) && r.inOrder[r.position].Addr == e.Instance
	if !isNext || r.inOrder[r.position].Deposed || e.deposed != "" {
		r.position = r.find(e)
	}
	instance := r.inOrder[r.position]
	if instance.Provider.Type == "" {
		instance.Provider = r.providerSource(e.provider)
	}
	return instance
}

// find returns the position of the entry's instance, adding it if it is new.
func (r *reader) find(e *entry) int {
	key := r.scratch[:0]
	for _, part := range [...]string{string(e.Module), string(e.Mode), e.Type, e.Name, string(e.Key), e.deposed} {
		key = append(append(key, part...), 0)
	}
	r.scratch = key
	position, ok := r.positions[string(key)]
	if !ok {
		instance := &model.Instance{Addr: e.Instance, Deposed: e.deposed != ""}
		position = len(r.inOrder)
		r.inOrder = append(r.inOrder, instance)
		r.positions[string(key)] = position
		resource := addr.ConfigResource{Module: r.configured(e.Module), Resource: e.Resource}
		r.root.Plan.Resources[resource] = append(r.root.Plan.Resources[resource], instance)
	}
	return position
}

func (r *reader) configured(instance addr.ModuleInstance) addr.Module {
	if instance != r.lastInstance {
		r.lastInstance = instance
		r.lastModule = instance.Config()
	}
	return r.lastModule
}
