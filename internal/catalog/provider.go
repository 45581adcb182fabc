package catalog

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/addr"
)

// Provider describes how one provider connects to a cluster.
type Provider struct {
	// Name is the last part of the provider's source address.
	Name string `yaml:"name"`
	// Official is set when the provider is published under Terraform's default namespace.
	Official bool `yaml:"official"`
	// Within is the block or object that holds the connection's arguments.
	Within    string          `yaml:"within"`
	Arguments ArgumentsByRole `yaml:"arguments"`
	// Environment lists, by argument, the variables that the provider reads if that is not set.
	Environment map[string][]string `yaml:"environment"`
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

	// Modes take the place of this entry where they apply. The first that does wins.
	Modes []Mode `yaml:"modes"`
	// Base64Document is set if it takes a kubeconfig's content in base64.
	Base64Document bool `yaml:"base64_document"`
	// Advice says how to do without a kubeconfig, where the provider's arguments do not.
	Advice string `yaml:"advice"`
	// Guessed marks an entry for a provider that the catalogue lacks. It lists the arguments that name a kubeconfig.
	Guessed bool `yaml:"-"`

	// UIDs say where resources record what sets their object apart from a namesake on another cluster.
	UIDs []UID `yaml:"uids"`
}

// Mode is another way in which a provider connects, in some versions or with some arguments.
type Mode struct {
	Versions Versions `yaml:"versions"`
	// ChosenBy lists arguments of which any one chooses the mode, in any version.
	ChosenBy []string `yaml:"chosen_by"`

	Within            string          `yaml:"within"`
	Arguments         ArgumentsByRole `yaml:"arguments"`
	DefaultKubeconfig Versions        `yaml:"default_kubeconfig"`
	Advice            string          `yaml:"advice"`
}

// In returns the provider as it connects in the mode.
func (p *Provider) In(mode Mode) *Provider {
	return &Provider{
		Name:              p.Name,
		Within:            mode.Within,
		Arguments:         mode.Arguments,
		DefaultKubeconfig: mode.DefaultKubeconfig,
		Advice:            mode.Advice,
	}
}

// UID names the attribute that holds the UID of some types of resource.
type UID struct {
	Types     Wildcards `yaml:"types"`
	Except    Wildcards `yaml:"except"`
	Attribute string    `yaml:"attribute"`
}

// UID returns the attribute in which the resource records its object's UID, or nil.
func (p *Provider) UID(r addr.Resource) addr.Path {
	for _, uid := range p.UIDs {
		if r.Mode == addr.Managed && uid.Types.Match(r.Type) && !uid.Except.Match(r.Type) {
			return addr.ParsePath(uid.Attribute)
		}
	}
	return nil
}

// ArgumentsByRole names the arguments that have each role.
type ArgumentsByRole map[RoleName][]string

// UnmarshalYAML decodes the keys as plain strings first. With any other type of key, the
// YAML library lets what a merge key (<<) brings in override what is written beside it.
func (a *ArgumentsByRole) UnmarshalYAML(node *yaml.Node) error {
	var byName map[string][]string
	if err := node.Decode(&byName); err != nil {
		return err
	}
	*a = ArgumentsByRole{}
	for role, arguments := range byName {
		(*a)[RoleName(role)] = arguments
	}
	return nil
}

// Role is what an argument contributes to a connection.
type Role struct {
	Name RoleName     `yaml:"name"`
	Type ArgumentType `yaml:"type"`
	// Identifies says what the argument's origin shows about the cluster. It may be empty.
	Identifies Identification `yaml:"identifies"`
	// UnsetWhenHidden is set for a switch that excuses something, and so must be seen to count.
	UnsetWhenHidden bool `yaml:"unset_when_hidden"`
}

// RoleName is the name by which providers' entries and the rules know a role.
type RoleName string

// The roles to which the tracer gives a meaning of their own. The catalogue may have others.
const (
	Endpoint RoleName = "endpoint"
	// RawKubeconfig is a kubeconfig's content, which carries an endpoint.
	RawKubeconfig RoleName = "raw_kubeconfig"
	// Kubeconfig is the path of a kubeconfig file.
	Kubeconfig RoleName = "kubeconfig"
	// Context chooses within a kubeconfig, and LoadKubeconfig switches the default one off.
	Context        RoleName = "context"
	LoadKubeconfig RoleName = "load_kubeconfig"
	Token          RoleName = "token"
	Exec           RoleName = "exec"
	// InCluster chooses the cluster that the runner's pod lives in.
	InCluster RoleName = "in_cluster"
)

// ArgumentType says which values switch an argument off.
type ArgumentType string

// The types of argument. Null and an empty text leave any of them unset.
const (
	// Text is never off.
	Text ArgumentType = "text"
	// FilePath is off when it is the null device, or false.
	FilePath ArgumentType = "path"
	// Switch is off when it is false.
	Switch ArgumentType = "switch"
)

// IsOff reports whether the value, as text, switches such an argument off.
func (t ArgumentType) IsOff(value string) bool {
	switch t {
	case FilePath:
		return slices.Contains([]string{"/dev/null", "false"}, value)
	case Switch:
		return value == "false"
	}
	return false
}

// Identification is a kind of evidence about a cluster.
type Identification string

// The kinds of evidence.
const (
	// ByEndpoint says where the API is.
	ByEndpoint Identification = "endpoint"
	// ByAuthority says which API is trusted.
	ByAuthority Identification = "authority"
	// ByCredential says which API would let the provider in.
	ByCredential Identification = "credential"
)
