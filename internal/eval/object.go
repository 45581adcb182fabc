package eval

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// Object is a resource as a reference sees it: one instance of it, or all.
type Object struct {
	Scope *Scope
	Addr  addr.Resource
	key   Step
}

// Object returns all instances of a resource in this scope.
func (s *Scope) Object(resource addr.Resource) Object { return Object{s, resource, Every} }

// object takes a resource and its instance key off a path.
func (s *Scope) object(path Path) (Object, Path, bool) {
	mode := addr.Managed
	if first := addr.Mode(path[0]); first == addr.Data || first == addr.Ephemeral {
		mode, path = first, path[1:]
	}
	if len(path) < 2 {
		return Object{}, nil, false
	}
	o, rest := s.Object(addr.Resource{Mode: mode, Type: string(path[0]), Name: string(path[1])}), path[2:]
	if len(rest) > 0 && (o.repeats() || rest[0] == Every) {
		o.key, rest = rest[0], rest[1:]
	}
	return o, rest, true
}

func (o Object) repeats() bool {
	if all := o.all(); len(all) > 0 && all[0].Addr.Key != "" {
		return true
	}
	return o.Config() != nil && o.Config().Repeats()
}

// Address returns the address of the resource's block.
func (o Object) Address() addr.ConfigResource {
	return addr.ConfigResource{Module: o.Scope.Path, Resource: o.Addr}
}

// Config returns the block. It is nil for an ephemeral resource in a plan.
func (o Object) Config() *model.Resource { return o.Scope.Module.Resources[o.Addr] }

func (o Object) all() []*model.Instance {
	if plan := o.Scope.evaluator.root.Plan; plan != nil {
		return plan.Resources[o.Address()]
	}
	return nil
}

// Instances returns the plan's instances that the object stands for.
func (o Object) Instances() []*model.Instance {
	all, keyed := o.all(), o.Scope.keyed()
	o.Scope.evaluator.spend(len(all) / 16)
	var selected []*model.Instance
	for _, instance := range all {
		if !instance.Deposed && o.key.selects(instance.Addr.Key) && (!keyed || o.Scope.holds(instance.Addr.Module.Steps())) {
			selected = append(selected, instance)
		}
	}
	return selected
}

// Presence says whether the object has instances. A plan decides that, except
// that one which stopped early leaves out resources that are there.
func (o Object) Presence() Presence {
	config := o.Config()
	switch {
	case o.Scope.evaluator.root.Plan == nil && config == nil:
		return Absent
	case o.Scope.evaluator.root.Plan == nil:
		return min(o.Scope.Presence(), o.Scope.repetition(&config.Meta).presence(o.key))
	case len(o.Instances()) > 0:
		return Present
	case o.Addr.Mode == addr.Ephemeral, config != nil && !config.Repeats() && !o.Scope.repeats():
		return Possible
	}
	return Absent
}

// Each returns the instances that source gives the object, one by one where
// their keys are known.
func (o Object) Each() []Object {
	if o.key != Every || o.Config() == nil {
		return []Object{o}
	}
	var each []Object
	for _, key := range o.Scope.repetition(&o.Config().Meta).keys {
		each = append(each, Object{o.Scope, o.Addr, key})
	}
	return each
}

// Env returns the environment of the object's arguments.
func (o Object) Env() Env { return o.Scope.inside(&o.Config().Meta, o.key) }

// Argument returns where the argument at the path comes from. An empty path
// asks about all arguments.
func (o Object) Argument(path Path) []Origin {
	if o.Config() == nil {
		return nil
	}
	return o.Env().Origins(o.Config().Body(), path)
}

// Attribute returns the values that the object's instances have at the path,
// before or after the plan, or else the values that its block gives them.
func (o Object) Attribute(path Path) []cty.Value {
	var values []cty.Value
	instances := o.Instances()
	for _, instance := range instances {
		values = append(values, o.Scope.evaluator.Attribute(instance, path)...)
	}
	if len(values) > 0 || o.Config() == nil || slices.ContainsFunc(instances, hasValues) {
		return values
	}
	for _, one := range o.Each() {
		values = append(values, one.Env().Select(o.Config().Body(), path)...)
	}
	return values
}

func hasValues(instance *model.Instance) bool { return instance.Before != nil || instance.After != nil }

// Attribute returns the values that an instance has at the path, before or
// after the plan.
func (e *Evaluator) Attribute(instance *model.Instance, path Path) []cty.Value {
	var values []cty.Value
	for _, content := range []model.JSON{instance.After, instance.Before} {
		if content != nil {
			values = append(values, Select(e.decode(content), path)...)
		}
	}
	return values
}

// value returns one attribute of one instance, as an expression would see it.
func (o Object) value(name Step) cty.Value {
	instances := o.Instances()
	if len(instances) == 1 && hasValues(instances[0]) {
		instance := instances[0]
		content := instance.After
		if content == nil {
			content = instance.Before
		}
		found := Select(o.Scope.evaluator.decode(content), Path{name})
		if len(found) == 1 && !o.Scope.evaluator.Unknown(instance, Path{name}) {
			return found[0]
		}
		return cty.DynamicVal
	}
	if o.Config() == nil || o.repeats() && o.key == Every {
		return cty.DynamicVal
	}
	id := [2]Step{Step(o.Addr.String()) + Every + o.key, name}
	return remember(o.Scope.evaluator, &o.Scope.values, id, cty.DynamicVal, func() cty.Value {
		// The provider fills in nested blocks and null arguments.
		argument := o.Config().Body()[string(name)]
		if _, isBlock := argument.(model.List); argument == nil || isBlock {
			return cty.DynamicVal
		}
		if value := o.Env().Value(argument); !value.IsNull() {
			return value
		}
		return cty.DynamicVal
	})
}

// Unknown reports whether the plan leaves the attribute at the path unknown
// until the apply. With no path, it asks whether the whole object is new.
func (e *Evaluator) Unknown(instance *model.Instance, path Path) bool {
	if len(path) == 0 {
		return instance.Action == model.Create || instance.Action == model.Replace || instance.Action == model.Read
	}
	if instance.Unknown == nil {
		return false
	}
	marks := e.decode(instance.Unknown)
	for end := range len(path) {
		if slices.ContainsFunc(Select(marks, path[:end]), cty.True.RawEquals) {
			return true
		}
	}
	unknown := false
	for _, part := range Select(marks, path) {
		_ = cty.Walk(part, func(_ cty.Path, mark cty.Value) (bool, error) {
			unknown = unknown || mark.RawEquals(cty.True)
			return !unknown, nil
		})
	}
	return unknown
}
