// Package identity works out which cluster a provider configuration reaches: one
// in this state, one elsewhere, or one that cannot be told.
package identity

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
)

// identity is what is known about which cluster something is, or looks up.
type identity struct {
	platform *catalog.Platform
	// names can hold unknown values, of which a prefix may be known.
	names     []cty.Value
	scope     map[string][]string
	endpoints []string
	// variables names the root variables with no value that the name rests on.
	variables []string
	// fromOtherState is set when the name is another state's output.
	fromOtherState bool
}

func identify(platform *catalog.Platform, attribute func(addr.Path) []cty.Value) identity {
	id := identity{platform: platform, scope: map[string][]string{}}
	for _, name := range platform.Names {
		for _, value := range attribute(addr.ParsePath(name)) {
			if !value.IsKnown() {
				id.names = append(id.names, value)
			}
			id.names = append(id.names, stringValues(eval.Texts(value))...)
		}
	}
	for _, name := range platform.Scope {
		if values := attribute(addr.ParsePath(name)); cty.TupleVal(values).IsWhollyKnown() {
			id.scope[name] = eval.Texts(values...)
		}
	}
	for _, name := range platform.Endpoints {
		id.endpoints = append(id.endpoints, endpoints(attribute(addr.ParsePath(name)))...)
	}
	return id
}

func stringValues(texts []string) []cty.Value {
	values := make([]cty.Value, len(texts))
	for i, text := range texts {
		values[i] = cty.StringVal(text)
	}
	return values
}

var serverLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bserver"?\s*:\s*"?([^\s",]+)`) })

// endpoints reduces URLs, bare hosts and whole kubeconfigs to host[:port].
func endpoints(values []cty.Value) []string {
	var hosts []string
	for _, text := range eval.Texts(values...) {
		for _, url := range urlsIn(strings.TrimSpace(text)) {
			if _, rest, hasScheme := strings.Cut(url, "://"); hasScheme {
				url = rest
			}
			host := strings.TrimSuffix(strings.TrimRight(strings.ToLower(url), "/"), ":443")
			if host != "" && host[0] != ':' {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// urlsIn returns the text itself, or the servers in it if it is a document.
func urlsIn(text string) []string {
	if !strings.ContainsAny(text, " \n{") {
		return []string{text}
	}
	var urls []string
	for _, match := range serverLine().FindAllStringSubmatch(text, -1) {
		urls = append(urls, match[1])
	}
	return urls
}

// relation says whether two identities are one cluster.
type relation int

const (
	undecided relation = iota
	different
	sameName
	sameEndpoint
)

func (r relation) isSame() bool { return r == sameName || r == sameEndpoint }

// relate compares endpoints first, since two regions can share a name.
func relate(lookup, other identity) relation {
	bothHaveEndpoints := len(lookup.endpoints) > 0 && len(other.endpoints) > 0
	otherPlatform := lookup.platform != nil && other.platform != nil && lookup.platform.Name != other.platform.Name
	bothHaveNames := len(lookup.names) > 0 && len(other.names) > 0
	switch {
	case Overlap(lookup.endpoints, other.endpoints):
		return sameEndpoint
	case bothHaveEndpoints || lookup.fromOtherState || otherPlatform || scopesDiffer(lookup, other):
		return different
	case Overlap(eval.Texts(lookup.names...), eval.Texts(other.names...)):
		return sameName
	case len(lookup.endpoints) > 0:
		return different
	case bothHaveNames && !mayEqual(lookup.names, other.names):
		return different
	}
	return undecided
}

func scopesDiffer(a, b identity) bool {
	for name, values := range a.scope {
		if len(values) > 0 && len(b.scope[name]) > 0 && !Overlap(values, b.scope[name]) {
			return true
		}
	}
	return false
}

// Overlap reports whether the lists share a name, whatever its case.
func Overlap(a, b []string) bool {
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
