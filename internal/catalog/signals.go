package catalog

import (
	"sync"

	"github.com/plangate/plangate/internal/addr"
)

// Signals is what the tracer knows of resources and names that belong to no one
// platform. policies/catalog/signals.yaml explains each.
type Signals struct {
	PassThrough      Wildcards                          `yaml:"pass_through"`
	Fronts           Wildcards                          `yaml:"fronts"`
	ClusterMakers    Wildcards                          `yaml:"cluster_makers"`
	RepeatsArgument  map[string]map[addr.Step]addr.Step `yaml:"repeats_argument"`
	ClusterArguments []string                           `yaml:"cluster_arguments"`
	OtherStates      Kinds                              `yaml:"other_states"`
	// Files is keyed by the kind of a resource that writes a file, or of a data source that reads one.
	Files map[string]File `yaml:"files"`

	// ShortLived maps a kind of data source to the attribute that holds its token.
	ShortLived map[string]string `yaml:"short_lived"`
	// Programs maps a kind of data source to the argument with the command that it runs.
	Programs         map[string]string `yaml:"programs"`
	RunnerIdentities Kinds             `yaml:"runner_identities"`
	SharedAttributes []addr.Step       `yaml:"shared_attributes"`

	Kubeconfig KubeconfigSignals `yaml:"kubeconfig"`
	Exec       ExecSignals       `yaml:"exec"`
	// AuthMap holds, by type, conditions that all hold for the map of who may enter a cluster.
	AuthMap map[string][]Condition `yaml:"auth_map"`

	EndpointAttribute Pattern `yaml:"endpoint_attribute"`
	PathAttribute     Pattern `yaml:"path_attribute"`
	ClusterHint       Pattern `yaml:"cluster_hint"`
	ModuleHint        Pattern `yaml:"module_hint"`
}

// File names the arguments of a resource that writes or reads a file on the runner.
type File struct {
	Path    string   `yaml:"path"`
	Content []string `yaml:"content"`
}

// KubeconfigSignals tell a kubeconfig from other files.
type KubeconfigSignals struct {
	Folder      Pattern `yaml:"folder"`
	Default     Pattern `yaml:"default"`
	Certificate Pattern `yaml:"certificate"`
	Cache       Pattern `yaml:"cache"`
	Argument    Pattern `yaml:"argument"`
	// Sections maps each list in a kubeconfig to the key that its entries have beside their name.
	Sections map[addr.Step]addr.Step `yaml:"sections"`
	// PrintedBy matches a command line that prints the runner's kubeconfig.
	PrintedBy Pattern `yaml:"printed_by"`
}

// IsInFolder reports whether a path is under .kube, and is no certificate, key or cache.
func (k KubeconfigSignals) IsInFolder(path string) bool {
	return k.Folder.Match(path) && !k.Certificate.Match(path) && !k.Cache.Match(path)
}

// ExecSignals describe an exec block.
type ExecSignals struct {
	APIVersion    string   `yaml:"api_version"`
	RemovedAPI    Pattern  `yaml:"removed_api"`
	Arguments     string   `yaml:"arguments"`
	NameFlags     []string `yaml:"name_flags"`
	IdentityFlags Pattern  `yaml:"identity_flags"`
	// ScopeFlags maps a flag to the attribute under a platform's scope that it gives.
	ScopeFlags map[string]string `yaml:"scope_flags"`
}

// Commands is what is known of shell commands. policies/catalog/commands.yaml explains each list.
type Commands struct {
	Clients     []Client `yaml:"clients"`
	Shells      []string `yaml:"shells"`
	NotWrappers []string `yaml:"not_wrappers"`
	Copiers     []string `yaml:"copiers"`
}

// Client is a program, or some of its subcommands, that uses the default kubeconfig.
type Client struct {
	Program string `yaml:"program"`
	// Subcommands lists phrases, of which the command must hold one. With none, any use counts.
	Subcommands []string `yaml:"subcommands"`
	// Unless lists phrases with which the command leaves the default kubeconfig alone.
	Unless []string `yaml:"unless"`
	// PathAfter names a subcommand that may be followed by the file to write.
	PathAfter string `yaml:"path_after"`
	Rewrites  bool   `yaml:"rewrites"`
}

// BuiltinCommands is read on first use, since few roots run a command.
var BuiltinCommands = sync.OnceValue(func() *Commands {
	commands := &Commands{}
	mustDecode("commands", commands)
	return commands
})
