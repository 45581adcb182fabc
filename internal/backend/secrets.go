package backend

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/catalog"
)

// Origin says whether arguments were already there for all to read.
type Origin int

// The origins.
const (
	// Private is a flag, or a file that git ignores, filters or does not hold.
	// Only what the catalogue lists as safe is taken from it.
	Private Origin = iota
	// Public is a file that git stores in clear. All but the catalogue's secrets are taken from it.
	Public
)

// WithoutSecrets returns the arguments that may be written where they could be
// committed, and the sorted names of those that were left out or cut short.
func (a Arguments) WithoutSecrets(backendType string, origin Origin) (kept Arguments, withheld []string) {
	f := secretFilter{Backend: catalog.Backends()[backendType], origin: origin}
	kept = f.arguments("", a)
	slices.Sort(f.withheld)
	return kept, slices.Compact(f.withheld)
}

type secretFilter struct {
	catalog.Backend
	origin   Origin
	withheld []string
}

func (f *secretFilter) arguments(prefix string, all Arguments) Arguments {
	kept := Arguments{}
	for name, value := range all {
		if safe, isKept := f.value(prefix+name, value); isKept {
			kept[name] = safe
		} else {
			f.withheld = append(f.withheld, prefix+name)
		}
	}
	return kept
}

func (f *secretFilter) value(name string, value cty.Value) (cty.Value, bool) {
	hasListedKeys := slices.ContainsFunc(f.Safe, func(safe string) bool { return strings.HasPrefix(safe, name+".") })
	switch {
	case slices.Contains(f.Secret, name):
		return cty.NilVal, false
	case hasListedKeys:
		return f.object(name, value)
	case f.origin == Public || slices.Contains(f.Safe, name):
		return f.withoutPasswords(name, value), true
	}
	return cty.NilVal, false
}

// object filters an object, or each of a list of them, key by key.
func (f *secretFilter) object(name string, value cty.Value) (cty.Value, bool) {
	switch {
	case value.IsNull():
		return value, true
	case value.Type().IsObjectType():
		return cty.ObjectVal(f.arguments(name+".", value.AsValueMap())), true
	case !value.Type().IsTupleType():
		return cty.NilVal, false
	}
	var items []cty.Value
	for _, item := range value.AsValueSlice() {
		safe, isKept := f.object(name, item)
		if !isKept {
			return cty.NilVal, false
		}
		items = append(items, safe)
	}
	return cty.TupleVal(items), true
}

var (
	// userInURL matches up to the last @, since a password is not always escaped.
	userInURL = regexp.MustCompile(`^(\w[\w+.-]*://)(?:[^/@:]*:\D.*@|[^/]*@)|^()[^/@:]+:[^/]*@`)
	keyInURL  = regexp.MustCompile(`(?i)([?&])[\w-]*(?:token|secret|password|passwd|sig|signature|key|auth)=[^&]*&?`)
)

func (f *secretFilter) withoutPasswords(name string, value cty.Value) cty.Value {
	cleaned, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.IsNull() || part.Type() != cty.String {
			return part, nil
		}
		address := userInURL.ReplaceAllString(part.AsString(), "$1")
		for strings.Contains(address, "://") && keyInURL.MatchString(address) {
			address = strings.TrimRight(keyInURL.ReplaceAllString(address, "$1"), "?&")
		}
		return cty.StringVal(address), nil
	})
	if !cleaned.RawEquals(value) {
		f.withheld = append(f.withheld, name)
	}
	return cleaned
}
