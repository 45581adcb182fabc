package catalog

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Module outlines what a module contains in a range of its versions. Strings
// under When, Arguments, Providers and Outputs are HCL expressions.
type Module struct {
	// Sources are registry addresses or host/owner/repository, each with an
	// optional //folder. They may hold * wildcards. A registry address also
	// stands for its repository on GitHub.
	Sources  []string `yaml:"sources"`
	Versions Versions `yaml:"versions"`
	// Telltales are inputs that only these versions accept. A call that sets one
	// gets this outline if its constraint allows, even where newer ones exist.
	Telltales []string `yaml:"telltales"`
	// AnyRevision makes this the outline for a branch or a commit.
	AnyRevision bool `yaml:"any_revision"`

	Defaults  map[string]Literal           `yaml:"defaults"`
	Resources []ModuleResource             `yaml:"resources"`
	Providers map[string]map[string]string `yaml:"providers"`
	// Outputs that are not listed come from the first resource.
	Outputs map[string]string `yaml:"outputs"`
}

// ModuleResource is a cluster, lookup or workload inside an outlined module.
type ModuleResource struct {
	Address string `yaml:"address"`
	When    string `yaml:"when"`
	// WhenAny is a wildcard for inputs of which one must also be true.
	WhenAny string `yaml:"when_any"`
	// Except lists wildcards for the inputs that WhenAny leaves out.
	Except    []string          `yaml:"except"`
	Arguments map[string]string `yaml:"arguments"`
}

// SwitchedBy reports whether WhenAny covers the input.
func (r ModuleResource) SwitchedBy(input string) bool {
	return matchesAny([]string{r.WhenAny}, input) && !matchesAny(r.Except, input)
}

// builtinModules is read on first use, since checking a plan never needs it.
var builtinModules = sync.OnceValue(func() []Module {
	var file Additions
	mustDecode("modules", &file)
	return file.Modules
})

// Module returns the outline for a call, given its source, its version
// constraint and the names of the inputs that it sets.
func (c *Catalog) Module(source, constraint string, inputs []string) (Module, bool) {
	name, ref := splitSource(source)
	entries := slices.DeleteFunc(slices.Concat(c.ownModules, builtinModules()), func(m Module) bool { return !m.describes(name) })
	if tag := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), "tags/"); releaseTag.MatchString(tag) {
		constraint, ref = tag, ""
	}
	for _, entry := range entries {
		if overlaps(entry.Telltales, inputs) && entry.Versions.meets(constraint) {
			return entry, true
		}
	}
	for i, entry := range entries {
		// A branch or a commit could be any version.
		if ref != "" && (entry.AnyRevision || i == 0 && entry.Versions.IsZero()) ||
			ref == "" && (entry.Versions.IsZero() || entry.Versions.Has(Newest(constraint))) {
			return entry, true
		}
	}
	return Module{}, false
}

var (
	releaseTag = regexp.MustCompile(`^v?\d+(\.\d+){1,2}(-[\w.]+)?$`)
	// repositoryName is how the registry requires a module's repository to be named.
	repositoryName = regexp.MustCompile(`^github\.com/([^/]+)/terraform-([^/-]+)-([^/]+)`)
)

func (m Module) describes(name string) bool {
	registered := repositoryName.ReplaceAllString(name, "$1/$3/$2")
	return matchesAny(m.Sources, name) || matchesAny(m.Sources, registered)
}

// matchesAny reports whether one of the wildcards matches, whatever the case.
func matchesAny(wildcards []string, name string) bool {
	return slices.ContainsFunc(wildcards, func(wildcard string) bool {
		matched, _ := path.Match(strings.ToLower(wildcard), strings.ToLower(name))
		return matched
	})
}

func overlaps(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// SameSource reports whether two spellings name the same module and revision.
func SameSource(a, b string) bool {
	nameA, refA := splitSource(a)
	nameB, refB := splitSource(b)
	return nameA == nameB && refA == refB
}

// splitSource reduces the many spellings of a source to a name and a git ref.
func splitSource(source string) (name, ref string) {
	name, query, _ := strings.Cut(source, "?")
	values, _ := url.ParseQuery(query)
	ref, folder, _ := strings.Cut(values.Get("ref"), "//")

	name = strings.TrimPrefix(strings.ToLower(name), "git::")
	if _, rest, ok := strings.Cut(name, "://"); ok {
		name = rest
	}
	if _, rest, ok := strings.Cut(name, "@"); ok {
		name = strings.Replace(rest, ":", "/", 1)
	}
	for _, host := range []string{"registry.terraform.io/", "registry.opentofu.org/"} {
		name = strings.TrimPrefix(name, host)
	}
	name, inner, _ := strings.Cut(name, "//")
	name = strings.TrimSuffix(strings.TrimSuffix(name, "/"), ".git")
	if folder = path.Join(inner, folder); folder != "" && folder != "." {
		name += "//" + strings.TrimPrefix(folder, "/")
	}
	return name, ref
}
