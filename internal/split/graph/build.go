package graph

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/inherit"
	"github.com/plangate/plangate/internal/tree"
)

// build gives each declaration of a root module, and of all that it calls, a node.
func (g *Graph) build(ctx context.Context, dir string, changes tree.Changes) (*Module, error) {
	read, err := g.source.Read(dir, changes)
	if err != nil {
		return nil, err
	}
	return g.ModuleOf(ctx, read)
}

// ModuleOf returns the nodes and references of another root module, with none of them placed.
func (g *Graph) ModuleOf(ctx context.Context, read *model.Root) (*Module, error) {
	evaluator := eval.New(ctx, read, true)
	root := &Module{
		Local:     true,
		Divided:   true,
		graph:     g,
		scope:     evaluator.Root(),
		providers: inherit.NewIndex(read, evaluator, g.options.Catalog),
	}
	if err := root.declareAll(); err != nil {
		return nil, err
	}
	for m := range root.All() {
		m.resolve()
	}
	return root, nil
}

var kinds = map[string]Kind{
	"resource": Managed, "data": Data, "ephemeral": Data, "action": Data,
	"locals": Local, "variable": Variable, "output": Output, "provider": Provider, "module": Call, "check": Check,
	"moved": Refactoring, "import": Refactoring, "removed": Refactoring, "backend": Backend, "cloud": Backend,
}

func (m *Module) declareAll() error {
	m.byName = map[string]*Node{}
	config := m.Config()
	if config.Syntax == nil {
		m.Opaque = true
		m.holdsObjects = len(config.Resources) == 0
		for resource := range config.Resources {
			m.holdsObjects = m.holdsObjects || resource.Mode == addr.Managed
		}
		return nil
	}
	syntax := config.Syntax()
	m.Dir = syntax.Dir
	m.Files = syntax.Files
	m.uneditable = syntax.Uneditable
	m.Opaque = m.uneditable != ""
	m.holdsObjects = m.Opaque
	for _, declaration := range syntax.Declarations {
		if err := m.add(declaration); err != nil {
			return err
		}
	}
	for _, n := range slices.Clone(m.Nodes) {
		if n.Kind == Call {
			if err := n.declareChild(); err != nil {
				return err
			}
		}
		m.holdsObjects = m.holdsObjects || n.HoldsObjects()
	}
	return nil
}

func (m *Module) add(declaration model.Declaration) error {
	kind, isNode := kinds[declaration.Type]
	if !isNode {
		return nil
	}
	position := hcledit.Position(declaration.Node.Range())
	// Names end up in commands, and Terraform would refuse an invalid one too.
	isInvalid := func(label string) bool { return !hclsyntax.ValidIdentifier(label) }
	if block := declaration.Block(); block != nil && slices.ContainsFunc(block.Labels, isInvalid) {
		return fmt.Errorf("%s: the block's name is not valid", position)
	}
	name := declaration.Name
	if kind == Refactoring {
		name += " block at " + position
	}
	n := m.declare(kind, name, declaration)
	if kind == Managed || kind == Data {
		n.Resource = addr.ParseRef(addr.ParseTraversal(name)).Resource
	}
	return nil
}

// declare returns the node with the name, adding it if need be.
func (m *Module) declare(kind Kind, name string, declarations ...model.Declaration) *Node {
	n := m.byName[name]
	if n == nil {
		n = &Node{Kind: kind, Module: m, Name: name}
		m.byName[name] = n
		m.Nodes = append(m.Nodes, n)
	}
	n.Declarations = append(n.Declarations, declarations...)
	return n
}

// callArguments are the arguments of a module block that are not inputs.
var callArguments = []string{"source", "version", "count", "for_each", "providers", "depends_on"}

// declareChild gives a call its module and its inputs.
func (n *Node) declareChild() error {
	m := n.Module
	scope := m.scope.Child(n.Label())
	n.Child = &Module{
		Path:      scope.Path,
		Call:      n,
		Local:     m.Local && scope.Call.Local(),
		graph:     m.graph,
		scope:     scope,
		providers: m.providers,
	}
	for _, declaration := range n.Declarations {
		for _, attribute := range hcledit.Attributes(declaration.Block().Body) {
			if slices.Contains(callArguments, attribute.Name) {
				continue
			}
			input := m.declare(Input, n.Name+"."+attribute.Name, model.Declaration{File: declaration.File, Node: attribute})
			if input.Child == nil {
				input.Child = n.Child
				n.inputs = append(n.inputs, input)
			}
		}
	}
	return n.Child.declareAll()
}

// resolveProviders ties a node to the provider configurations that it uses or declares.
func (n *Node) resolveProviders() {
	m := n.Module
	switch n.Kind {
	case Provider:
		m.declareProvider(addr.ParseProviderRef(strings.TrimPrefix(n.Name, "provider.")))
	case Managed, Data:
		n.ProviderType = n.useProviderOf(n.Resource).ProviderType
	case Check:
		for _, block := range hcledit.Blocks(n.Block().Body, "data") {
			n.useProviderOf(addr.Resource{Mode: addr.Data, Type: block.Labels[0], Name: block.Labels[1]})
		}
	case Call:
		for _, inner := range n.Child.passed() {
			n.Child.declareProvider(inner)
		}
	}
}

func (n *Node) useProviderOf(resource addr.Resource) *Node {
	ref := addr.ProviderRef{Name: resource.ImpliedProvider()}
	if config := n.Module.Config().Resources[resource]; config != nil {
		ref = config.Provider.ProviderRef
	}
	provider := n.Module.declareProvider(ref)
	n.implicit = append(n.implicit, provider)
	return provider
}

// declareProvider returns the node for a provider reference, adding it if need be.
func (m *Module) declareProvider(ref addr.ProviderRef) *Node {
	n := m.declare(Provider, "provider."+ref.String())
	if n.ProviderType != "" {
		return n
	}
	n.ProviderType = m.ProviderType(ref.Name)
	if outer, isInherited := m.providers.Inherited(m.scope, ref); isInherited {
		n.implicit = append(n.implicit, m.Call.Module.declareProvider(outer))
	}
	return n
}
