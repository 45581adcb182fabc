package catalog

// Provider describes how one provider connects to a cluster.
type Provider struct {
	Name string `yaml:"name"`
	// Within is the block or object that holds the connection's arguments.
	Within    string            `yaml:"within"`
	Arguments map[Role][]string `yaml:"arguments"`
	// PerResource is set when each resource carries its own connection.
	PerResource bool `yaml:"per_resource"`
	// ActiveIf lists arguments of which one must be set for the provider to
	// use a Kubernetes API at all.
	ActiveIf []string `yaml:"active_if"`

	// DefaultKubeconfig holds the versions that read a kubeconfig unasked.
	DefaultKubeconfig Versions `yaml:"default_kubeconfig"`
	// ExecSkipsKubeconfig holds the versions that read none when exec is set.
	ExecSkipsKubeconfig Versions `yaml:"exec_skips_kubeconfig"`
	// EndpointSuffices is set for a provider with no switch for that default. It
	// is not held against a configuration that gives an endpoint.
	EndpointSuffices bool `yaml:"endpoint_suffices"`

	// Only, if given, lists the kinds that connect. Offline lists those that don't.
	Only     Kinds                `yaml:"only"`
	Offline  Kinds                `yaml:"offline"`
	OnlineIf map[string]Condition `yaml:"online_if"`
}

// Role is what an argument contributes to a connection.
type Role string

// The roles.
const (
	Endpoint Role = "endpoint"
	// RawKubeconfig is a kubeconfig's content, which carries an endpoint.
	RawKubeconfig  Role = "raw_kubeconfig"
	Authority      Role = "authority"
	Token          Role = "token"
	Credential     Role = "credential"
	Exec           Role = "exec"
	Kubeconfig     Role = "kubeconfig"
	Context        Role = "context"
	LoadKubeconfig Role = "load_kubeconfig"
)

// Roles lists every role, the strongest evidence of a cluster first.
var Roles = []Role{Endpoint, RawKubeconfig, Authority, Token, Credential, Exec, Kubeconfig, Context, LoadKubeconfig}

// Locates reports whether the role says where the API is.
func (r Role) Locates() bool { return r == Endpoint || r == RawKubeconfig }
