package catalog

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
)

// Module outlines what a module contains in a range of its versions. Strings
// under When, Arguments, Providers and Outputs are HCL expressions.
type Module struct {
	// Sources are registry addresses or host/owner/repository, each with an
	// optional //folder. They may hold * wildcards.
	Sources   []string                     `yaml:"sources"`
	Versions  Versions                     `yaml:"versions"`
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
	WhenAny   string            `yaml:"when_any"`
	Arguments map[string]string `yaml:"arguments"`
}

// builtinModules is read on first use, since checking a plan never needs it.
var builtinModules = sync.OnceValue(func() []Module {
	var file Additions
	mustDecode("modules", &file)
	return file.Modules
})

// Module returns the outline for a call's source and version constraint.
func (c *Catalog) Module(source, constraint string) (Module, bool) {
	name, ref := splitSource(source)
	selected := Newest(constraint)
	if ref != "" {
		// A branch or a commit could be any version.
		selected, _ = version.NewVersion(ref)
		if !strings.Contains(ref, ".") {
			selected = nil
		}
	}
	for _, module := range slices.Concat(c.ownModules, builtinModules()) {
		if !slices.ContainsFunc(module.Sources, func(pattern string) bool {
			matched, _ := path.Match(strings.ToLower(pattern), name)
			return matched
		}) {
			continue
		}
		if module.Versions.IsZero() && (selected != nil || len(module.Resources) == 0) || module.Versions.Has(selected) {
			return module, true
		}
	}
	return Module{}, false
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
