package catalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/text"
)

// Migration is what it takes to move workloads to a new root module. The comments
// in migration.yaml describe the fields.
type Migration struct {
	Belongings      Belongings `yaml:"belongings"`
	TypesWithData   Pattern    `yaml:"types_with_data"`
	ModulesWithData Pattern    `yaml:"modules_with_data"`
	FileWriters     Kinds      `yaml:"file_writers"`

	Tokens              map[string][]string `yaml:"tokens"`
	SensitiveAttributes map[string][]string `yaml:"sensitive_attributes"`
	PlainAttribute      Pattern             `yaml:"plain_attribute"`
	PlainOutputs        []PlainOutputs      `yaml:"plain_outputs"`
	SetAttribute        Pattern             `yaml:"set_attribute"`
	NeverNull           Pattern             `yaml:"never_null"`

	GeneratedAnew Wildcards `yaml:"generated_anew"`

	Replacements []*Replacement `yaml:"replacements"`

	Imports      []Import            `yaml:"imports"`
	ObjectSyntax map[string]Versions `yaml:"object_syntax"`

	// importOfType remembers indexes into Imports, since a large plan asks for each of its objects.
	importOfType sync.Map
}

// Belongings names the kinds of resource that may go with the workloads that use them.
type Belongings struct {
	Types      Wildcards `yaml:"types"`
	Identities Wildcards `yaml:"identities"`
	Grants     Wildcards `yaml:"grants"`
	Steps      Wildcards `yaml:"steps"`
	Lookups    Wildcards `yaml:"lookups"`
	Modules    Pattern   `yaml:"modules"`
}

// Has reports whether a managed resource may go with the workloads that use it.
func (b Belongings) Has(r addr.Resource) bool {
	return slices.Concat(b.Types, b.Identities, b.Grants).Match(r.Kind())
}

// PlainOutputs names the outputs that some remote modules do not mark as sensitive.
type PlainOutputs struct {
	Source  Pattern `yaml:"source"`
	Outputs Pattern `yaml:"outputs"`
}

// Replacement is the recipe that takes the workloads out of a remote module.
type Replacement struct {
	// Source matches the call's source, and Has is a resource in the module's stub
	// that tells its versions apart.
	Source Pattern `yaml:"source"`
	Has    string  `yaml:"has"`
	// File names the file for the new blocks.
	File string `yaml:"file"`
	// Unless matches the text of a call that the recipe does not cover.
	Unless Pattern `yaml:"unless"`
	// Switches maps an input to the value that turns workloads off.
	Switches map[string]string `yaml:"switches"`
	// Takes lists the inputs that only the workloads read.
	Takes []string `yaml:"takes"`
	// WorkloadOutputs maps an output that lists a workload's instances to that workload.
	WorkloadOutputs map[string]string `yaml:"workload_outputs"`
	// Defaults holds the inputs whose default is not an empty list.
	Defaults  map[string]string     `yaml:"defaults"`
	Locals    []ReplacementLocal    `yaml:"locals"`
	Workloads []ReplacementWorkload `yaml:"workloads"`
	Note      string                `yaml:"note"`
}

// ReplacementLocal is a local that the new blocks use. An empty Value leaves it out.
type ReplacementLocal struct {
	Name    string `yaml:"name"`
	Comment string `yaml:"comment"`
	Value   string `yaml:"value"`
	// Stays makes the old root compute the value and publish it.
	Stays bool `yaml:"stays"`
}

// ReplacementWorkload is a resource that the module makes when all the terms in When are true.
type ReplacementWorkload struct {
	Address string   `yaml:"address"`
	When    []string `yaml:"when"`
	Body    string   `yaml:"body"`
}

// Import says how resources of some types are imported.
type Import struct {
	Types []string `yaml:"types"`
	// IDs are templates with {attribute} fields. The first whose fields all
	// have a value applies.
	IDs []string `yaml:"ids"`
	// MadeFrom lists attributes that make the ID secret if they are.
	MadeFrom []string `yaml:"made_from"`
	// Instead says what to do with a type that cannot be imported.
	Instead string `yaml:"instead"`
	// Changes says what the first apply after an import still changes.
	Changes string `yaml:"changes"`
	// Version is the attribute that holds the installed version of a chart.
	Version string `yaml:"version"`
	// Generated marks a type whose value is lost if it is created again.
	Generated bool `yaml:"generated"`
}

// BuiltinMigration returns the embedded migration data.
var BuiltinMigration = sync.OnceValue(func() *Migration {
	migration := &Migration{}
	mustDecode("migration", migration)
	return migration
})

// Import returns the first entry for a type. The last entry matches every type.
func (m *Migration) Import(kind string) Import {
	if index, ok := m.importOfType.Load(kind); ok {
		return m.Imports[index.(int)]
	}
	index := slices.IndexFunc(m.Imports, func(i Import) bool {
		return slices.ContainsFunc(i.Types, func(pattern string) bool { return text.Glob(pattern, kind) })
	})
	m.importOfType.Store(kind, index)
	return m.Imports[index]
}

// WritesFile reports whether the resource's object is a file on the runner.
func (m *Migration) WritesFile(r addr.Resource) bool { return m.FileWriters.Has(r) }

// IsToken reports whether an attribute of a data source, or the whole of it, holds a token that expires.
func (m *Migration) IsToken(r addr.Resource, attribute string) bool {
	attributes := m.Tokens[r.Kind()]
	return slices.Contains(attributes, attribute) || (attribute == "" && len(attributes) > 0)
}

// IsSensitive reports whether the provider is known to mark an attribute as sensitive.
func (m *Migration) IsSensitive(r addr.Resource, attribute string) bool {
	return slices.Contains(m.SensitiveAttributes[r.Type], attribute)
}

// IsPlain reports whether providers are known not to mark what a path selects.
func (m *Migration) IsPlain(path addr.Path) bool { return m.PlainAttribute.Match(withoutIndexes(path)) }

// IsSet reports whether a path is known to select a set.
func (m *Migration) IsSet(r addr.Resource, path addr.Path) bool {
	return m.SetAttribute.Match(r.Type + "." + withoutIndexes(path))
}

func withoutIndexes(path addr.Path) string {
	names := slices.DeleteFunc(slices.Clone(path), func(step addr.Step) bool {
		_, isIndex := step.Index()
		return isIndex
	})
	return strings.TrimPrefix(names.String(), ".")
}

// IsPlainOutput reports whether a remote module is known not to mark an output.
func (m *Migration) IsPlainOutput(source, output string) bool {
	return slices.ContainsFunc(m.PlainOutputs, func(p PlainOutputs) bool {
		return p.Source.Match(source) && p.Outputs.Match(output)
	})
}

// Replacement returns the recipe for a module call, or nil.
func (m *Migration) Replacement(known *Catalog, source, constraint string, inputs []string) *Replacement {
	stub, _ := known.Module(source, constraint, inputs)
	for _, recipe := range m.Replacements {
		fits := slices.ContainsFunc(stub.Resources, func(r ModuleResource) bool { return r.Address == recipe.Has })
		if fits && recipe.Source.Match(source) {
			return recipe
		}
	}
	return nil
}
