package trace

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
)

// findCrossing looks for a credential that is for another cluster than the host.
func (t *tracer) findCrossing(c *connection, e evidence) {
	type party struct {
		identity
		cluster *cluster
		address string
	}
	parties := func(leads []lead) (found []party) {
		for _, l := range leads {
			if l.cluster != nil {
				found = append(found, party{l.cluster.identity, l.cluster, l.cluster.address})
			} else if isLookup(l) {
				found = append(found, party{identity: *l.lookup, address: l.Object.Address().String()})
			}
		}
		return found
	}
	hosts, credentials := parties(e.host), parties(slices.Concat(e.authority, e.credentials))
	words := eval.Texts(t.execWords(c)...)
	for i, word := range words[:max(len(words)-1, 0)] {
		if slices.Contains(t.Catalog.ClusterFlags, word) {
			credentials = append(credentials, party{identity: identity{names: []cty.Value{cty.StringVal(words[i+1])}}, address: "exec"})
		}
	}
	for _, credential := range credentials {
		if len(hosts) > 0 && !slices.ContainsFunc(hosts, func(host party) bool {
			if host.cluster != nil && credential.cluster != nil {
				return host.cluster == credential.cluster
			}
			// Only the names can be compared: most credentials have no endpoint.
			a, b := credential.identity, host.identity
			if a.foreign = false; len(b.endpoints) == 0 {
				a.endpoints = nil
			}
			return relate(a, b) != different
		}) {
			c.Crossed = &Crossing{Host: hosts[0].address, Credential: credential.address}
			return
		}
	}
}

// execWords returns the exec command's arguments if all of them are known.
func (t *tracer) execWords(c *connection) []cty.Value {
	if c.Arguments[catalog.Exec].State != Set {
		return nil
	}
	words := c.env.Select(c.body, eval.ParsePath(c.provider.Within, "exec", "args"))
	if !cty.TupleVal(words).IsWhollyKnown() {
		return nil
	}
	return words
}
