package trace

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
)

// evidence is a connection's leads, sorted by what they can prove.
type evidence struct {
	host, authority, credentials []lead
	// endpoints are the values that the host can have, if those are known.
	endpoints []string
}

func (t *tracer) gather(c *connection) evidence {
	var e evidence
	for _, a := range c.arguments {
		leads := t.follow(a.origins)
		switch {
		case a.role.Locates():
			e.host = append(e.host, leads...)
			e.endpoints = append(e.endpoints, a.endpoints()...)
		case a.role == catalog.Authority:
			e.authority = append(e.authority, leads...)
		case a.role != catalog.LoadKubeconfig:
			e.credentials = append(e.credentials, leads...)
		}
	}
	return e
}

// endpoints takes only URLs from an object whose keys are hidden.
func (a argument) endpoints() []string {
	values := slices.Clone(a.values)
	if a.state == Hidden {
		for _, origin := range a.origins {
			if text, _ := eval.Text(origin.Value); !origin.Maybe && strings.HasPrefix(text, "https://") {
				values = append(values, origin.Value)
			}
		}
	}
	return endpoints(slices.DeleteFunc(values, func(v cty.Value) bool { return v.Type() != cty.String }))
}

func isLookup(l lead) bool { return l.lookup != nil }

// link finds the clusters in this state that a connection reaches.
func (t *tracer) link(c *connection, e evidence) {
	all := slices.Concat(e.host, e.authority, e.credentials)
	for _, l := range all {
		if l.cluster != nil {
			c.addLink(l.cluster, ByReference, l.through)
		}
	}
	var open []*cluster
	for _, candidate := range t.clusters {
		switch found, way := t.compare(e, candidate); found {
		case sameEndpoint:
			c.addLink(candidate, ByEndpoint, way)
		case sameName:
			c.addLink(candidate, ByName, way)
		case undecided:
			open = append(open, candidate)
		}
	}
	if len(c.Links) == 0 && !slices.ContainsFunc(slices.Concat(e.host, e.authority), isLookup) {
		t.linkSelfManaged(c, e.host)
	}
	for _, l := range e.host {
		if isLookup(l) && !slices.Contains(c.Lookups, l.Object.Address().String()) {
			c.Lookups = append(c.Lookups, l.Object.Address().String())
		}
	}
	if len(c.Links) > 0 {
		return
	}
	c.noteGaps(e)
	if !t.CertainOnly {
		for _, candidate := range open {
			c.addLink(candidate, Presumed, c.Lookups[:min(1, len(c.Lookups))])
		}
	}
}

func (c *connection) addLink(to *cluster, evidence Evidence, way []string) {
	if !slices.Contains(c.clusters, to) {
		c.clusters = append(c.clusters, to)
		c.Links = append(c.Links, Link{Cluster: to.address, Evidence: evidence, Through: way})
	}
}

// compare says whether the evidence points at the cluster, away from it, or
// neither. The CA outranks the host, which may be a tunnel, and the host
// outranks the name in a credential.
func (t *tracer) compare(e evidence, candidate *cluster) (relation, []string) {
	host, way := t.compareLookups(e.host, candidate)
	switch {
	case host > different:
		return host, way
	case overlap(e.endpoints, candidate.endpoints):
		return sameEndpoint, nil
	case !slices.ContainsFunc(e.host, isLookup) && (len(e.endpoints) > 0 || t.fromOtherState(e.host)):
		host = different
	}
	authority, way := t.compareLookups(e.authority, candidate)
	if authority > different {
		return authority, way
	}
	if host == different || slices.ContainsFunc(e.host, isLookup) {
		return host, nil
	}
	if len(e.host) == 0 {
		// A token says nothing about where a kubeconfig or the environment points.
		return undecided, nil
	}
	return t.compareLookups(slices.Concat(e.authority, e.credentials), candidate)
}

// compareLookups gives different only if every lookup is.
func (t *tracer) compareLookups(leads []lead, candidate *cluster) (relation, []string) {
	result, open := undecided, false
	for _, l := range leads {
		if !isLookup(l) {
			continue
		}
		found := relate(*l.lookup, candidate.identity)
		if found == sameName && t.CertainOnly && !t.sameAccount(l.Object, candidate.object) {
			found = undecided
		}
		if found > different {
			return found, append(slices.Clone(l.through), l.Object.Address().String())
		}
		result, open = different, open || found == undecided
	}
	if open {
		return undecided, nil
	}
	return result, nil
}

// sameAccount reports whether two resources use one provider configuration.
// If they don't, a plan may show that equal names are different clusters.
func (t *tracer) sameAccount(a, b eval.Object) bool {
	first, _ := t.declared(a.Scope, a.Config().Provider)
	second, _ := t.declared(b.Scope, b.Config().Provider)
	return first.scope == second.scope && first.ProviderRef == second.ProviderRef
}

// linkSelfManaged takes the managed resource that gives the endpoint for the cluster.
func (t *tracer) linkSelfManaged(c *connection, host []lead) {
	for _, l := range host {
		if l.isManaged() && t.isEndpoint(l.Origin) {
			t.clustersFor(l.Object, t.instancesOf(l.Object), "self-managed")
			for _, found := range t.clustersOf(l.Object) {
				c.addLink(found, ByReference, l.through)
			}
		}
	}
}

func (c *connection) noteGaps(e evidence) {
	for _, l := range e.host {
		if l.gap != nil && !slices.Contains(c.Gaps, *l.gap) {
			c.Gaps = append(c.Gaps, *l.gap)
		}
	}
	located := len(e.endpoints) > 0 || slices.ContainsFunc(e.host, func(l lead) bool { return l.Kind == eval.Resource && !l.isManaged() })
	switch hidden := c.Arguments[catalog.Endpoint].State == Hidden; {
	case len(c.Lookups) > 0 && hidden:
		// Beside a lookup, the other references in a hidden object are credentials.
		c.Gaps = slices.DeleteFunc(c.Gaps, func(g Gap) bool { return g.Kind == GapLocal })
	case len(c.Gaps) == 0 && hidden && !located:
		c.Gaps = []Gap{{Kind: GapObject, Name: c.provider.Within}}
	}
}
