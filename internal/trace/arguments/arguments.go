// Package arguments reads a provider configuration: which of its arguments are
// set, and where their values come from.
//
// An argument is unset only where that can be shown. One whose value cannot be
// worked out is set, and one that may or may not be in an object is hidden.
package arguments

import (
	"slices"

	"github.com/hashicorp/go-version"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// State says whether an argument is given.
type State string

// The states, weakest first.
const (
	// Unset is absent, null or empty.
	Unset State = "unset"
	// Off is false, or the null device.
	Off State = "off"
	// Hidden cannot be told to be set or unset.
	Hidden State = "hidden"
	Set    State = "set"
)

func (s State) outranks(other State) bool {
	order := [...]State{Unset, Off, Hidden, Set}
	return slices.Index(order[:], s) > slices.Index(order[:], other)
}

// Summary sums up the arguments that have one role.
type Summary struct {
	State State `json:"state"`
	// Names lists those that are set.
	Names []string `json:"names,omitempty"`
	// Guessed is set when the state rests on an expression that was not evaluated.
	Guessed bool `json:"guessed,omitzero"`
	// Variables names the root variables with no value that the state rests on.
	Variables []string `json:"variables,omitempty"`
}

// Argument is one argument that is set or hidden.
type Argument struct {
	Role  catalog.Role
	Name  string
	State State
	// Evaluated is set when the value itself was worked out, and not only its origins.
	Evaluated bool
	Origins   []eval.Origin
	// Values is what the argument can be, or nil if that is not known.
	Values []cty.Value
}

// Config is what one provider configuration says.
type Config struct {
	Provider *catalog.Provider
	Roles    map[catalog.RoleName]Summary
	Given    []Argument
	Exec     Exec
	// ReadByHand names the arguments that take something out of a kubeconfig file on the runner.
	ReadByHand []string
	// Idle is set for a provider that is configured not to use Kubernetes. Nothing else is then read.
	Idle bool
}

// Options say how to read.
type Options struct {
	Catalog *catalog.Catalog
	// CertainOnly counts whatever rests on a root variable, an open choice or an unread module as hidden.
	CertainOnly bool
}

type reader struct {
	Options
	env      eval.Env
	body     model.Object
	provider *catalog.Provider
}

// Read reads the body of a provider block, or of a resource that carries its own connection.
func Read(env eval.Env, body model.Object, provider *catalog.Provider, options Options) Config {
	r := reader{Options: options, env: env, body: body, provider: provider}
	config := Config{Provider: provider, Idle: r.isIdle()}
	if config.Idle {
		return config
	}
	config.Roles = make(map[catalog.RoleName]Summary, len(r.Catalog.Roles))
	for _, role := range r.Catalog.Roles {
		summary, given := r.role(role)
		config.Roles[role.Name] = summary
		config.Given = append(config.Given, given...)
	}
	if config.Roles[catalog.Exec].State != Unset {
		config.Exec = r.exec()
	}
	config.ReadByHand = r.readByHand(config.Given)
	return config
}

// Unreadable returns the configuration of a provider whose block cannot be seen at all.
func Unreadable(provider *catalog.Provider, known *catalog.Catalog) Config {
	mayBeIdle := provider.Guessed || len(provider.ActiveIf) > 0
	config := Config{Provider: provider, Roles: map[catalog.RoleName]Summary{}, Idle: mayBeIdle}
	for _, role := range known.Roles {
		config.Roles[role.Name] = Summary{State: Hidden}
	}
	return config
}

// InMode returns the provider as it connects with this block, in this version.
func InMode(
	env eval.Env, body model.Object, provider *catalog.Provider, selected *version.Version, options Options,
) *catalog.Provider {
	r := reader{Options: options, env: env, body: body, provider: provider}
	for _, mode := range provider.Modes {
		if mode.Versions.Has(selected) || slices.ContainsFunc(mode.ChosenBy, r.isOn) {
			return provider.In(mode)
		}
	}
	return provider
}

func (r reader) isOn(name string) bool {
	return r.argument(catalog.Role{Type: catalog.Switch}, name, addr.ParsePath(name)).State == Set
}

func (r reader) isIdle() bool {
	if r.provider.Guessed {
		return len(UnderKubeFolder(r.env, r.body, r.Options)) == 0
	}
	return len(r.provider.ActiveIf) > 0 && !slices.ContainsFunc(r.provider.ActiveIf, r.isOn)
}

func (r reader) role(role catalog.Role) (Summary, []Argument) {
	summary := Summary{State: Unset}
	var given []Argument
	for _, name := range r.provider.Arguments[role.Name] {
		a := r.argument(role, name, addr.ParsePath(r.provider.Within, name))
		if a.State == Unset || a.State == Hidden {
			a = r.orFromEnvironment(a)
		}
		if a.State.outranks(summary.State) {
			summary.State = a.State
		}
		if a.State == Set {
			summary.Names = append(summary.Names, a.Name)
			summary.Guessed = summary.Guessed || !a.Evaluated
		}
		if a.State == Set || a.State == Hidden {
			given = append(given, a)
		}
	}
	for _, a := range given {
		if a.State == summary.State && !a.Evaluated {
			summary.Variables = append(summary.Variables, eval.UnsetVariables(a.Origins)...)
		}
	}
	summary.Variables = slices.Compact(summary.Variables)
	return summary, given
}

func (r reader) argument(role catalog.Role, name string, path addr.Path) Argument {
	a := Argument{Role: role, Name: name, State: Unset, Values: r.env.Select(r.body, path)}
	if len(a.Values) == 0 {
		return a
	}
	// A block is set whatever it holds, but a list of paths is only as known as its elements.
	a.Evaluated = eval.AllKnown(a.Values) && (role.Type != catalog.FilePath || cty.TupleVal(a.Values).IsWhollyKnown())
	a.Origins = r.env.Origins(r.body, path)
	if a.Evaluated {
		a.State = stateOf(a.Values, role.Type)
		return a
	}
	a.Values = knownValues(a.Origins)
	a.State = r.stateFromOrigins(a)
	if a.State == Hidden {
		a.Values = nil
	}
	return a
}

// stateFromOrigins judges an argument whose value could not be worked out.
func (r reader) stateFromOrigins(a Argument) State {
	seen := slices.ContainsFunc(a.Origins, func(o eval.Origin) bool { return !o.Whole })
	isUncertain := func(o eval.Origin) bool { return r.isUncertain(a, o) }
	switch {
	case len(a.Origins) == 0:
		return Unset
	case !seen && a.Role.UnsetWhenHidden:
		return Unset
	case !seen && a.Role.Name == catalog.Kubeconfig && slices.ContainsFunc(a.Origins, r.isKubeconfigPath):
		// A plan hides the object's keys, but not the value of a variable that goes into it.
		return Set
	case !seen && a.Role.Name == catalog.Kubeconfig && !slices.ContainsFunc(a.Origins, r.mayHaveAnyKey):
		return Unset
	case !seen:
		return Hidden
	case r.CertainOnly && slices.ContainsFunc(a.Origins, isUncertain):
		return Hidden
	}
	values := a.Values
	if a.Role.Type != catalog.Switch {
		// A plan lists a condition's references beside those of its results, and omits a constant
		// result. So a condition that is false sets nothing itself, and one that is true may.
		values = slices.DeleteFunc(slices.Clone(values), cty.False.RawEquals)
	}
	if len(values) == 0 {
		return Set
	}
	return stateOf(values, a.Role.Type)
}

// mayHaveAnyKey is false for a cluster's or a lookup's own object, such as kube_config, which names no file.
func (r reader) mayHaveAnyKey(o eval.Origin) bool {
	if o.Kind != eval.Resource || o.Loose || o.Ingredient || slices.Contains(o.Attribute, eval.Decoded) {
		return true
	}
	return r.Catalog.Cluster(o.Object.Addr) == nil && r.Catalog.Lookup(o.Object.Addr) == nil
}

// isUncertain reports whether a plan could show that the origin leaves the argument unset.
func (r reader) isUncertain(a Argument, o eval.Origin) bool {
	resource := o.Object.Addr
	passesOn := r.Catalog.PassesThrough(resource) && !r.Catalog.WritesFile(resource)
	isUnread := o.Kind == eval.Resource && !o.Value.IsKnown() && (resource.Mode == addr.Data || passesOn)
	mayBeEmpty := isUnread && a.Role.Identifies != catalog.ByEndpoint
	return o.Maybe || o.Kind == eval.Variable || o.Kind == eval.Module || mayBeEmpty
}

// knownValues returns the origins' values, or nil if any is not known.
func knownValues(origins []eval.Origin) []cty.Value {
	var values []cty.Value
	for _, origin := range origins {
		if !origin.Value.IsKnown() {
			return nil
		}
		values = append(values, origin.Value)
	}
	return values
}

// stateOf counts an argument as set if any of its possible values sets it.
func stateOf(values []cty.Value, kind catalog.ArgumentType) State {
	texts := eval.Texts(values...)
	isOn := func(text string) bool { return !kind.IsOff(text) }
	switch {
	case len(texts) > 0 && !slices.ContainsFunc(texts, isOn):
		return Off
	case slices.ContainsFunc(values, func(v cty.Value) bool { return !eval.Blank(v) }):
		return Set
	}
	return Unset
}
