package trace

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// cluster is one instance in a plan, or one block in source.
type cluster struct {
	identity
	address  string
	object   eval.Object
	instance *model.Instance
	// access is worked out on first use.
	access []accessRule
}

// identity is what is known about which cluster something is or looks up.
type identity struct {
	platform *catalog.Platform
	// names can hold unknown values, of which a prefix may be known.
	names     []cty.Value
	scope     map[string][]string
	endpoints []string
	// foreign is set when the name comes from another state.
	foreign bool
}

func (t *tracer) addClusters(o eval.Object, platform *catalog.Platform, instances []*model.Instance) {
	address := o.Address()
	if conditions, ok := platform.OnlyIf[address.Type]; ok &&
		!slices.ContainsFunc(conditions, func(c catalog.Condition) bool { return holds(c, o) }) {
		return
	}
	known := len(t.byResource[address])
	for _, c := range t.clustersFor(o, instances, platform.Name) {
		attribute := o.Attribute
		if c.instance != nil {
			attribute = func(path eval.Path) []cty.Value { return t.eval.Attribute(c.instance, path) }
		}
		found := identify(platform, attribute)
		if known > 0 {
			// Source has one cluster for all instances of the modules around it.
			found.names, found.scope = append(found.names, c.names...), nil
		}
		if c.identity = found; known == 0 {
			t.clusters = append(t.clusters, c)
		}
	}
}

// clustersFor returns the clusters of a resource, and records new ones.
func (t *tracer) clustersFor(o eval.Object, instances []*model.Instance, platform string) []*cluster {
	address := o.Address()
	if known := t.byResource[address]; known != nil {
		return known
	}
	add := func(name string, instance *model.Instance, facts Cluster) {
		if facts.Platform = platform; o.Config() != nil {
			facts.Position = o.Config().Position
		}
		t.facts.Clusters[name] = &facts
		t.byResource[address] = append(t.byResource[address], &cluster{address: name, object: o, instance: instance})
	}
	if len(instances) == 0 {
		add(address.String(), nil, Cluster{Remains: true})
	}
	for _, i := range instances {
		if !i.Deposed {
			add(i.Addr.String(), i, Cluster{Remains: i.Remains(), Deleted: i.Action == model.Delete, Replaced: i.Action == model.Replace, Held: i.Held()})
		}
	}
	return t.byResource[address]
}

// clustersOf returns the clusters that a reference selects.
func (t *tracer) clustersOf(o eval.Object) []*cluster {
	all := t.byResource[o.Address()]
	if len(all) < 2 {
		return all
	}
	selected := map[*model.Instance]bool{}
	for _, instance := range o.Instances() {
		selected[instance] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(c *cluster) bool { return !selected[c.instance] })
}

func identify(platform *catalog.Platform, attribute func(eval.Path) []cty.Value) identity {
	id := identity{platform: platform, scope: map[string][]string{}}
	for _, name := range platform.Names {
		for _, value := range attribute(eval.ParsePath(name)) {
			if !value.IsKnown() {
				id.names = append(id.names, value)
			}
			for _, text := range eval.Texts(value) {
				id.names = append(id.names, cty.StringVal(text))
			}
		}
	}
	for _, name := range platform.Scope {
		if values := attribute(eval.ParsePath(name)); cty.TupleVal(values).IsWhollyKnown() {
			id.scope[name] = eval.Texts(values...)
		}
	}
	for _, name := range platform.Endpoints {
		id.endpoints = append(id.endpoints, endpoints(attribute(eval.ParsePath(name)))...)
	}
	return id
}

var serverLine = regexp.MustCompile(`\bserver"?\s*:\s*"?([^\s",]+)`)

// endpoints reduces URLs, bare hosts and whole kubeconfigs to host[:port].
func endpoints(values []cty.Value) []string {
	var hosts []string
	for _, text := range eval.Texts(values...) {
		urls := []string{text}
		for _, match := range serverLine.FindAllStringSubmatch(text, -1) {
			urls = append(urls, match[1])
		}
		for _, url := range urls {
			if _, rest, ok := strings.Cut(url, "://"); ok {
				url = rest
			}
			host := strings.TrimSuffix(strings.TrimRight(strings.ToLower(strings.TrimSpace(url)), "/"), ":443")
			if host != "" && host[0] != ':' {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// relation says whether two identities are one cluster.
type relation int

const (
	undecided relation = iota
	different
	sameName
	sameEndpoint
)

// relate compares endpoints first, since two regions can share a name.
func relate(lookup, other identity) relation {
	switch {
	case overlap(lookup.endpoints, other.endpoints):
		return sameEndpoint
	case len(lookup.endpoints) > 0 && len(other.endpoints) > 0, lookup.foreign,
		lookup.platform != nil && other.platform != nil && lookup.platform.Name != other.platform.Name:
		return different
	}
	for name, values := range lookup.scope {
		if len(values) > 0 && len(other.scope[name]) > 0 && !overlap(values, other.scope[name]) {
			return different
		}
	}
	if overlap(eval.Texts(lookup.names...), eval.Texts(other.names...)) {
		return sameName
	}
	if len(lookup.endpoints) > 0 || len(lookup.names) > 0 && len(other.names) > 0 && !mayEqual(lookup.names, other.names) {
		return different
	}
	return undecided
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(x string) bool {
		return slices.ContainsFunc(b, func(y string) bool { return strings.EqualFold(x, y) })
	})
}

func mayEqual(a, b []cty.Value) bool {
	return slices.ContainsFunc(a, func(x cty.Value) bool {
		return slices.ContainsFunc(b, func(y cty.Value) bool {
			return x.Type() != y.Type() || !x.Equals(y).RawEquals(cty.False)
		})
	})
}
