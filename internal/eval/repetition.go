package eval

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// Presence says whether a block has instances.
type Presence int

// The presences, weakest first.
const (
	Absent Presence = iota
	// Possible means that a count or for_each on the way is not known.
	Possible
	Present
)

// repetition is what a block's count, for_each or enabled comes to.
type repetition struct {
	// keys is the single step Every where they are not known or not told apart.
	keys []addr.Step
	// elements holds each instance's each.value or count.index. It is nil unless the keys are known.
	elements map[addr.Step]cty.Value
	unknown  bool
}

var (
	noInstances      = repetition{}
	foldedInstances  = repetition{keys: []addr.Step{addr.Every}}
	unknownInstances = repetition{keys: []addr.Step{addr.Every}, unknown: true}
)

func (r repetition) presence(key addr.Step) Presence {
	_, listed := r.elements[key]
	leftOut := key != addr.Every && r.elements != nil && !listed
	switch {
	case r.unknown:
		return Possible
	case len(r.keys) == 0 || leftOut:
		return Absent
	}
	return Present
}

// Keys lists the instance keys of a block in this module. They are the single
// step Every for a block that does not repeat, and where they are unknown or many.
func (s *Scope) Keys(meta *model.Meta) []addr.Step { return s.repetition(meta).keys }

func (s *Scope) repetition(meta *model.Meta) repetition {
	if !meta.Conditional() {
		return foldedInstances
	}
	return remember(s.evaluator, &s.repetitions, meta, unknownInstances, func() repetition {
		switch {
		case meta.Count != nil:
			return counted(s.Env().Value(meta.Count))
		case meta.ForEach != nil:
			return keyed(s.Env().Value(meta.ForEach))
		}
		return switched(s.Env().Value(meta.Enabled))
	})
}

func switched(enabled cty.Value) repetition {
	switch StepOf(enabled) {
	case "true":
		return foldedInstances
	case "false":
		return noInstances
	}
	return unknownInstances
}

func counted(value cty.Value) repetition {
	count, ok := StepOf(value).Index()
	switch {
	case !ok:
		return unknownInstances
	case count > maxKeys:
		return foldedInstances
	}
	r := repetition{elements: map[addr.Step]cty.Value{}}
	for i := range count {
		index := cty.NumberIntVal(int64(i))
		r.keys = append(r.keys, StepOf(index))
		r.elements[StepOf(index)] = index
	}
	return r
}

func keyed(collection cty.Value) repetition {
	switch {
	case !isCollection(collection):
		return unknownInstances
	case collection.LengthInt() > maxKeys:
		return foldedInstances
	}
	elements := map[addr.Step]cty.Value{}
	for key, element := range collection.Elements() {
		if StepOf(key) == addr.Every {
			return unknownInstances
		}
		elements[StepOf(key)] = element
	}
	return repetition{keys: slices.Sorted(maps.Keys(elements)), elements: elements}
}

// collect returns the value of a reference to a whole block: that of its one
// instance, or a tuple or an object of all of them.
func (s *Scope) collect(meta *model.Meta, instance func(key addr.Step) cty.Value) cty.Value {
	r := s.repetition(meta)
	switch {
	case r.unknown || (meta.Repeats() && r.elements == nil):
		return cty.DynamicVal
	case !meta.Repeats() && len(r.keys) == 0:
		return cty.NullVal(cty.DynamicPseudoType)
	case !meta.Repeats():
		return instance(addr.Every)
	case meta.Count != nil:
		var instances []cty.Value
		for _, key := range r.keys {
			instances = append(instances, instance(key))
		}
		return cty.TupleVal(instances)
	}
	instances := map[string]cty.Value{}
	for _, key := range r.keys {
		instances[string(key)] = instance(key)
	}
	return cty.ObjectVal(instances)
}

// undecidedBy names a root variable without whose value it is not known whether
// the block has instances. It is empty if there is none.
func (s *Scope) undecidedBy(meta *model.Meta) string {
	if s.repetition(meta).unknown {
		if name := s.Env().unsetVariable(meta.Count, meta.ForEach, meta.Enabled); name != "" {
			return name
		}
	}
	if s.Parent == nil {
		return ""
	}
	return s.Parent.undecidedBy(&s.Call.Meta)
}
