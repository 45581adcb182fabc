// Package stability finds the inputs of a provider configuration that do not
// last: tokens that expire, and values that a pending change leaves unknown.
package stability

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/arguments"
	"github.com/plangate/plangate/internal/trace/identity"
)

// Risks are the inputs of one configuration that do not last.
type Risks struct {
	// ShortLived are the data sources that give it an expiring token.
	ShortLived []string `json:"short_lived,omitempty"`
	// Unknown are its inputs that this plan leaves known after apply.
	Unknown []Unknown `json:"unknown,omitempty"`
	// Deferred are the lookups behind its endpoint that wait for a managed resource.
	Deferred []Deferral `json:"deferred,omitempty"`
}

// Unknown is an input of a configuration that the plan does not know.
type Unknown struct {
	Source string `json:"source"`
	// Causes are the pending changes that make it unknown.
	Causes []string `json:"causes,omitempty"`
}

// Assess finds the risks of a configuration with these links.
func Assess(known *catalog.Catalog, config arguments.Config, links []identity.Link) Risks {
	var risks Risks
	for _, a := range config.Given {
		behind := arguments.Behind(known, a.Origins)
		for _, origin := range behind {
			if origin.Kind == eval.Resource && isShortLived(known, a, origin) {
				risks.ShortLived = addOnce(risks.ShortLived, origin.Object.Address().String())
			}
		}
		if a.Role.Identifies == catalog.ByEndpoint {
			risks.addDeferrals(known, behind)
		}
		if !a.Evaluated || !cty.TupleVal(a.Values).IsWhollyKnown() {
			risks.addUnknowns(known, a.Origins, links)
		}
	}
	return risks
}

func addOnce[T comparable](list []T, element T) []T {
	if slices.Contains(list, element) {
		return list
	}
	return append(list, element)
}

// isShortLived reports whether the origin gives the argument a token that is
// read while planning, directly or inside a kubeconfig.
func isShortLived(known *catalog.Catalog, a arguments.Argument, origin eval.Origin) bool {
	kind := origin.Object.Addr.Kind()
	isToken := a.Role.Name == catalog.Token
	if known.Programs[kind] != "" {
		return isToken && !origin.Loose
	}
	token, listed := known.ShortLived[kind]
	attribute, _ := origin.Attribute.Head()
	holdsToken := isToken || a.Role.Name == catalog.RawKubeconfig || a.Role.Name == catalog.Kubeconfig
	return listed && holdsToken && (attribute == addr.Step(token) || attribute == addr.Every)
}

func (r *Risks) addUnknowns(known *catalog.Catalog, origins []eval.Origin, links []identity.Link) {
	for _, origin := range origins {
		if origin.Kind != eval.Resource || !feedsConnection(known, origin) {
			continue
		}
		if !origin.Object.KnownAfterApply(origin.Attribute) {
			continue
		}
		source := origin.Object.Address().String()
		if !slices.ContainsFunc(r.Unknown, func(u Unknown) bool { return u.Source == source }) {
			r.Unknown = append(r.Unknown, Unknown{Source: source, Causes: causes(origin.Object, links)})
		}
	}
}

// feedsConnection is false for an origin that may only sit beside the argument,
// as another output of the same module does.
func feedsConnection(known *catalog.Catalog, origin eval.Origin) bool {
	resource := origin.Object.Addr
	isOfCluster := known.Cluster(resource) != nil || known.Lookup(resource) != nil
	return !origin.Loose || isOfCluster || known.ShortLived[resource.Kind()] != "" || known.IsAddress(origin.Attribute)
}

// causes names up to three pending changes that make a resource unknown: its
// own, or those nearest to a data source that waits for them.
func causes(source eval.Object, links []identity.Link) []string {
	const most = 3
	var found []string
	for _, link := range links {
		instance := link.Target.Instance
		if source.Addr.Mode != addr.Managed && instance != nil && instance.Action.Pending() {
			found = append(found, link.Cluster)
		}
	}
	queue := []eval.Node{source.Node()}
	seen := map[eval.Node]bool{queue[0]: true}
	for ; len(queue) > 0 && len(found) < most; queue = queue[1:] {
		if o, ok := queue[0].Object(); ok && o.Addr.Mode == addr.Managed {
			found = addPending(found, o.Instances())
			continue
		}
		for _, next := range queue[0].Dependencies() {
			if !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return found[:min(len(found), most)]
}

func addPending(addresses []string, instances []*model.Instance) []string {
	for _, instance := range instances {
		if instance.Action.Pending() {
			return addOnce(addresses, instance.Addr.String())
		}
	}
	return addresses
}
