package eval

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
)

// Object is a resource as a reference sees it: one instance of it, or all.
type Object struct {
	Scope *Scope
	Addr  addr.Resource
	key   addr.Step
}

// Object returns all instances of a resource in this scope.
func (s *Scope) Object(resource addr.Resource) Object { return Object{s, resource, addr.Every} }

// at takes the instance key, if there is one, off a path into the resource.
func (o Object) at(path addr.Path) (Object, addr.Path) {
	if len(path) == 0 {
		return o, path
	}
	_, isIndex := path[0].Index()
	if isIndex || path[0] == addr.Every || o.repeats() {
		o.key = path[0]
		return o, path[1:]
	}
	return o, path
}

func (o Object) repeats() bool {
	if all := o.AllInstances(); len(all) > 0 && all[0].Addr.Key != "" {
		return true
	}
	return o.Config() != nil && o.Config().Repeats()
}

// Address returns the address of the resource's block.
func (o Object) Address() addr.ConfigResource {
	module := o.Scope.Path
	if o.Scope.Module.Basis == model.FromCatalog && o.Config() != nil {
		module = module.Join(o.Config().Nested)
	}
	return addr.ConfigResource{Module: module, Resource: o.Addr}
}

// Config returns the block. It is nil for an orphan, and for an ephemeral resource in a plan.
func (o Object) Config() *model.Resource { return o.Scope.Module.Resources[o.Addr] }

// Position returns the block's place in source, if that is known.
func (o Object) Position() finding.Position {
	if o.Config() == nil {
		return finding.Position{}
	}
	return o.Config().Position
}

// AllInstances returns every instance that the plan has of the block, in any
// instance of its module.
func (o Object) AllInstances() []*model.Instance {
	if plan := o.Scope.evaluator.root.Plan; plan != nil {
		return plan.Resources[o.Address()]
	}
	return nil
}

// Instances returns the plan's instances that the object stands for.
func (o Object) Instances() []*model.Instance {
	all := o.AllInstances()
	keyed := o.Scope.keyed()
	o.Scope.evaluator.spend(len(all) / 16)
	var selected []*model.Instance
	for _, instance := range all {
		if instance.Deposed || !o.key.Selects(instance.Addr.Key) {
			continue
		}
		if !keyed || o.Scope.holds(instance.Addr.Module.Steps()) {
			selected = append(selected, instance)
		}
	}
	return selected
}

// Conditional reports whether the block, or a module around it, has count, for_each or enabled.
func (o Object) Conditional() bool { return o.Config().Conditional() || o.Scope.conditional() }

// Configured says whether the configuration gives the object instances, whatever a plan says.
func (o Object) Configured() Presence {
	if o.Config() == nil {
		return Absent
	}
	return min(o.Scope.Presence(), o.Scope.repetition(&o.Config().Meta).presence(o.key))
}

// UndecidedBy names a root variable without whose value it is not known whether
// the object has instances. It is empty if there is none.
func (o Object) UndecidedBy() string { return o.Scope.undecidedBy(&o.Config().Meta) }

// presence says whether a reference to the object finds anything. A plan decides
// that, unless it may have left the object out.
func (o Object) presence() Presence {
	plan := o.Scope.evaluator.root.Plan
	switch {
	case plan != nil && len(o.Instances()) > 0:
		return Present
	case o.Config() == nil && len(o.AllInstances()) == 0:
		return Possible
	case plan == nil || o.Addr.Mode == addr.Ephemeral || o.Config() == nil:
		return o.Configured()
	case plan.Coverage == model.Partial || !o.Conditional():
		return min(o.Configured(), Possible)
	}
	return Absent
}

// undeclared reports whether a reference names nothing. A plan's configuration
// does not list ephemeral resources.
func (o Object) undeclared() bool {
	unlisted := o.Addr.Mode == addr.Ephemeral && o.Scope.Module.Basis == model.FromPlan
	return o.Config() == nil && !unlisted && len(o.AllInstances()) == 0
}

// Each returns the instances that source gives the object, one by one where
// their keys are known.
func (o Object) Each() []Object {
	if o.key != addr.Every || o.Config() == nil {
		return []Object{o}
	}
	var each []Object
	for _, key := range o.Scope.Keys(&o.Config().Meta) {
		each = append(each, Object{o.Scope, o.Addr, key})
	}
	return each
}

// Env returns the environment of the object's arguments.
func (o Object) Env() Env { return o.Scope.Inside(&o.Config().Meta, o.key) }

// Argument returns where the argument at the path comes from. An empty path
// asks about all arguments.
func (o Object) Argument(path addr.Path) []Origin {
	if o.Config() == nil {
		return nil
	}
	return o.Env().Origins(o.Config().Body(), path)
}

// Arguments returns where the arguments with these dotted names come from.
func (o Object) Arguments(names []string) []Origin {
	var origins []Origin
	for _, name := range names {
		origins = append(origins, o.Argument(addr.ParsePath(name))...)
	}
	return origins
}

// Attribute returns the values that the object's instances have at the path,
// before or after the plan, or else the values that its block gives them.
func (o Object) Attribute(path addr.Path) []cty.Value {
	var values []cty.Value
	instances := o.Instances()
	for _, instance := range instances {
		values = append(values, o.InstanceAttribute(instance, path)...)
	}
	if o.Config() == nil || slices.ContainsFunc(instances, hasValues) {
		return values
	}
	for _, one := range o.Each() {
		values = append(values, one.Env().Select(o.Config().Body(), path)...)
	}
	return values
}

func hasValues(instance *model.Instance) bool { return instance.Values() != nil }

// InstanceAttribute returns the values that one of the object's instances has
// at the path: first those after the plan, then those before it.
func (o Object) InstanceAttribute(instance *model.Instance, path addr.Path) []cty.Value {
	var values []cty.Value
	for _, content := range []model.JSON{instance.After, instance.Before} {
		if content != nil {
			values = append(values, Select(o.Scope.evaluator.decode(content), path)...)
		}
	}
	return values
}

// resourceValue evaluates a reference to a resource as far as one attribute, and
// says how many steps of the path that took.
func (s *Scope) resourceValue(resource addr.Resource, path addr.Path) (value cty.Value, steps int) {
	whole := s.Object(resource)
	o, rest := whole.at(path)
	switch {
	case whole.Config() == nil && len(rest) == 0:
		return cty.DynamicVal, 0
	case whole.Config() == nil || (len(rest) > 0 && o.presence() != Absent):
		return o.attributeValue(rest[0]), len(path) - len(rest) + 1
	case whole.presence() == Absent && whole.Config().ForEach != nil:
		return cty.EmptyObjectVal, 0
	case whole.presence() == Absent && whole.Config().Count != nil:
		return cty.EmptyTupleVal, 0
	}
	// The number of instances can be known where their content is not.
	return s.collect(&whole.Config().Meta, func(addr.Step) cty.Value { return cty.DynamicVal }), 0
}

// attributeValue returns one attribute of one instance, as an expression would see it.
func (o Object) attributeValue(name addr.Step) cty.Value {
	instances := o.Instances()
	if len(instances) == 1 && hasValues(instances[0]) {
		found := Select(o.Scope.evaluator.decode(instances[0].Values()), addr.Path{name})
		if len(found) != 1 || o.knownAfterApply(instances[0], addr.Path{name}) {
			return cty.DynamicVal
		}
		return found[0]
	}
	if o.Config() == nil || (o.repeats() && o.key == addr.Every) {
		return cty.DynamicVal
	}
	// Terraform's own resource repeats its input, once the plan knows its output.
	if o.Addr.Type == "terraform_data" && name == "output" && !o.KnownAfterApply(addr.Path{name}) {
		name = "input"
	}
	id := symbol{argumentSymbol, o.Addr.String() + addr.Path{o.key, name}.String()}
	return o.Scope.rememberValue(id, func() cty.Value {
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

// resourceOrigins returns the origin for a reference to a resource, or nothing
// if the resource has no such instance.
func (s *Scope) resourceOrigins(resource addr.Resource, path addr.Path) []Origin {
	o, attribute := s.Object(resource).at(path)
	if o.undeclared() {
		return s.unresolved(Undeclared, resource.String(), path)
	}
	presence := o.presence()
	if presence == Absent {
		return nil
	}
	origin := Origin{Kind: Resource, Value: cty.DynamicVal, Object: o, Attribute: attribute}
	if len(attribute) > 0 {
		if values := Select(o.attributeValue(attribute[0]), attribute[1:]); len(values) == 1 {
			origin.Value = values[0]
		}
	}
	origin.Whole = !origin.Value.IsKnown()
	if presence == Possible && o.Config() != nil {
		return maybe([]Origin{origin}, o.UndecidedBy())
	}
	return []Origin{origin}
}

// KnownAfterApply reports whether the plan leaves the attribute of some instance
// unknown until the apply. With no path, it asks whether the whole object is new.
func (o Object) KnownAfterApply(path addr.Path) bool {
	return slices.ContainsFunc(o.Instances(), func(i *model.Instance) bool { return o.knownAfterApply(i, path) })
}

func (o Object) knownAfterApply(instance *model.Instance, path addr.Path) bool {
	if len(path) == 0 {
		return instance.Action == model.Create || instance.Action == model.Replace || instance.Action == model.Read
	}
	if instance.Unknown == nil {
		return false
	}
	marks := o.Scope.evaluator.decode(instance.Unknown)
	for end := range len(path) {
		if slices.ContainsFunc(Select(marks, path[:end]), cty.True.RawEquals) {
			return true
		}
	}
	return slices.ContainsFunc(Select(marks, path), hasMark)
}

func hasMark(marks cty.Value) bool {
	if isCollection(marks) {
		return slices.ContainsFunc(marks.AsValueSlice(), hasMark)
	}
	return marks.RawEquals(cty.True)
}
