package identity

import (
	"slices"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/trace/arguments"
	"github.com/plangate/plangate/internal/trace/inventory"
)

// Reach is what a provider configuration is found to connect to.
type Reach struct {
	// Links lead to the clusters in this state that it reaches.
	Links []Link `json:"links,omitempty"`
	// Lookups are the data sources that give it a cluster's endpoint.
	Lookups []string  `json:"lookups,omitempty"`
	Gaps    []Gap     `json:"gaps,omitempty"`
	Crossed *Crossing `json:"crossed,omitempty"`
	// AuthMode is what its lookups show of their cluster.
	inventory.AuthMode
}

// Link ties a provider configuration to a cluster.
type Link struct {
	Target *inventory.Cluster `json:"-"`
	// Cluster is the target's address.
	Cluster  string   `json:"cluster"`
	Evidence Evidence `json:"evidence"`
	// Through lists the resources between the provider and the cluster.
	Through []string `json:"through,omitempty"`
	// Variables names the root variables with no value that the link rests on.
	Variables []string `json:"variables,omitempty"`
}

// Evidence says how a link is known.
type Evidence string

// The kinds of evidence.
const (
	ByReference Evidence = "reference"
	ByName      Evidence = "name"
	ByEndpoint  Evidence = "endpoint"
	// Presumed means that nothing shows the provider to point elsewhere.
	Presumed Evidence = "presumed"
)

// Gap is something that could not be seen on the way to an endpoint.
type Gap struct {
	Kind GapKind `json:"kind"`
	Name string  `json:"name,omitempty"`
}

// GapKind says what is missing.
type GapKind string

// The kinds of gap.
const (
	// GapLocal is a local value, whose definition a plan omits.
	GapLocal GapKind = "local"
	// GapObject is an object that shows no endpoint, and whose keys are not known.
	GapObject GapKind = "object"
	// GapModule is a module that was not read.
	GapModule GapKind = "module"
	// GapConfiguration is a plan that has no configuration.
	GapConfiguration GapKind = "configuration"
)

// Link finds the clusters in this state that a configuration reaches.
func (l *Linker) Link(config arguments.Config) Reach {
	e := l.gather(config)
	reach := Reach{Lookups: lookupAddresses(e.host), Crossed: l.crossing(e), AuthMode: authModeOf(e)}
	for _, s := range e.all() {
		if isCluster(s) {
			reach.addSource(s.Cluster, s)
		}
	}
	open := l.linkByIdentity(&reach, e)
	if len(reach.Links) == 0 {
		l.linkSelfManaged(&reach, e)
	}
	if len(reach.Links) > 0 || l.options.CertainOnly {
		return reach
	}
	reach.Gaps = l.gaps(config, e)
	way := reach.Lookups[:min(1, len(reach.Lookups))]
	for _, cluster := range open {
		reach.add(Link{Target: cluster, Evidence: Presumed, Through: way, Variables: l.presumptionRestsOn(e, cluster)})
	}
	return reach
}

func (r *Reach) add(link Link) {
	if !slices.ContainsFunc(r.Links, func(other Link) bool { return other.Target == link.Target }) {
		link.Cluster = link.Target.Address
		r.Links = append(r.Links, link)
	}
}

func (r *Reach) addSource(cluster *inventory.Cluster, s Source) {
	variables := eval.UnsetVariables([]eval.Origin{s.Origin})
	r.add(Link{Target: cluster, Evidence: ByReference, Through: s.through, Variables: variables})
}

func lookupAddresses(sources []Source) []string {
	var addresses []string
	for _, s := range sources {
		if !isLookup(s) {
			continue
		}
		if address := s.Object.Address().String(); !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// authModeOf lets a cluster that uses aws-auth outrank one that does not.
func authModeOf(e evidence) inventory.AuthMode {
	var found inventory.AuthMode
	for _, s := range slices.Concat(e.host, e.authority) {
		if !isLookup(s) {
			continue
		}
		for _, instance := range s.Object.Instances() {
			mode := inventory.AuthModeIn(s.lookup.platform, instance.Values())
			if mode.UsesAuthMap {
				return mode
			}
			found.IgnoresAuthMap = found.IgnoresAuthMap || mode.IgnoresAuthMap
		}
	}
	return found
}

// linkByIdentity links the clusters with an equal name or endpoint. It returns
// those that the evidence points neither at nor away from.
func (l *Linker) linkByIdentity(reach *Reach, e evidence) (open []*inventory.Cluster) {
	for _, cluster := range l.inventory.Clusters {
		switch found, way := l.compare(e, cluster); found {
		case sameEndpoint:
			reach.add(Link{Target: cluster, Evidence: ByEndpoint, Through: way})
		case sameName:
			reach.add(Link{Target: cluster, Evidence: ByName, Through: way})
		case undecided:
			open = append(open, cluster)
		}
	}
	return open
}

// linkSelfManaged takes for the cluster any managed resource that gives the
// endpoint, or a lookup's name.
func (l *Linker) linkSelfManaged(reach *Reach, e evidence) {
	link := func(s Source) {
		for _, cluster := range l.selfManaged(s.Object) {
			reach.addSource(cluster, s)
		}
	}
	for _, s := range e.all() {
		if s.makesCluster {
			link(s)
		}
	}
	for _, s := range e.host {
		// Beside a lookup, whatever else is in a hidden object or a document is no endpoint.
		besideLookup := s.Loose && len(reach.Lookups) > 0
		if isOtherManaged(s) && l.givesAddress(s) && !besideLookup {
			link(s)
		}
	}
}

// presumptionRestsOn names the root variables whose values could show that the provider points elsewhere.
func (l *Linker) presumptionRestsOn(e evidence, cluster *inventory.Cluster) []string {
	variables := e.namingVariables()
	for _, s := range e.host {
		variables = append(variables, eval.UnsetVariables([]eval.Origin{s.Origin})...)
	}
	if slices.ContainsFunc(e.host, isLookup) {
		variables = append(variables, l.identityOf(cluster).variables...)
	}
	slices.Sort(variables)
	return slices.Compact(variables)
}

// gaps lists what could not be seen on the way to the endpoint.
func (l *Linker) gaps(config arguments.Config, e evidence) []Gap {
	hidden := config.Roles[catalog.Endpoint].State == arguments.Hidden
	shown := len(e.endpoints) > 0 || slices.ContainsFunc(e.host, l.showsEndpoint)
	var gaps []Gap
	for _, s := range e.host {
		gap := Gap{Kind: GapModule, Name: s.Name}
		if s.Kind == eval.Local {
			gap.Kind = GapLocal
		}
		// Beside an endpoint, the other references in a hidden object are credentials.
		isCredential := hidden && shown && s.Loose
		if isGap(s) && !isCredential && !slices.Contains(gaps, gap) {
			gaps = append(gaps, gap)
		}
	}
	fromModule := slices.ContainsFunc(gaps, func(gap Gap) bool { return gap.Kind == GapModule })
	if hidden && !shown && !fromModule && config.Provider.Within != "" {
		return append([]Gap{{Kind: GapObject, Name: config.Provider.Within}}, gaps...)
	}
	return gaps
}

// showsEndpoint reports whether a reference in a hidden object can be taken for its endpoint.
func (l *Linker) showsEndpoint(s Source) bool {
	if isLookup(s) || l.isOtherState(s) {
		return true
	}
	if s.Kind != eval.Resource || s.IsManaged() || l.catalog.Files[s.Object.Addr.Kind()].Path != "" {
		return false
	}
	namesPath := slices.ContainsFunc(s.Attribute, l.catalog.IsPathAttribute)
	return l.catalog.IsAddress(s.Attribute) && !namesPath
}
