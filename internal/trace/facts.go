package trace

import (
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/finding"
)

// Facts are all that the rules see. They hold addresses and argument names,
// never a value. docs/policies.md describes their JSON form.
type Facts struct {
	// Planned is false for source alone.
	Planned bool `json:"planned"`
	Errored bool `json:"errored"`
	// SourceUnreadable is set when source was there and could not be read.
	SourceUnreadable bool `json:"source_unreadable"`
	// NeedsSource is set when the plan has something on which source could bear.
	NeedsSource bool `json:"-"`

	// Clusters and Connections are keyed by address.
	Clusters    map[string]*Cluster    `json:"clusters"`
	Connections map[string]*Connection `json:"connections"`
	Groups      []*Group               `json:"groups"`
	Commands    []Command              `json:"commands"`
	// UnseenModules could hold a cluster or workloads, and were not read.
	UnseenModules []*UnseenModule `json:"unseen_modules"`
}

// Cluster is a cluster in this state.
type Cluster struct {
	// Platform is the catalogue's name, or "self-managed" for any other
	// resource that gives a provider its endpoint.
	Platform string           `json:"platform"`
	Position finding.Position `json:"position"`
	// Remains is set when the state that the plan leaves holds the cluster.
	Remains  bool `json:"remains"`
	Deleted  bool `json:"deleted"`
	Replaced bool `json:"replaced"`
	// Held is set when the state held it before, and not by this plan's import.
	Held bool `json:"held"`
}

// Group is the workloads that share their connections and their fate.
type Group struct {
	Workloads []string `json:"workloads"`
	// Position is that of the first workload.
	Position finding.Position `json:"position"`
	// Connections has several entries where the plan allows several.
	Connections []string `json:"connections"`
	Fate
	// Beside lists the clusters in the workloads' own child module.
	Beside []string `json:"beside,omitempty"`
	// Unordered lists what the runner needs to reach the cluster, and that the
	// workloads do not depend on.
	Unordered []Access `json:"unordered,omitempty"`
}

// Fate is what the plan does to a workload. Each flag holds if it does for any
// of the workload's instances.
type Fate struct {
	Remains bool `json:"remains"`
	// Exists is set for an object that is already in the cluster.
	Exists bool `json:"exists"`
	// Stays is set for one that exists and remains.
	Stays   bool `json:"stays"`
	Deleted bool `json:"deleted"`
	Held    bool `json:"held"`
}

// Access is a network rule or a grant in front of a cluster's API.
type Access struct {
	Address  string           `json:"address"`
	Position finding.Position `json:"position"`
	Cluster  string           `json:"cluster"`
	Grant    bool             `json:"grant"`
}

// Connection is a provider configuration that a workload uses.
type Connection struct {
	// Provider is the provider's type, and Label its name in a chain.
	Provider string           `json:"provider"`
	Label    string           `json:"label"`
	Position finding.Position `json:"position"`
	// FromPlan is set when no source stands behind the configuration.
	FromPlan  bool                      `json:"from_plan"`
	Arguments map[catalog.Role]Argument `json:"arguments"`

	// What the provider's selected version does.
	DefaultKubeconfig   bool `json:"default_kubeconfig"`
	ExecSkipsKubeconfig bool `json:"exec_skips_kubeconfig"`
	// Nested is set when the arguments sit in a block, which a plan can omit.
	Nested bool `json:"nested"`
	// ExecAlpha is set when exec asks for the v1alpha1 API.
	ExecAlpha bool `json:"exec_alpha"`

	// Links lead to the clusters in this state that the connection reaches.
	Links []Link `json:"links,omitempty"`
	// Lookups are the data sources that give it a cluster's endpoint.
	Lookups []string `json:"lookups,omitempty"`
	// ShortLived are the data sources that give it an expiring token.
	ShortLived []string  `json:"short_lived,omitempty"`
	Unknown    []Unknown `json:"unknown,omitempty"`
	Gaps       []Gap     `json:"gaps,omitempty"`
	Crossed    *Crossing `json:"crossed,omitempty"`
}

// Argument sums up the arguments that have one role.
type Argument struct {
	State State `json:"state"`
	// Names lists those that are set.
	Names []string `json:"names,omitempty"`
	// Guessed is set when the state rests on an expression that was not evaluated.
	Guessed bool `json:"guessed,omitzero"`
}

// State says whether an argument is given.
type State string

// The states, weakest first.
const (
	// Unset is absent, null or empty.
	Unset State = "unset"
	// Off is false, or /dev/null.
	Off State = "off"
	// Hidden cannot be told to be set or unset.
	Hidden State = "hidden"
	Set    State = "set"
)

// Link ties a connection to a cluster.
type Link struct {
	Cluster  string   `json:"cluster"`
	Evidence Evidence `json:"evidence"`
	// Through lists the resources between the provider and the cluster.
	Through []string `json:"through,omitempty"`
}

// Evidence says how a link is known.
type Evidence string

// The kinds of evidence.
const (
	ByReference Evidence = "reference"
	ByName      Evidence = "name"
	ByEndpoint  Evidence = "endpoint"
	// Presumed means that nothing shows the connection to point elsewhere.
	Presumed Evidence = "presumed"
)

// Unknown is an input of a connection that the plan does not know.
type Unknown struct {
	Source string `json:"source"`
	// Causes are the pending changes that make it unknown.
	Causes []string `json:"causes,omitempty"`
}

// Gap is a missing link on the way to a connection's endpoint.
type Gap struct {
	Kind GapKind `json:"kind"`
	Name string  `json:"name,omitempty"`
}

// GapKind says what is missing.
type GapKind string

// The kinds of gap.
const (
	GapLocal         GapKind = "local"
	GapObject        GapKind = "object"
	GapModule        GapKind = "module"
	GapConfiguration GapKind = "configuration"
)

// Crossing names the sources of a host and a credential for different clusters.
type Crossing struct {
	Host       string `json:"host"`
	Credential string `json:"credential"`
}

// Command is a local-exec provisioner that touches the default kubeconfig.
type Command struct {
	Address  string           `json:"address"`
	Position finding.Position `json:"position"`
	// Tool is the catalogue's name for what it runs.
	Tool     string `json:"tool"`
	Rewrites bool   `json:"rewrites"`
}

// UnseenModule is a module call whose content is not known.
type UnseenModule struct {
	Address  string           `json:"address"`
	Position finding.Position `json:"position"`
}
