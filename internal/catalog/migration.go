package catalog

import (
	"slices"
	"sync"

	"github.com/plangate/plangate/internal/text"
)

// Migration is what it takes to move workloads to a new root module.
type Migration struct {
	Imports      []Import            `yaml:"imports"`
	ObjectSyntax map[string]Versions `yaml:"object_syntax"`
	// Connections is keyed by platform.
	Connections map[string]Connection `yaml:"connections"`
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
}

// Connection is a sound way to reach a cluster from another state. Host,
// Authority, Args and Credentials are HCL expressions.
type Connection struct {
	Lookup      string            `yaml:"lookup"`
	Arguments   []string          `yaml:"arguments"`
	Host        string            `yaml:"host"`
	Authority   string            `yaml:"authority"`
	Command     string            `yaml:"command"`
	Args        string            `yaml:"args"`
	Credentials map[string]string `yaml:"credentials"`
	Advice      string            `yaml:"advice"`
}

// BuiltinMigration returns the embedded migration data.
var BuiltinMigration = sync.OnceValue(func() *Migration {
	migration := &Migration{}
	mustDecode("migration", migration)
	return migration
})

// Import returns the first entry for a type. The last entry matches every type.
func (m *Migration) Import(kind string) Import {
	return m.Imports[slices.IndexFunc(m.Imports, func(i Import) bool {
		return slices.ContainsFunc(i.Types, func(pattern string) bool { return text.Glob(pattern, kind) })
	})]
}
