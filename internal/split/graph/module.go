package graph

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/inherit"
)

// Module is a module as one call sees it.
type Module struct {
	Path addr.Module
	// Call is nil for the root module.
	Call *Node
	// Dir is the module's folder in the repository. It is empty if there is none.
	Dir string
	// Local is set for the root, and for a module that only local sources lead to.
	Local bool
	Files []*hcledit.File
	// Nodes are in the order of their files.
	Nodes []*Node
	// Divided is set where the split runs through the module. Any other module
	// stays, moves or is copied as a whole.
	Divided bool
	// Opaque is set if some or all of the module's content is not known.
	Opaque bool

	graph     *Graph
	scope     *eval.Scope
	providers *inherit.Index
	byName    map[string]*Node
	// uneditable says why the module's files cannot be divided.
	uneditable   string
	holdsObjects bool
}

// Config returns the module as the gate reads it.
func (m *Module) Config() *model.Module { return m.scope.Module }

// Source is the module's source address as its call gives it.
func (m *Module) Source() string { return m.scope.Call.Source }

// IsChosenByVariable reports whether another environment could call another module in its place.
func (m *Module) IsChosenByVariable() bool { return m.Call != nil && m.scope.Call.ChosenByVariable }

// Node returns the node with a name, or nil.
func (m *Module) Node(name string) *Node { return m.byName[name] }

// Provider returns the node that a provider reference means here, or nil.
func (m *Module) Provider(ref addr.ProviderRef) *Node { return m.Node("provider." + ref.String()) }

// ProviderType returns the type of the provider that has a local name here.
func (m *Module) ProviderType(localName string) string { return m.Config().Source(localName).Type }

// All yields the module, and then every module below it.
func (m *Module) All() iter.Seq[*Module] {
	return func(yield func(*Module) bool) { m.walk(yield) }
}

func (m *Module) walk(yield func(*Module) bool) bool {
	if !yield(m) {
		return false
	}
	for _, n := range m.Nodes {
		if n.Kind == Call && !n.Child.walk(yield) {
			return false
		}
	}
	return true
}

// AllNodes yields the nodes of the module and of every module below it.
func (m *Module) AllNodes() iter.Seq[*Node] { return nodesOf(m.All()) }

func nodesOf(modules iter.Seq[*Module]) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for m := range modules {
			for _, n := range m.Nodes {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// On reports whether a side has the module, or a part of it.
func (m *Module) On(side Side) bool { return m.Call == nil || m.Call.On(side) }

// isEditable reports whether the module is in the repository, and all of it was read.
func (m *Module) isEditable() bool { return m.Local && !m.Opaque }

// isUnread reports whether the module is neither downloaded nor in the catalogue.
func (m *Module) isUnread() bool { return m.Config().Basis == model.Missing }

// passed lists the module's own names for the providers that its call hands it.
func (m *Module) passed() []addr.ProviderRef {
	if m.Call == nil {
		return nil
	}
	return slices.SortedFunc(maps.Keys(m.scope.Call.Passed), func(a, b addr.ProviderRef) int {
		return cmp.Compare(a.String(), b.String())
	})
}

// defaultProviders lists the default configurations that are written in or around the module, or handed to it.
func (m *Module) defaultProviders() []*Node {
	var providers []*Node
	if m.Call != nil {
		providers = m.Call.Module.defaultProviders()
	}
	for _, n := range m.Nodes {
		isPassed := func(ref addr.ProviderRef) bool { return m.Provider(ref) == n }
		if n.Kind != Provider || n.isAlias() {
			continue
		}
		if len(n.Declarations) > 0 || slices.ContainsFunc(m.passed(), isPassed) {
			providers = append(providers, n)
		}
	}
	return providers
}

// find returns a resource's node or, where that is not known, the innermost call around it.
func (m *Module) find(inner addr.Module, resource addr.Resource) *Node {
	var found *Node
	for _, name := range inner.Calls() {
		call := m.Node("module." + name)
		if call == nil {
			return found
		}
		found = call
		m = call.Child
	}
	return cmp.Or(m.Node(resource.String()), found)
}
