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
	instance  callInstance
	// file is set, in the place of a module, for a file of a wrapper.
	file *wrapperFile

	values      map[symbol]cty.Value
	origins     map[symbolPart][]Origin
	repetitions map[*model.Meta]repetition
}

// callInstance is one instance of a module call, or with the key Every, all.
type callInstance struct {
	name string
	key  addr.Step
}

// scopeID names a scope other than the root's.
type scopeID struct {
	parent   *Scope
	instance callInstance
}

// symbol is something in a module whose value is remembered.
type symbol struct {
	kind symbolKind
	name string
}

type symbolKind int

const (
	variableSymbol symbolKind = iota
	localSymbol
	outputSymbol
	callSymbol
	argumentSymbol
	sketchSymbol
)

// symbolPart is a part of a symbol's value whose origins are remembered.
type symbolPart struct {
	symbol
	path string
}

func (s *Scope) rememberValue(of symbol, compute func() cty.Value) cty.Value {
	return remember(s.evaluator, &s.values, of, cty.DynamicVal, compute)
}

func (s *Scope) rememberOrigins(of symbol, path addr.Path, compute func() []Origin) []Origin {
	return remember(s.evaluator, &s.origins, symbolPart{of, path.String()}, opaque(path), compute)
}

// Evaluator returns the evaluator that the scope belongs to.
func (s *Scope) Evaluator() *Evaluator { return s.evaluator }

// Child returns the scope for all instances of a call, or nil if there is none.
func (s *Scope) Child(name string) *Scope { return s.child(name, addr.Every) }

func (s *Scope) child(name string, key addr.Step) *Scope {
	call := s.Module.Calls[name]
	if call == nil {
		return nil
	}
	id := scopeID{parent: s, instance: callInstance{name, key}}
	if known := s.evaluator.scopes[id]; known != nil {
		return known
	}
	if key != addr.Every && s.evaluator.keyedScopes >= maxKeyedScopes {
		return s.Child(name)
	}
	child := s.newChild(name, key, call)
	s.evaluator.scopes[id] = child
	s.evaluator.spend(32)
	if child.keyed() {
		s.evaluator.keyedScopes++
	}
	return child
}

func (s *Scope) newChild(name string, key addr.Step, call *model.Call) *Scope {
	return &Scope{
		Module:    call.Module,
		Path:      s.Path.Child(name),
		Parent:    s,
		Call:      call,
		evaluator: s.evaluator,
		instance:  callInstance{name, key},
	}
}

// keyed reports whether the scope is one instance among several.
func (s *Scope) keyed() bool {
	return s.Parent != nil && (s.instance.key != addr.Every || s.Parent.keyed())
}

// Instances returns a scope for each instance that source gives a call: none,
// or one for all of them where the keys are not known.
func (s *Scope) Instances(name string) []*Scope {
	var scopes []*Scope
	for _, key := range s.Keys(&s.Module.Calls[name].Meta) {
		scopes = append(scopes, s.child(name, key))
	}
	return slices.Compact(scopes)
}

// CallNames lists the module's calls in a stable order.
func (s *Scope) CallNames() []string { return slices.Sorted(maps.Keys(s.Module.Calls)) }

// Presence says whether the configuration gives the module this instance.
func (s *Scope) Presence() Presence {
	if s.Parent == nil {
		return Present
	}
	return min(s.Parent.Presence(), s.Parent.repetition(&s.Call.Meta).presence(s.instance.key))
}

// conditional reports whether the module, or one around it, can have no instance.
func (s *Scope) conditional() bool {
	return s.Parent != nil && (s.Call.Conditional() || s.Parent.conditional())
}

// holds reports whether a module instance from the plan is within the scope.
func (s *Scope) holds(steps []addr.CallStep) bool {
	if s.Parent == nil || len(steps) == 0 {
		return true
	}
	last := len(steps) - 1
	return s.instance.key.Selects(steps[last].Key) && s.Parent.holds(steps[:last])
}

// Encloses reports whether the other scope is this one, or lies inside it.
func (s *Scope) Encloses(other *Scope) bool {
	return other != nil && (other == s || s.Encloses(other.Parent))
}
