package graph

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/hcledit"
)

func providerName(ref addr.ProviderRef) string { return "provider." + ref.String() }

// ProviderRef reads kubernetes, kubernetes.east, OpenTofu's kubernetes.east[key], or
// the quoted form that old configurations use.
func ProviderRef(expr hcl.Expression) addr.ProviderRef {
	if key, ok := expr.(*hclsyntax.ObjectConsKeyExpr); ok {
		expr = key.Wrapped
	}
	variables := expr.Variables()
	if len(variables) == 0 {
		return addr.ParseProviderRef(hcledit.Constant(expr))
	}
	ref := addr.ProviderRef{Name: variables[0].RootName()}
	if len(variables[0]) > 1 {
		alias, _ := variables[0][1].(hcl.TraverseAttr)
		ref.Alias = alias.Name
	}
	return ref
}

// Provider returns the node that a provider reference means here, if there is one.
func (m *Module) Provider(ref addr.ProviderRef) *Node { return m.byName[providerName(ref)] }

// declareProvider returns the node for a provider reference, adding it if need be. Without
// a block, it is the caller's default configuration, and in the root an empty one.
func (m *Module) declareProvider(ref addr.ProviderRef) *Node {
	n := m.declare(Provider, providerName(ref))
	if n.ProviderType != "" {
		return n
	}
	n.ProviderType = m.ProviderType(ref.Name)
	if m.Call == nil || n.hasConfiguration() {
		return n
	}
	caller := m.Call.Module
	outer := addr.ProviderRef{Name: caller.localName(n.ProviderType)}
	for _, passed := range m.Call.Passed() {
		if ProviderRef(passed.Key) == ref {
			outer = ProviderRef(passed.Value)
		}
	}
	n.implicit = append(n.implicit, caller.declareProvider(outer))
	return n
}

// Passed lists the entries of a call's providers map.
func (n *Node) Passed() []hcl.KeyValuePair {
	attribute, _ := n.Argument("providers")
	if attribute == nil {
		return nil
	}
	entries, _ := hcl.ExprMap(attribute.Expr)
	return entries
}

// hasConfiguration is false for a proxy block, the empty provider block by which
// old modules receive their caller's configuration.
func (n *Node) hasConfiguration() bool {
	block := n.Block()
	if block == nil {
		return false
	}
	for name := range block.Body.Attributes {
		if name != "alias" && name != "version" {
			return true
		}
	}
	return len(block.Body.Blocks) > 0
}

func (m *Module) localName(providerType string) string {
	if m.ProviderType(providerType) == providerType {
		return providerType
	}
	for name, other := range m.Requires {
		if other == providerType {
			return name
		}
	}
	return providerType
}

// configuration follows a resource's provider up to the block that configures it.
func (n *Node) configuration() *Node {
	for len(n.implicit) > 0 {
		n = n.implicit[0]
	}
	return n
}

// resolveProviders ties a node to the provider configuration that it uses or declares.
func (n *Node) resolveProviders() {
	m := n.Module
	switch n.Kind {
	case Provider:
		m.declareProvider(addr.ParseProviderRef(strings.TrimPrefix(n.Name, "provider.")))
	case Managed, Data:
		provider := m.declareProvider(providerOf(n.Block(), n.Resource))
		n.ProviderType = provider.ProviderType
		n.implicit = append(n.implicit, provider)
	case Check:
		for _, block := range n.Block().Body.Blocks {
			if block.Type == "data" && len(block.Labels) > 0 {
				n.implicit = append(n.implicit, m.declareProvider(providerOf(block, addr.Resource{Type: block.Labels[0]})))
			}
		}
	case Call:
		for _, passed := range n.Passed() {
			n.Child.declareProvider(ProviderRef(passed.Key))
		}
	}
}

func providerOf(block *hclsyntax.Block, resource addr.Resource) addr.ProviderRef {
	if attribute := block.Body.Attributes["provider"]; attribute != nil {
		return ProviderRef(attribute.Expr)
	}
	return addr.ProviderRef{Name: resource.ImpliedProvider()}
}

// inheritable lists the default provider configurations that a module could inherit.
func (m *Module) inheritable() (providers []*Node) {
	if m.Call != nil {
		providers = m.Call.Module.inheritable()
	}
	for _, n := range m.Nodes {
		if n.Kind == Provider && len(n.Declarations) > 0 && !n.Has("alias") {
			providers = append(providers, n)
		}
	}
	return providers
}

// isAlias reports whether a provider's node is for a configuration other than the default one.
func (n *Node) isAlias() bool { return strings.Count(n.Name, ".") > 1 }
