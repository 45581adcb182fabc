package eval

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// Scope is a module at one place in the tree: one instance of it, or all.
type Scope struct {
	Module *model.Module
	Path   addr.Module
	// Parent and Call are nil for the root.
	Parent *Scope
	Call   *model.Call

	evaluator *Evaluator
	name      string
	key       Step

	children  map[[2]Step]*Scope
	values    map[[2]Step]cty.Value
	origins   map[originKey][]Origin
	instances map[*model.Meta]repetition
}

// Child returns the scope for all instances of a call, or nil if there is none.
func (s *Scope) Child(name string) *Scope { return s.child(name, Every) }

func (s *Scope) child(name string, key Step) *Scope {
	call := s.Module.Calls[name]
	if call == nil {
		return nil
	}
	if s.evaluator.keyedScopes >= maxKeyedScopes && s.children[[2]Step{Step(name), key}] == nil {
		key = Every
	}
	id := [2]Step{Step(name), key}
	if s.children[id] == nil {
		if s.children == nil {
			s.children = map[[2]Step]*Scope{}
		}
		s.evaluator.spend(32)
		if key != Every || s.keyed() {
			s.evaluator.keyedScopes++
		}
		s.children[id] = &Scope{Module: call.Module, Path: s.Path.Child(name), Parent: s, Call: call, evaluator: s.evaluator, name: name, key: key}
	}
	return s.children[id]
}

func (s *Scope) keyed() bool { return s.Parent != nil && (s.key != Every || s.Parent.keyed()) }

// Instances returns a scope for each instance that source gives a call: none,
// or one for all of them where the keys are not known.
func (s *Scope) Instances(name string) []*Scope {
	var scopes []*Scope
	for _, key := range s.repetition(&s.Module.Calls[name].Meta).keys {
		scopes = append(scopes, s.child(name, key))
	}
	return slices.Compact(scopes)
}

// CallNames lists the module's calls in a stable order.
func (s *Scope) CallNames() []string { return slices.Sorted(maps.Keys(s.Module.Calls)) }

// Presence says whether a block has instances.
type Presence int

// The presences, weakest first.
const (
	Absent Presence = iota
	// Possible means that a count or for_each on the way is not known.
	Possible
	Present
)

// Presence says whether source gives the module this instance.
func (s *Scope) Presence() Presence {
	if s.Parent == nil {
		return Present
	}
	return min(s.Parent.Presence(), s.Parent.repetition(&s.Call.Meta).presence(s.key))
}

// repeats reports whether the module, or one around it, has count or for_each.
func (s *Scope) repeats() bool { return s.Parent != nil && (s.Call.Repeats() || s.Parent.repeats()) }

// holds reports whether a module instance from the plan is within the scope.
func (s *Scope) holds(steps []addr.CallStep) bool {
	last := len(steps) - 1
	return s.Parent == nil || last < 0 || s.key.selects(steps[last].Key) && s.Parent.holds(steps[:last])
}

// repetition is what a block's count or for_each comes to.
type repetition struct {
	// keys is the single step Every where they are not known or not told apart.
	keys []Step
	// elements is nil unless the keys are known.
	elements map[Step]cty.Value
	unknown  bool
}

func (r repetition) presence(key Step) Presence {
	_, listed := r.elements[key]
	switch {
	case r.unknown:
		return Possible
	case len(r.keys) == 0, key != Every && r.elements != nil && !listed:
		return Absent
	}
	return Present
}

func (s *Scope) repetition(meta *model.Meta) repetition {
	folded := repetition{keys: []Step{Every}}
	unknown := repetition{keys: folded.keys, unknown: true}
	if !meta.Repeats() && meta.Enabled == nil {
		return folded
	}
	return remember(s.evaluator, &s.instances, meta, unknown, func() repetition {
		if meta.Enabled != nil {
			return map[Step]repetition{"true": folded, Every: unknown}[stepOf(s.Env().Value(meta.Enabled))]
		}
		elements, ok := s.elements(meta)
		switch {
		case !ok:
			return unknown
		case len(elements) > maxKeys:
			return folded
		}
		return repetition{keys: slices.Sorted(maps.Keys(elements)), elements: elements}
	})
}

// elements returns each instance's each.value or count.index, by key.
func (s *Scope) elements(meta *model.Meta) (map[Step]cty.Value, bool) {
	elements := map[Step]cty.Value{}
	if meta.Count != nil {
		count, ok := stepOf(s.Env().Value(meta.Count)).index()
		for i := range min(count, maxKeys+1) {
			index := cty.NumberIntVal(int64(i))
			elements[stepOf(index)] = index
		}
		return elements, ok
	}
	collection := s.Env().Value(meta.ForEach)
	if !collection.IsKnown() || collection.IsNull() || !collection.CanIterateElements() {
		return nil, false
	}
	for key, element := range collection.Elements() {
		if stepOf(key) == Every {
			return nil, false
		}
		if elements[stepOf(key)] = element; len(elements) > maxKeys {
			break
		}
	}
	return elements, true
}

// Env is where an expression is evaluated: a scope and the iterators around it.
type Env struct {
	scope *Scope
	bound *binding
}

// binding is an iterator: each, count, or that of a for or a dynamic block.
type binding struct {
	name  string
	value cty.Value
	// collection is what it iterates over, in the environment outer.
	collection model.Expr
	outer      Env
	key        Step
	// pair is set when the element is under .value, as with each.
	pair bool
}

// Env returns the environment of the module's own expressions.
func (s *Scope) Env() Env { return Env{scope: s} }

// CallEnv returns the environment of the arguments of the module's call.
func (s *Scope) CallEnv() Env { return s.Parent.inside(&s.Call.Meta, s.key) }

func (env Env) with(b binding) Env {
	b.outer = env
	return Env{scope: env.scope, bound: &b}
}

func (env Env) binding(name Step) *binding {
	for b := env.bound; b != nil; b = b.outer.bound {
		if b.name == string(name) {
			return b
		}
	}
	return nil
}

func (env Env) withPair(name string, collection model.Expr, key, element cty.Value) Env {
	value := cty.ObjectVal(map[string]cty.Value{"key": key, "value": element})
	return env.with(binding{name: name, value: value, collection: collection, key: stepOf(key), pair: true})
}

// inside returns the environment of one instance of a block.
func (s *Scope) inside(meta *model.Meta, key Step) Env {
	if !meta.Repeats() {
		return s.Env()
	}
	name, element := cty.DynamicVal, cty.DynamicVal
	if key != Every {
		name = cty.StringVal(string(key))
		if known, ok := s.repetition(meta).elements[key]; ok {
			element = known
		}
	}
	if meta.Count != nil {
		return s.Env().with(binding{name: "count", value: cty.ObjectVal(map[string]cty.Value{"index": element})})
	}
	return s.Env().withPair("each", meta.ForEach, name, element)
}

// Provider returns the environment of a provider block in this module.
func (s *Scope) Provider(provider *model.Provider) Env {
	return s.inside(&model.Meta{ForEach: provider.ForEach}, Every)
}

// named is a variable, local or output with the place where it is defined.
type named struct {
	expr model.Expr
	env  Env
}

// variable returns what gives a variable its value. The expression is nil if
// nothing does.
func (s *Scope) variable(name Step) named {
	var given named
	root := s.evaluator.root
	switch {
	case s.Parent != nil:
		given = named{s.Call.Body()[string(name)], s.CallEnv()}
	case s.evaluator.withoutVariables:
		return named{}
	case root.Variables[string(name)] == nil && root.Plan != nil && root.Plan.HasVariables:
		// The plan leaves out ephemeral variables, whatever they were set to.
		return named{}
	default:
		given = named{root.Variables[string(name)], s.Env()}
	}
	declared := s.Module.Variables[string(name)]
	if declared != nil && (given.expr == nil || declared.NotNull && given.env.Value(given.expr).IsNull()) {
		return named{declared.Default, s.Env()}
	}
	return given
}

func (s *Scope) output(name Step) *model.Output {
	if output := s.Module.Outputs[string(name)]; output != nil {
		return output
	}
	return s.Module.AnyOutput
}

// enter takes the instance key off a path into a call.
func (s *Scope) enter(name Step, path Path) (*Scope, Path) {
	all := s.Child(string(name))
	if all == nil || len(path) == 0 {
		return all, path
	}
	// A plan omits a for_each over constants, so there the step itself must tell.
	if all.Call.Repeats() || s.Module.Basis == model.FromPlan && all.Module.Basis != model.Missing && all.output(path[0]) == nil {
		return s.child(string(name), path[0]), path[1:]
	}
	return all, path
}
