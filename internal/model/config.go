// Package model is the one description of a root module that the plan reader
// and the source reader both fill, and that the tracer walks.
//
// It holds what was written or planned, and judges nothing. Values in it may be
// secret: only addresses and argument names may travel on to a finding.
package model

import (
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/finding"
)

// Root is a root module with everything known about it.
type Root struct {
	// Module is nil for a plan that was stripped of its configuration.
	Module *Module
	// Plan is nil for source alone.
	Plan *Plan
	// Reusable marks a child module that is checked without a caller.
	Reusable bool
	// Variables holds the root variables that were given a value.
	Variables map[string]Expr
	// Locked maps a provider's type to its version in the lock file.
	Locked map[string]string
	// ReadFile reads a file by its path from the root module. It is nil
	// without source.
	ReadFile func(path string) ([]byte, error)
}

// Basis says where a module's description came from.
type Basis int

// The bases, from least to most complete.
const (
	// Missing is a module of which only the call is known.
	Missing Basis = iota
	// FromCatalog is the catalogue's outline of a module that is not downloaded.
	FromCatalog
	// FromPlan has no locals, dynamic blocks, providers maps or positions.
	FromPlan
	// FromSource is complete.
	FromSource
)

// Module is the content of one module. Several calls may share it.
type Module struct {
	Basis Basis
	// Dir is the module's folder, as a path from the root module.
	Dir       string
	Resources map[addr.Resource]*Resource
	Calls     map[string]*Call
	Variables map[string]*Variable
	Outputs   map[string]*Output
	// AnyOutput answers for the outputs that an outline does not name.
	AnyOutput *Output
	Locals    map[string]Expr
	Providers []*Provider
	// Requires is keyed by the provider's local name.
	Requires map[string]Requirement
}

// Source returns the provider that a local name stands for in this module.
func (m *Module) Source(localName string) ProviderSource {
	if source := m.Requires[localName].Source; source.Type != "" {
		return source
	}
	return ProviderSource{Type: localName}
}

// Meta holds what resources and module calls have in common.
type Meta struct {
	Count   Expr
	ForEach Expr
	// Enabled is OpenTofu's switch for a single instance.
	Enabled   Expr
	DependsOn Expr
	Position  finding.Position
	// Body returns the other arguments. The plan reader decodes them on first
	// use, since the tracer asks for very few.
	Body func() Object
}

// Repeats reports whether count or for_each is set.
func (m *Meta) Repeats() bool { return m.Count != nil || m.ForEach != nil }

// Resource is a resource, data or ephemeral block.
type Resource struct {
	Meta
	// Provider is the configuration that the block names or its type implies.
	Provider ProviderRef
	// PlanKey is the plan's provider_config_key. It can dangle or mislead.
	PlanKey string
	// Commands are the bodies of the local-exec provisioners.
	Commands []Object
}

// Call is a module block.
type Call struct {
	Meta
	Source string
	// Passed maps the child's provider names to the caller's.
	Passed map[ProviderRef]ProviderRef
	Module *Module
}

// Local reports whether the call's source is a folder beside its caller.
func (c *Call) Local() bool {
	source := strings.ReplaceAll(c.Source, `\`, "/") + "/"
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

// Variable is a variable block.
type Variable struct {
	// Default is nil when there is none.
	Default Expr
	// Type is cty.NilType when it is not known.
	Type     cty.Type
	Optional *typeexpr.Defaults
	// NotNull is set by nullable = false.
	NotNull bool
}

// Output is an output block.
type Output struct {
	Value     func() Expr
	DependsOn Expr
}

// ProviderRef names a provider configuration within one module.
type ProviderRef struct {
	Name  string
	Alias string
}

// ParseProviderRef reads kubernetes or kubernetes.alias.
func ParseProviderRef(text string) ProviderRef {
	name, alias, _ := strings.Cut(text, ".")
	return ProviderRef{Name: name, Alias: alias}
}

func (r ProviderRef) String() string {
	if r.Alias == "" {
		return r.Name
	}
	return r.Name + "." + r.Alias
}

// Provider is a provider block, or a plan's entry for an implied one.
type Provider struct {
	ProviderRef
	// PlanKey is the entry's key in the plan's provider_config.
	PlanKey string
	// Implied is set when source shows that no block stands behind the entry.
	Implied bool
	// Version is the constraint that old configurations put in the block.
	Version  string
	Body     Object
	ForEach  Expr
	Position finding.Position
}

// Requirement is what a module says about one provider.
type Requirement struct {
	Source      ProviderSource
	Constraints []string
}

// ProviderSource is a provider's source address without its host, so that a
// mirror is the same provider. Namespace is empty where it was not stated.
type ProviderSource struct {
	Namespace string
	Type      string
}

// ParseProviderSource reads [host/][namespace/]type.
func ParseProviderSource(text string) ProviderSource {
	parts := strings.Split(strings.ToLower(text), "/")
	source := ProviderSource{Type: parts[len(parts)-1]}
	if len(parts) > 1 && parts[len(parts)-2] != "-" {
		source.Namespace = parts[len(parts)-2]
	}
	return source
}

// Same reports whether two sources can be one provider.
func (s ProviderSource) Same(other ProviderSource) bool {
	return s.Type == other.Type && (s.Namespace == other.Namespace || s.Namespace == "" || other.Namespace == "")
}
