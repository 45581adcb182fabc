package trace

import (
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/trace/access"
	"github.com/plangate/plangate/internal/trace/arguments"
	"github.com/plangate/plangate/internal/trace/commands"
	"github.com/plangate/plangate/internal/trace/identity"
	"github.com/plangate/plangate/internal/trace/inventory"
	"github.com/plangate/plangate/internal/trace/stability"
)

// Facts are all that the rules see. They hold addresses and argument names,
// never a value. schema/facts.schema.json describes their JSON form.
type Facts struct {
	// Planned is false for source alone.
	Planned bool `json:"planned"`
	Errored bool `json:"errored"`
	// Destroy is set for the plan of a destroy, targeted or not.
	Destroy bool `json:"destroy,omitzero"`
	// Speculative is set for a run that cannot be applied.
	Speculative bool `json:"speculative,omitzero"`
	// SourceUnreadable is set when source was there and could not be read.
	SourceUnreadable bool `json:"source_unreadable"`
	// Uploaded is set when source comes from a run's archive, and not from a folder.
	Uploaded bool `json:"uploaded"`

	// Clusters and Connections are keyed by address.
	Clusters    map[string]*Cluster    `json:"clusters"`
	Connections map[string]*Connection `json:"connections"`
	// Offered holds the configurations that no visible workload uses, but that an unread module could.
	Offered map[string]*Connection `json:"offered"`
	// Providers is keyed by the type of each connection's provider.
	Providers map[string]*Provider `json:"providers"`
	Groups    []*Group             `json:"groups"`
	Commands  []commands.Command   `json:"commands"`
	// AccessEntries has an element for each cluster of which the plan deletes or replaces an access entry.
	AccessEntries []*access.Entries `json:"access_entries,omitempty"`
	// UnseenModules could hold a cluster or workloads, and were not read.
	UnseenModules []*UnseenModule `json:"unseen_modules"`
	// Unread lists what is missing of a Terragrunt unit.
	Unread []*Unread `json:"unread,omitempty"`
}

// Cluster is a cluster in this state.
type Cluster struct {
	// Platform is the catalogue's name, or "self-managed" for any other resource
	// that gives a provider its endpoint, or a lookup its name.
	Platform string           `json:"platform"`
	Position finding.Position `json:"position"`
	// Remains is set when the state that the plan leaves holds the cluster.
	Remains  bool `json:"remains"`
	Deleted  bool `json:"deleted"`
	Replaced bool `json:"replaced"`
	// Held is set when the state held it before, and not by this plan's import.
	Held bool `json:"held"`
	// Cloud is set for a catalogued cluster whose control plane a cloud runs.
	Cloud bool `json:"cloud,omitzero"`
	inventory.AuthMode
	// LeavesAuthMap is set when this plan takes it over to access entries alone.
	LeavesAuthMap bool         `json:"leaves_auth_map,omitzero"`
	Replacement   *Replacement `json:"replacement,omitempty"`
	Successor     *Successor   `json:"successor,omitempty"`
}

// Replacement says why a plan replaces a cluster.
type Replacement struct {
	// Reason is forced, requested or triggered.
	Reason string `json:"reason"`
	// Arguments are those that cannot be updated.
	Arguments []string `json:"arguments,omitempty"`
}

// Successor is the cluster that a plan creates or imports under the name of one that it deletes.
type Successor struct {
	Cluster string `json:"cluster"`
	// From and To are the addresses for the moved block that would keep the cluster, if one can.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Group is the workloads that share their connections and their Outcome.
type Group struct {
	Workloads []string `json:"workloads"`
	// Position is that of the first workload.
	Position finding.Position `json:"position"`
	// Connections has several entries where the plan allows several.
	Connections []string `json:"connections"`
	inventory.Outcome
	Refresh inventory.Refresh `json:"refresh,omitzero"`
	// Targets are the -target addresses for what the plan deletes, if it deletes or replaces a cluster too.
	Targets []string `json:"targets,omitempty"`
	// Beside lists the clusters in the workloads' own child module.
	Beside []string `json:"beside,omitempty"`
	// Unordered lists what the runner needs to reach the cluster, and that the
	// workloads do not depend on.
	Unordered []access.Rule `json:"unordered,omitempty"`
	// Variables names the root variable with no value that decides whether they are there.
	Variables []string `json:"variables,omitempty"`
}

// Connection is a provider configuration, as the rules see it.
type Connection struct {
	// Provider is the provider's type, and Label its name in a chain.
	Provider string           `json:"provider"`
	Label    string           `json:"label"`
	Position finding.Position `json:"position"`
	// Implied is set when no block is written for the configuration.
	Implied bool `json:"implied,omitzero"`
	// FromPlan is set when no source stands behind the configuration.
	FromPlan bool `json:"from_plan"`
	// FromCaller is set when the caller of a reusable module supplies it.
	FromCaller bool                                   `json:"from_caller,omitzero"`
	Arguments  map[catalog.RoleName]arguments.Summary `json:"arguments"`
	// ReadByHand names the arguments that take something out of a kubeconfig file.
	ReadByHand []string `json:"read_by_hand,omitempty"`

	// Advice is the catalogue's word on how this provider can do without a kubeconfig.
	Advice string `json:"advice,omitempty"`

	Surroundings Surroundings `json:"surroundings,omitzero"`

	// What the provider's selected version does.
	DefaultKubeconfig   bool `json:"default_kubeconfig"`
	ExecSkipsKubeconfig bool `json:"exec_skips_kubeconfig"`
	// Nested is set when the arguments sit in a block, which a plan can omit.
	Nested bool `json:"nested"`
	// ExecAlpha is set when exec asks for the v1alpha1 API.
	ExecAlpha bool `json:"exec_alpha"`

	identity.Reach
	stability.Risks
}

// Provider says how a provider spells its arguments, so that a fix can name them.
type Provider struct {
	// Within is the block or object that holds them. It is empty for the top level.
	Within string `json:"within"`
	// Arguments holds the first argument of each role that the provider has.
	Arguments map[catalog.RoleName]string `json:"arguments"`
}

// UnseenModule is a module call whose content is not known.
type UnseenModule struct {
	Address  string           `json:"address"`
	Position finding.Position `json:"position"`
	// Local is set when its source is a folder, which no download would bring.
	Local bool `json:"local,omitzero"`
	// Variables names the root variables with no value that its source or version rests on.
	Variables []string `json:"variables,omitempty"`
	// Handed lists the offered connections that it is given by name or published
	// for, and Inherits those that it merely could use.
	Handed   []string `json:"handed,omitempty"`
	Inherits []string `json:"inherits,omitempty"`
}
