package graph

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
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
	// Requires maps a provider's local name to its type.
	Requires map[string]string

	byName map[string]*Node
	// uneditable says why the module's files cannot be divided.
	uneditable string
	// stub is the catalogue's description of a module that is not downloaded.
	stub         *catalog.Module
	holdsObjects bool
}

// Node returns the node with a name, or nil.
func (m *Module) Node(name string) *Node { return m.byName[name] }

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
func (m *Module) AllNodes() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for module := range m.All() {
			for _, n := range module.Nodes {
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

// Source is the module's source address as its call gives it.
func (m *Module) Source() string { return m.Call.ConstantArgument("source") }

// ProviderType returns the type of the provider that has a local name here.
func (m *Module) ProviderType(localName string) string {
	return cmp.Or(m.Requires[localName], localName)
}

// callArguments are the arguments of a module block that are not inputs.
var callArguments = []string{"source", "version", "count", "for_each", "providers", "depends_on"}

func (n *Node) declareInputs() {
	for _, declaration := range n.Declarations {
		for _, attribute := range hcledit.Attributes(declaration.Syntax.(*hclsyntax.Block).Body) {
			if !slices.Contains(callArguments, attribute.Name) {
				input := n.Module.declare(Input, n.Name+"."+attribute.Name, Declaration{declaration.File, attribute})
				input.Child = n.Child
			}
		}
	}
}

func (n *Node) inputNames() (names []string) {
	for _, input := range n.Inputs() {
		names = append(names, input.Label())
	}
	return names
}

// declare returns the node with the name, adding it if need be.
func (m *Module) declare(kind Kind, name string, declarations ...Declaration) *Node {
	n := m.byName[name]
	if n == nil {
		n = &Node{Kind: kind, Module: m, Name: name}
		m.byName[name] = n
		m.Nodes = append(m.Nodes, n)
	}
	n.Declarations = append(n.Declarations, declarations...)
	return n
}

var (
	resourceModes = map[string]addr.Mode{
		"resource": addr.Managed, "data": addr.Data, "ephemeral": addr.Ephemeral, "action": addr.Action,
	}
	namedKinds = map[string]Kind{"output": Output, "module": Call, "check": Check}
)

func (m *Module) declareBlock(file *hcledit.File, block *hclsyntax.Block) {
	declaration := Declaration{file, block}
	labels := strings.Join(block.Labels, ".")
	switch block.Type {
	case "resource", "data", "ephemeral", "action":
		resource := addr.Resource{Mode: resourceModes[block.Type]}
		resource.Type, resource.Name, _ = strings.Cut(labels, ".")
		kind := Data
		if resource.Mode == addr.Managed {
			kind = Managed
		}
		m.declare(kind, resource.String(), declaration).Resource = resource
	case "output", "module", "check":
		m.declare(namedKinds[block.Type], block.Type+"."+labels, declaration)
	case "variable":
		m.declare(Variable, "var."+labels, declaration)
	case "provider":
		ref := addr.ProviderRef{Name: labels, Alias: hcledit.ConstantArgument(block.Body, "alias")}
		m.declare(Provider, providerName(ref), declaration)
	case "locals":
		for _, attribute := range hcledit.Attributes(block.Body) {
			m.declare(Local, "local."+attribute.Name, Declaration{file, attribute})
		}
	case "moved", "import", "removed":
		m.declare(Refactoring, block.Type+" block at "+hcledit.Position(block.Range()), declaration)
	case "terraform":
		for _, required := range hcledit.Blocks(block.Body, "required_providers") {
			for name, attribute := range required.Body.Attributes {
				if source := ObjectItem(attribute.Expr, "source"); source != nil {
					m.Requires[name] = addr.ParseProviderSource(hcledit.Constant(source)).Type
				} else {
					m.Requires[name] = name
				}
			}
		}
	}
}

// ObjectItem returns the value that an object constructor gives a key, or nil.
func ObjectItem(object hcl.Expression, key string) hcl.Expression {
	items, _ := hcl.ExprMap(object)
	for _, item := range items {
		if hcledit.Constant(item.Key) == key {
			return item.Value
		}
	}
	return nil
}
