package catalog

import "cmp"

// Platform describes one kind of cluster. Attributes are dotted paths, in which
// a list stands for all of its elements.
type Platform struct {
	Name     string  `yaml:"name"`
	Clusters Kinds   `yaml:"clusters"`
	Hosting  Hosting `yaml:"hosting"`
	// OnlyIf narrows a general-purpose type: one condition must hold.
	OnlyIf  map[string][]Condition `yaml:"only_if"`
	Lookups Kinds                  `yaml:"lookups"`
	// Parts are the resources that belong to an existing cluster, such as a node group.
	Parts Wildcards `yaml:"parts"`

	// Names identify a cluster, on the cluster and on its lookups.
	Names []string `yaml:"names"`
	// Scope tells apart clusters that share a name.
	Scope     []string `yaml:"scope"`
	Endpoints []string `yaml:"endpoints"`
	// Secrets names the cluster's arguments that hold its keys. The resource that
	// supplies them stands for the cluster.
	Secrets []string `yaml:"secrets"`

	// PrivateWhen holds if the API has no public endpoint.
	PrivateWhen []Condition `yaml:"private_when"`
	// Network names the cluster's arguments that access rules attach to.
	Network []string `yaml:"network"`
	Access  []Access `yaml:"access"`
	// APIPort is the port that a network rule must cover. It is 443 if left out.
	APIPort int `yaml:"api_port"`

	// IgnoresAuthMap holds if the cluster takes no access from the map that Signals.AuthMap describes.
	IgnoresAuthMap *Condition `yaml:"ignores_auth_map"`
	// AccessEntries is keyed by the types that let a person or a role into a cluster.
	AccessEntries map[string]AccessEntry `yaml:"access_entries"`
}

// Hosting says where a platform's control plane runs.
type Hosting string

// The kinds of hosting.
const (
	Cloud Hosting = ""
	// Servers are machines that exist apart from the cluster.
	Servers Hosting = "servers"
	// Local is the machine that runs Terraform.
	Local Hosting = "local"
)

// AccessEntry describes a type that lets a person or a role into a cluster.
type AccessEntry struct {
	// Cluster is the attribute that names the cluster.
	Cluster string `yaml:"cluster"`
	// When narrows a general-purpose type.
	When *Condition `yaml:"when"`
}

// Port returns the port that the API listens on.
func (p *Platform) Port() int {
	const https = 443
	return cmp.Or(p.APIPort, https)
}

// Condition holds when an attribute matches or, with no pattern, when it is set.
type Condition struct {
	Attribute string  `yaml:"attribute"`
	Matches   Pattern `yaml:"matches"`
}

// Access is a resource without which the runner cannot use a cluster's API.
type Access struct {
	Type string `yaml:"type"`
	// Attach is the argument that ties it to the cluster or the cluster's network.
	Attach string `yaml:"attach"`
	// Principal is set for a grant, and names the argument with the grantee.
	// Without it the resource is a network rule.
	Principal string `yaml:"principal"`
	// When and Unless narrow a network rule's type to the rules that matter.
	When   *Condition `yaml:"when"`
	Unless *Condition `yaml:"unless"`
	// FromPort and ToPort name the arguments that hold a network rule's range of ports.
	FromPort string `yaml:"from_port"`
	ToPort   string `yaml:"to_port"`
}
