package identity

import (
	"slices"

	"github.com/plangate/plangate/internal/trace/inventory"
)

// Crossing names the sources of a host and a credential that are for different clusters.
type Crossing struct {
	Host       string `json:"host"`
	Credential string `json:"credential"`
}

// named is a cluster in this state, a lookup or an exec command, with the cluster that it names.
type named struct {
	identity
	cluster *inventory.Cluster
	address string
}

// crossing looks for a credential that is for another cluster than the host.
func (l *Linker) crossing(e evidence) *Crossing {
	hosts := l.named(e.host)
	if len(hosts) == 0 {
		return nil
	}
	credentials := l.named(slices.Concat(e.authority, e.credentials))
	if e.exec != nil {
		// A command is given a region for the token's sake, which need not be the cluster's.
		credentials = append(credentials, named{identity: identity{names: e.exec.names}, address: "exec"})
	}
	for _, credential := range credentials {
		if !slices.ContainsFunc(hosts, credential.mayBeFor) {
			return &Crossing{Host: hosts[0].address, Credential: credential.address}
		}
	}
	return nil
}

func (l *Linker) named(sources []Source) []named {
	var all []named
	for _, s := range sources {
		switch {
		case isCluster(s):
			all = append(all, named{l.identityOf(s.Cluster), s.Cluster, s.Cluster.Address})
		case isLookup(s):
			all = append(all, named{identity: *s.lookup, address: s.Object.Address().String()})
		}
	}
	return all
}

func (credential named) mayBeFor(host named) bool {
	if host.cluster != nil && credential.cluster != nil {
		return host.cluster == credential.cluster
	}
	// Both may come from the same other state, and a host may have only a name to compare.
	id := credential.identity
	id.fromOtherState = false
	if len(host.endpoints) == 0 {
		id.endpoints = nil
	}
	return relate(id, host.identity) != different
}
