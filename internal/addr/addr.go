// Package addr names modules, resources, their instances and provider
// configurations, and parses the references to them.
//
// Configured addresses (Module, ConfigResource) have no instance keys;
// instance addresses (ModuleInstance, Instance) have them. A key may hold any
// character, so an address is never split on dots.
package addr

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
)

// Mode tells resources, data sources and ephemeral resources apart.
type Mode = tfjson.ResourceMode

// The modes.
const (
	Managed   Mode = tfjson.ManagedResourceMode
	Data      Mode = tfjson.DataResourceMode
	Ephemeral Mode = "ephemeral"
	// Action is an action block, which is addressed like a resource.
	Action Mode = "action"
)

// Key is an instance key as an address spells it: [0], ["a"], or empty.
type Key string

// StringKey returns the key of a for_each instance.
func StringKey(name string) Key {
	return "[" + Key(hclwrite.TokensForValue(cty.StringVal(name)).Bytes()) + "]"
}

const modulePrefix = "module."

// Module is a configured module, such as module.a.module.b. The root is empty.
type Module string

// Child returns the module that the named call in m makes.
func (m Module) Child(call string) Module {
	return Module(join(string(m), modulePrefix+call))
}

// ModuleOf returns the module that the calls lead to from the root.
func ModuleOf(calls []string) Module {
	var module Module
	for _, name := range calls {
		module = module.Child(name)
	}
	return module
}

// Join returns the module at a path that starts from m.
func (m Module) Join(inner Module) Module {
	if inner == "" {
		return m
	}
	return Module(join(string(m), string(inner)))
}

// Contains reports whether the other module is m, or lies inside it.
func (m Module) Contains(other Module) bool {
	return m == "" || m == other || strings.HasPrefix(string(other), string(m)+".")
}

// Calls lists the names of the calls that lead from the root to m.
func (m Module) Calls() []string {
	var names []string
	for _, step := range ModuleInstance(m).Steps() {
		names = append(names, step.Call)
	}
	return names
}

// ModuleInstance is one instance of a module, such as module.a["x"].module.b.
type ModuleInstance string

// CallStep is one call on the way to a module instance.
type CallStep struct {
	Call string
	Key  Key
}

// Steps lists the calls that lead from the root to m.
func (m ModuleInstance) Steps() []CallStep {
	var steps []CallStep
	for rest := string(m); strings.HasPrefix(rest, modulePrefix); {
		var step CallStep
		step.Call, step.Key, rest = cutName(rest[len(modulePrefix):])
		steps = append(steps, step)
	}
	return steps
}

// Config returns the configured module of which m is an instance.
func (m ModuleInstance) Config() Module {
	if !strings.Contains(string(m), "[") {
		return Module(m)
	}
	var module Module
	for _, step := range m.Steps() {
		module = module.Child(step.Call)
	}
	return module
}

// Resource is a resource within its module.
type Resource struct {
	Mode Mode
	Type string
	Name string
}

// Kind is the type with its mode's prefix, such as data.aws_eks_cluster.
func (r Resource) Kind() string {
	if r.Mode == Managed {
		return r.Type
	}
	return string(r.Mode) + "." + r.Type
}

func (r Resource) String() string { return r.Kind() + "." + r.Name }

// ImpliedProvider is the local provider name that the type's prefix implies.
func (r Resource) ImpliedProvider() string {
	name, _, _ := strings.Cut(r.Type, "_")
	return name
}

// ConfigResource is a resource block, whatever instances it has.
type ConfigResource struct {
	Module Module
	Resource
}

func (r ConfigResource) String() string { return join(string(r.Module), r.Resource.String()) }

// Instance is one object in a state.
type Instance struct {
	Module ModuleInstance
	Resource
	Key Key
}

func (i Instance) String() string { return join(string(i.Module), i.Resource.String()+string(i.Key)) }

// ParseInstance reads an address such as module.a["x"].data.t.n[0].
func ParseInstance(address string) (Instance, bool) {
	rest := address
	for strings.HasPrefix(rest, modulePrefix) {
		_, _, rest = cutName(rest[len(modulePrefix):])
	}
	instance := Instance{Module: ModuleInstance(strings.TrimSuffix(address[:len(address)-len(rest)], "."))}
	instance.Mode = Managed
	for _, mode := range []Mode{Data, Ephemeral, Action} {
		if after, ok := strings.CutPrefix(rest, string(mode)+"."); ok {
			instance.Mode = mode
			rest = after
		}
	}
	instance.Type, _, rest = cutName(rest)
	instance.Name, instance.Key, rest = cutName(rest)
	return instance, instance.Type != "" && instance.Name != "" && rest == ""
}

// cutName takes one name, its key if it has one, and the dot after them.
func cutName(address string) (name string, key Key, rest string) {
	end := 0
	for end < len(address) && address[end] != '.' && address[end] != '[' {
		end++
	}
	if end == len(address) {
		return address, "", ""
	}
	name = address[:end]
	rest = address[end:]
	if rest[0] == '[' {
		quoted, _ := strconv.QuotedPrefix(rest[1:])
		from := 1 + len(quoted)
		length := from + strings.IndexByte(rest[from:], ']') + 1
		key = Key(rest[:length])
		rest = rest[length:]
	}
	return name, key, strings.TrimPrefix(rest, ".")
}

func join(module, rest string) string {
	if module == "" {
		return rest
	}
	return module + "." + rest
}
