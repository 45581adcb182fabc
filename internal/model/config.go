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
	// Variables holds the root variables that were given a value, with nil for one that is not known.
	Variables map[string]Expr
	// VariablesUnknown is set when a tfvars file or a flag cannot be seen. It may
	// set any variable, so no default counts.
	VariablesUnknown bool
	// VariablesRead gathers the root variables that evaluation has asked for. No other can change a verdict.
	VariablesRead map[string]bool
	// Workspace is the value of terraform.workspace, or empty if that is not known.
	Workspace string
	// Locked holds each provider's version in the lock file.
	Locked map[addr.ProviderSource]string
	// ReadFile reads a file by its path from the root module. It is nil
	// without source.
	ReadFile func(path string) ([]byte, error)
	// ParseTemplate parses the content of a template file. It is nil without source.
	ParseTemplate func(name string, content []byte) (Expr, error)
	// Wrapper is zero unless a program such as Terragrunt runs the root module.
	Wrapper Wrapper
}

// Basis says where a module's description came from.
type Basis int

// The bases, from least to most complete.
const (
	// Missing is a module of which only the call is known.
	Missing Basis = iota
	// FromCatalog is the catalogue's stub of a module that is not downloaded.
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
	// AnyOutput answers for the outputs that a stub does not name.
	AnyOutput *Output
	Locals    map[string]Expr
	Providers []*Provider
	// Requires is keyed by the provider's local name.
	Requires map[string]Requirement
	// RequiredVersions holds the constraints on the version of Terraform. Only source shows them.
	RequiredVersions []string
	// Destroyed lists what removed blocks ask to have destroyed.
	Destroyed []addr.Target
	// Syntax returns the module's files, for rewriting. It is nil unless the module was read from source.
	Syntax func() *Syntax
}

// Source returns the provider that a local name stands for in this module.
func (m *Module) Source(localName string) addr.ProviderSource {
	if source := m.Requires[localName].Source; source.Type != "" {
		return source
	}
	return addr.ProviderSource{Type: localName}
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

// Conditional reports whether the block can have no instance at all.
func (m *Meta) Conditional() bool { return m.Repeats() || m.Enabled != nil }

// Resource is a resource, data, ephemeral or action block.
type Resource struct {
	Meta
	// Provider is the configuration that the block names or its type implies.
	Provider ProviderChoice
	// PlanKey is the plan's provider_config_key. It can dangle or mislead.
	PlanKey string
	// Commands are the bodies of the local-exec provisioners.
	Commands []Object
	// Provisioned is set when the block has a provisioner of any type.
	Provisioned bool
	// Nested is set in a stub, to the inner module that really holds the block.
	Nested addr.Module
}

// Call is a module block.
type Call struct {
	Meta
	Source string
	// Version is the constraint that source gives a module from a registry.
	Version string
	// Passed maps the child's provider names to the caller's.
	Passed map[addr.ProviderRef]ProviderChoice
	// ChosenByVariable is set when a root variable decides the source or the version.
	ChosenByVariable bool
	// UnsetVariables names the root variables with no value that leave the source or the version unknown.
	UnsetVariables []string
	Module         *Module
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
	// Ephemeral is set for a variable whose value no plan holds.
	Ephemeral bool
}

// Output is an output block.
type Output struct {
	Value     func() Expr
	DependsOn Expr
}

// ProviderChoice is a provider argument, or a value in a call's providers map.
type ProviderChoice struct {
	addr.ProviderRef
	// Key selects an instance of an OpenTofu provider with for_each. It is nil otherwise.
	Key Expr
}

// Provider is a provider block, or a plan's entry for an implied one.
type Provider struct {
	addr.ProviderRef
	// PlanKey is the entry's key in the plan's provider_config.
	PlanKey string
	// Implied is set when source shows that no block stands behind the entry.
	Implied bool
	// Version is the constraint that old configurations put in the block.
	Version string
	Body    Object
	// Meta holds the block's position and OpenTofu's for_each.
	Meta Meta
}

// Requirement is what a module says about one provider.
type Requirement struct {
	Source      addr.ProviderSource
	Constraints []string
}
