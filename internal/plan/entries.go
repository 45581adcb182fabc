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
type section uint8

const (
	planned section = iota
	drifted
	plannedValues
	priorValues
)

// entry is one element of a section.
type entry struct {
	addr.Instance
	provider string
	action   model.Action
	// details is nil for most entries, which keeps a long queue of them small.
	details *details
	from    section
	// dropped is set when the action's reason is that the configuration no longer has the instance.
	dropped   bool
	importing bool
	reason    model.ReplaceReason
}

// details holds what few entries have.
type details struct {
	deposed                           string
	before, after, unknown, sensitive []byte
	replacePaths                      []byte
}

func (d *details) isEmpty() bool {
	hasValues := d.before != nil || d.after != nil || d.unknown != nil || d.sensitive != nil
	return !hasValues && d.deposed == "" && d.replacePaths == nil
}

func (r *reader) changes(from section) {
	for range r.array() {
		r.emit(r.entry(from))
	}
}

func (r *reader) deferredChanges() {
	for range r.array() {
		r.member("resource_change", func() { r.emit(r.entry(planned)) })
	}
}

// invocations reads the actions that the plan would run. Their configuration stands for their values.
func (r *reader) invocations() {
	for range r.array() {
		r.emit(r.entry(plannedValues))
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
				e := r.entry(from)
				if depth == 0 {
					r.emit(e)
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
		r.emit(e)
	}
	r.pending = r.pending[:first]
}

func (r *reader) checkDepth(depth int) {
	if depth > maxModuleDepth {
		problem := fmt.Sprintf("modules nest deeper than the limit of %d levels", maxModuleDepth)
		r.fail(&FormatError{problem, "flatten the module tree"})
	}
}

func (r *reader) entry(from section) entry {
	e := entry{from: from}
	var d details
	var address []byte
	for key := range r.object() {
		switch string(key) {
		case "address":
			address = r.scratchString()
		case "module_address":
			e.Module = addr.ModuleInstance(r.string())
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
			d.deposed = r.string()
		case "action_reason":
			e.takeReason(r.string())
		case "tainted":
			if r.isTrue() {
				e.reason = model.Requested
			}
		case "config_values":
			d.after = slices.Concat([]byte(`{"config":`), r.raw(), []byte("}"))
		case "values":
			d.after = r.attributes(&e, model.Always)
		case "sensitive_values":
			d.sensitive = r.attributes(&e, model.Always)
		case "change":
			r.change(&e, &d)
		default:
			r.raw()
		}
	}
	r.complete(&e.Instance, address)
	if e.Type == "" && r.err == nil {
		end := r.dec.InputOffset()
		r.fail(notAPlan(fmt.Sprintf("this is not a plan: the resource that ends at byte %d has no address", end)))
	}
	e.details = r.wanted(&e, d)
	return e
}

func (e *entry) takeReason(reason string) {
	e.dropped = strings.HasPrefix(reason, "delete_because_")
	switch reason {
	case "replace_by_request", "replace_because_tainted":
		e.reason = model.Requested
	case "replace_by_triggers":
		e.reason = model.Triggered
	}
}

// occasion says which occasion the entry's values are for. An action that is yet to come may be a deletion.
func (e *entry) occasion() model.Occasion {
	switch {
	case e.from == drifted:
		return model.WhenDrifted
	case e.from != planned:
		return model.Always
	case e.action.Destroys() || e.action == model.Unmentioned:
		return model.WhenDeleted
	}
	return model.Always
}

// complete fills in from the address what the other members left out.
func (r *reader) complete(instance *addr.Instance, address []byte) {
	if isNamed(instance.Resource) {
		if instance.Module != "" {
			return
		}
		// A state's entries leave out only the module, which is quicker to cut off than to parse.
		if module, ok := moduleBefore(address, instance); ok {
			instance.Module = addr.ModuleInstance(r.intern(module))
			return
		}
	}
	parsed, _ := addr.ParseInstance(string(address))
	instance.Module = cmp.Or(instance.Module, parsed.Module)
	instance.Resource = completed(instance.Resource, parsed.Resource)
	instance.Key = cmp.Or(instance.Key, parsed.Key)
}

func isNamed(resource addr.Resource) bool {
	return resource.Mode != "" && resource.Type != "" && resource.Name != ""
}

func completed(given, parsed addr.Resource) addr.Resource {
	return addr.Resource{
		Mode: cmp.Or(given.Mode, parsed.Mode),
		Type: cmp.Or(given.Type, parsed.Type),
		Name: cmp.Or(given.Name, parsed.Name),
	}
}

// moduleBefore returns the start of an address that ends in a managed instance's type, name and key.
func moduleBefore(address []byte, instance *addr.Instance) (module []byte, ok bool) {
	for _, part := range [...]string{string(instance.Key), instance.Name, ".", instance.Type} {
		start := len(address) - len(part)
		if start < 0 || string(address[start:]) != part {
			return nil, false
		}
		address = address[:start]
	}
	module, hasDot := bytes.CutSuffix(address, []byte("."))
	return module, instance.Mode == addr.Managed && (hasDot || len(module) == 0)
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

// retention says, for each occasion, whether a resource's type keeps its values.
type retention [model.WhenDrifted + 1]bool

// attributes keeps the next value unless the resource is known to be unwanted.
// Its type or its action may come later, and then wanted decides.
func (r *reader) attributes(e *entry, occasion model.Occasion) []byte {
	if e.Type != "" && e.Mode != "" && !r.keeps(e.Resource, occasion) {
		r.raw()
		return nil
	}
	return r.copy()
}

// keeps remembers its answers, since each entry asks several times.
func (r *reader) keeps(resource addr.Resource, occasion model.Occasion) bool {
	resource.Name = ""
	if resource != r.lastKind {
		r.lastKind = resource
		r.lastKept = r.retentionOf(resource)
	}
	return r.lastKept[occasion]
}

func (r *reader) retentionOf(kind addr.Resource) retention {
	kept, known := r.retained[kind]
	if !known {
		for occasion := range kept {
			kept[occasion] = r.keep(kind, model.Occasion(occasion))
		}
		r.retained[kind] = kept
	}
	return kept
}

func (r *reader) change(e *entry, d *details) {
	for key := range r.object() {
		switch string(key) {
		case "actions":
			var buffer [2]tfjson.Action
			actions := tfjson.Actions(buffer[:0])
			for range r.array() {
				actions = append(actions, tfjson.Action(r.string()))
			}
			e.action = fold(actions)
			if slices.Contains(actions, tfjson.ActionForget) {
				e.reason = model.Requested
			}
		case "before":
			d.before = r.attributes(e, e.occasion())
		case "after":
			d.after = r.attributes(e, e.occasion())
		case "before_sensitive":
			d.sensitive = r.attributes(e, model.Always)
		case "replace_paths":
			d.replacePaths = r.copy()
		case "after_unknown":
			if unknown := r.raw(); bytes.Contains(unknown, []byte("true")) {
				d.unknown = bytes.Clone(unknown)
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

// wanted returns the details without the values that nobody asked for, or nil if nothing is left.
func (r *reader) wanted(e *entry, d details) *details {
	if !r.keeps(e.Resource, e.occasion()) {
		d.before = nil
		d.after = nil
		d.sensitive = nil
	}
	if d.isEmpty() {
		return nil
	}
	return new(d)
}

// emit passes an entry on to be recorded. Of drift, only a deletion and the wanted values matter.
func (r *reader) emit(e entry) {
	matters := e.from != drifted || e.action == model.Delete || e.details != nil
	if r.err == nil && matters {
		r.record(e)
	}
}
