package identity

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/trace/arguments"
	"github.com/plangate/plangate/internal/trace/inventory"
)

// evidence is the sources of a configuration's arguments, sorted by what they can prove.
type evidence struct {
	host, authority, credentials []Source
	// endpoints are the values that the host can have, if those are known.
	endpoints []string
	// exec is the cluster that the exec command names, if it names one.
	exec *identity
	// inPod is set when the configuration asks for the cluster that the runner's pod lives in.
	inPod bool
}

func (e evidence) all() []Source { return slices.Concat(e.host, e.authority, e.credentials) }

func (l *Linker) gather(config arguments.Config) evidence {
	e := evidence{inPod: config.Roles[catalog.InCluster].State == arguments.Set}
	located := config.Roles[catalog.Endpoint].State == arguments.Set
	for _, a := range config.Given {
		sources := l.Resolve(a.Origins)
		switch {
		case a.Role.Name == catalog.Kubeconfig && a.State == arguments.Set && !located:
			l.gatherKubeconfig(&e, a, sources)
		case a.Role.Name == catalog.RawKubeconfig:
			e.addHost(a, inDocument(sources))
		case a.Role.Identifies == catalog.ByEndpoint:
			e.addHost(a, sources)
		case a.Role.Identifies == catalog.ByAuthority:
			e.authority = append(e.authority, sources...)
		case a.Role.Identifies == catalog.ByCredential:
			e.credentials = append(e.credentials, sources...)
		}
	}
	if exec := config.Exec; len(exec.Names)+len(exec.Variables) > 0 {
		e.exec = &identity{names: stringValues(exec.Names), scope: exec.Scope, variables: exec.Variables}
	}
	return e
}

// gatherKubeconfig lets a kubeconfig that this state writes show what its content
// shows. Any other kubeconfig shows nothing.
func (l *Linker) gatherKubeconfig(e *evidence, path arguments.Argument, sources []Source) {
	content := l.writtenTo(eval.Texts(path.Values...)...)
	for _, origin := range path.Origins {
		if origin.Kind == eval.Resource && l.catalog.WritesFile(origin.Object.Addr) {
			content = append(content, l.Resolve([]eval.Origin{origin})...)
		}
	}
	if len(content) == 0 {
		e.credentials = append(e.credentials, sources...)
		return
	}
	e.addHost(arguments.Argument{State: arguments.Set}, distinct(content))
}

func (e *evidence) addHost(a arguments.Argument, sources []Source) {
	e.host = append(e.host, sources...)
	values := a.Values
	switch {
	case a.State == arguments.Hidden:
		values = urlsAmong(sources)
	case values == nil:
		values = constants(sources)
	}
	isText := func(v cty.Value) bool { return v.Type() == cty.String }
	for _, value := range values {
		if isText(value) {
			e.endpoints = append(e.endpoints, endpoints([]cty.Value{value})...)
		}
	}
}

// urlsAmong returns the values that can be the endpoint in an object whose keys are hidden.
func urlsAmong(sources []Source) []cty.Value {
	var urls []cty.Value
	for _, s := range sources {
		if s.Maybe {
			continue
		}
		_ = cty.Walk(s.Value, func(_ cty.Path, value cty.Value) (bool, error) {
			text, _ := eval.Text(value)
			if strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://") {
				urls = append(urls, value)
			}
			// Only a variable's own members count. A resource has many URLs.
			return s.Kind == eval.Literal, nil
		})
	}
	return urls
}

// constants returns the sources' values if all of them are constants that pass-through resources repeat.
func constants(sources []Source) []cty.Value {
	var values []cty.Value
	for _, s := range sources {
		if s.Kind != eval.Literal || s.Loose {
			return nil
		}
		values = append(values, s.Value)
	}
	return values
}

// compare says whether the evidence points at the cluster, away from it, or
// neither, and by way of which resources.
func (l *Linker) compare(e evidence, cluster *inventory.Cluster) (relation, []string) {
	host, way := l.compareLookups(e.host, cluster)
	if host.isSame() {
		return host, way
	}
	if Overlap(e.endpoints, l.identityOf(cluster).endpoints) {
		return sameEndpoint, nil
	}
	authority, way := l.compareLookups(e.authority, cluster)
	switch {
	case authority.isSame():
		return authority, way
	case slices.ContainsFunc(e.host, isLookup):
		return host, nil
	case e.inPod || l.fromOtherState(e.host):
		return different, nil
	case len(e.host) == 0:
		// A token says nothing about where a kubeconfig or the environment points.
		return undecided, nil
	case authority == different:
		return different, nil
	}
	return l.compareBehindTunnel(e, cluster)
}

// compareBehindTunnel handles a host that is no lookup. It may be a tunnel, so a
// credential that names the cluster outranks it:
//
//	host = "https://127.0.0.1:8443"
//	exec { args = ["eks", "get-token", "--cluster-name", "prod"] }
func (l *Linker) compareBehindTunnel(e evidence, cluster *inventory.Cluster) (relation, []string) {
	own := l.identityOf(cluster)
	credential, way := l.compareLookups(e.credentials, cluster)
	switch {
	case credential.isSame():
		return credential, way
	case e.exec != nil && relate(*e.exec, own) == sameName:
		return sameName, nil
	case Overlap(e.namingVariables(), own.variables):
		return undecided, nil
	case len(e.endpoints) > 0:
		return different, nil
	}
	return credential, nil
}

// namingVariables lists the root variables with no value from which the lookups
// and the exec command take a cluster's name.
func (e evidence) namingVariables() []string {
	var variables []string
	if e.exec != nil {
		variables = slices.Clone(e.exec.variables)
	}
	for _, s := range e.all() {
		if isLookup(s) {
			variables = append(variables, s.lookup.variables...)
		}
	}
	return variables
}

// compareLookups gives different only if every lookup is.
func (l *Linker) compareLookups(sources []Source, cluster *inventory.Cluster) (relation, []string) {
	lookups := 0
	differing := 0
	for _, s := range sources {
		if !isLookup(s) {
			continue
		}
		found := relate(*s.lookup, l.identityOf(cluster))
		// Under another provider configuration, a plan may show that equal names are two clusters.
		if found == sameName && l.options.CertainOnly && !l.providers.SameConfig(s.Object, cluster.Object) {
			found = undecided
		}
		if found.isSame() {
			return found, append(slices.Clone(s.through), s.Object.Address().String())
		}
		lookups++
		if found == different {
			differing++
		}
	}
	if lookups > 0 && differing == lookups {
		return different, nil
	}
	return undecided, nil
}
