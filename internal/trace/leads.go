package trace

import (
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
)

// lead is where an argument ends up after passing through lookups and carriers.
// At most one of cluster, lookup and gap is set; with none, it is a plain origin.
type lead struct {
	eval.Origin
	cluster *cluster
	lookup  *identity
	gap     *Gap
	through []string
}

type leadKey struct {
	object    eval.Object
	attribute string
}

func (l lead) isManaged() bool {
	return l.Kind == eval.Resource && l.Object.Addr.Mode == addr.Managed && l.cluster == nil && l.lookup == nil
}

func (t *tracer) follow(origins []eval.Origin) []lead {
	var leads []lead
	for _, origin := range origins {
		switch {
		case t.CertainOnly && origin.Maybe:
		case origin.Kind == eval.Local:
			leads = append(leads, lead{Origin: origin, gap: &Gap{GapLocal, origin.Name}})
		case origin.Kind == eval.Module:
			leads = append(leads, lead{Origin: origin, gap: &Gap{GapModule, origin.Name}})
		case origin.Kind != eval.Resource:
			leads = append(leads, lead{Origin: origin})
		default:
			key := leadKey{origin.Object, origin.Attribute.String()}
			if _, seen := t.leads[key]; !seen {
				t.leads[key] = nil // Ends a cycle.
				t.leads[key] = t.followResource(eval.Origin{Kind: eval.Resource, Object: origin.Object, Attribute: origin.Attribute, Value: origin.Value})
			}
			for _, l := range t.leads[key] {
				l.Loose = l.Loose || origin.Loose
				leads = append(leads, l)
			}
		}
	}
	return distinctLeads(leads)
}

// distinctLeads keeps one way to each end, so that a web of carriers stays cheap.
func distinctLeads(leads []lead) []lead {
	type end struct {
		leadKey
		cluster *cluster
		name    string
		loose   bool
	}
	seen := map[end]bool{}
	return slices.DeleteFunc(leads, func(l lead) bool {
		id := end{leadKey{l.Object, l.Attribute.String()}, l.cluster, l.Name, l.Loose}
		repeated := seen[id] && (l.Kind != eval.Literal || len(l.through) > 0)
		seen[id] = true
		return repeated
	})
}

func (t *tracer) followResource(origin eval.Origin) []lead {
	o := origin.Object
	self := lead{Origin: origin}
	var leads []lead
	if t.Catalog.Cluster(o.Addr) != nil {
		for _, c := range t.clustersOf(o) {
			leads = append(leads, lead{Origin: origin, cluster: c})
		}
	}
	switch {
	case len(leads) > 0:
		return leads
	case t.Catalog.Lookup(o.Addr) != nil:
		return t.followLookup(self)
	case t.Catalog.Carriers.Has(o.Addr):
		return t.followCarrier(self)
	case o.Addr.Mode == addr.Managed:
		return t.followSecrets(self)
	}
	// Any other data source leads on only if it is asked about a cluster here.
	return append(through(o, t.follow(o.Argument(nil)), func(l lead) bool { return l.cluster != nil || t.readsBack(origin, l) }), self)
}

// readsBack reports whether a data source gives the address of a resource that
// it is asked about: one of its own type, or one whose type suggests a cluster.
func (t *tracer) readsBack(data eval.Origin, asked lead) bool {
	if !asked.isManaged() {
		return false
	}
	source, resource := data.Object.Addr, asked.Object.Addr
	return source.Type == resource.Type && t.isAddress(data.Attribute) ||
		source.ImpliedProvider() == resource.ImpliedProvider() && t.Catalog.ClusterHint.Match(resource.Type)
}

// followSecrets leads to the clusters whose keys the resource supplies, or else
// to the resource itself.
func (t *tracer) followSecrets(self lead) []lead {
	address := self.Object.Address()
	var leads []lead
	for _, c := range t.clusters {
		for _, name := range c.platform.Secrets {
			if slices.ContainsFunc(c.object.Argument(eval.ParsePath(name)), func(o eval.Origin) bool {
				return o.Kind == eval.Resource && o.Object.Address() == address
			}) {
				leads = append(leads, lead{Origin: self.Origin, cluster: c, through: []string{address.String()}})
			}
		}
	}
	if len(leads) == 0 {
		return []lead{self}
	}
	return leads
}

// through keeps some leads, and notes that they passed the resource.
func through(o eval.Object, leads []lead, keep func(lead) bool) []lead {
	const longest = 16
	var kept []lead
	for _, l := range leads {
		if keep(l) {
			l.through = append([]string{o.Address().String()}, l.through[:min(len(l.through), longest)]...)
			kept = append(kept, l)
		}
	}
	return kept
}

func (t *tracer) followLookup(self lead) []lead {
	o := self.Object
	platform := t.Catalog.Lookup(o.Addr)
	var origins []eval.Origin
	for _, name := range platform.Names {
		origins = append(origins, o.Argument(eval.ParsePath(name))...)
	}
	if len(platform.Names) == 0 {
		origins = o.Argument(nil)
	}
	inner := t.follow(origins)
	id := identify(platform, o.Attribute)

	// A name that is built from a cluster's can still be that of another.
	if found := through(o, inner, func(l lead) bool {
		return l.cluster != nil && (l.cluster.platform != platform || relate(id, l.cluster.identity) != different || len(l.cluster.endpoints) == 0)
	}); len(found) > 0 {
		return found
	}
	self.lookup = &id
	if len(id.endpoints) > 0 || len(eval.Texts(id.names...)) > 0 {
		return []lead{self}
	}
	id.foreign = t.fromOtherState(inner)
	for _, l := range inner {
		if l.lookup != nil && l.lookup.platform == platform {
			id = *l.lookup
		}
	}
	return append(through(o, inner, func(l lead) bool { return l.gap != nil }), self)
}

// fromOtherState reports whether the leads are another state's outputs, with
// at most constants beside them.
func (t *tracer) fromOtherState(leads []lead) bool {
	isOther := func(l lead) bool { return l.Kind == eval.Resource && t.Catalog.OtherStates.Has(l.Object.Addr) }
	return slices.ContainsFunc(leads, isOther) &&
		!slices.ContainsFunc(leads, func(l lead) bool { return !isOther(l) && l.Kind != eval.Literal })
}

// followCarrier looks at the argument that the attribute repeats, or else at
// all of them. A carrier with nothing behind it is itself the source.
func (t *tracer) followCarrier(self lead) []lead {
	o, path := self.Object, slices.Clone(self.Attribute)
	if len(path) > 0 && path[0] == "output" {
		path[0] = "input"
	}
	isResource := func(l lead) bool { return l.Kind == eval.Resource || l.gap != nil }
	if len(path) > 0 {
		if found := through(o, t.follow(o.Argument(path)), isResource); len(found) > 0 {
			return found
		}
	}
	found := through(o, t.follow(inputs(o)), isResource)
	for i := range found {
		found[i].Loose = true
	}
	if !slices.ContainsFunc(found, func(l lead) bool { return !l.isManaged() || t.isEndpoint(l.Origin) }) {
		return append(found, self)
	}
	return found
}

// inputs returns all that a carrier is given or waits for. A file that a
// provisioner fetches has no other link to the server that it came from.
func inputs(o eval.Object) []eval.Origin {
	origins := o.Argument(nil)
	if config := o.Config(); config != nil {
		origins = append(origins, o.Env().Origins(config.DependsOn, nil)...)
		for _, command := range config.Commands {
			origins = append(origins, o.Env().Origins(command, nil)...)
		}
	}
	return origins
}

// isEndpoint reports whether an origin of an endpoint argument can be taken to
// give the address, and not something that merely sits beside it.
func (t *tracer) isEndpoint(origin eval.Origin) bool {
	return !origin.Loose || t.isAddress(origin.Attribute)
}

func (t *tracer) isAddress(attribute eval.Path) bool {
	return slices.ContainsFunc(attribute, func(step eval.Step) bool { return t.Catalog.EndpointAttribute.Match(string(step)) })
}
