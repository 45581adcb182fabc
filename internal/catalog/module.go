package catalog

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/addr"
)

// Module is a stub: what matters of a module, in a range of its versions. Strings
// under When, Arguments, Providers and Outputs are HCL expressions.
type Module struct {
	// Sources are registry addresses or host/owner/repository, each with an
	// optional //folder. They may hold * wildcards. A registry address also
	// stands for its repository on GitHub.
	Sources  Wildcards `yaml:"sources"`
	Versions Versions  `yaml:"versions"`
	// OwnInputs are inputs that only these versions accept. A call that sets one
	// gets this stub if its constraint allows, even where newer ones exist.
	OwnInputs []string `yaml:"telltales"`
	// AnyRevision makes this the stub for a branch or a commit.
	AnyRevision bool `yaml:"any_revision"`

	Defaults  map[string]Literal           `yaml:"defaults"`
	Resources []ModuleResource             `yaml:"resources"`
	Providers map[string]map[string]string `yaml:"providers"`
	// Outputs that are not listed come from the first resource.
	Outputs map[string]string `yaml:"outputs"`
}

// isFor reports whether one of the sources matches. A wildcard does not cross
// the // before a submodule, which can hold quite other things than its parent.
func (m Module) isFor(source string) bool {
	inSubmodule := strings.Contains(source, "//")
	return slices.ContainsFunc(m.Sources, func(wildcard string) bool {
		return strings.Contains(wildcard, "//") == inSubmodule && Wildcards{wildcard}.Match(source)
	})
}

// ModuleResource is a cluster, lookup or workload inside a stub.
type ModuleResource struct {
	// Address is the resource's real address within the module, without instance keys.
	Address string `yaml:"address"`
	When    string `yaml:"when"`
	// WhenAny is a wildcard for inputs of which one must also be true.
	WhenAny string `yaml:"when_any"`
	// Except lists wildcards for the inputs that WhenAny leaves out.
	Except    Wildcards         `yaml:"except"`
	Arguments map[string]string `yaml:"arguments"`
}

// SwitchedBy reports whether WhenAny covers the input.
func (r ModuleResource) SwitchedBy(input string) bool {
	return Wildcards{r.WhenAny}.Match(input) && !r.Except.Match(input)
}

// builtinModules is read on first use, since checking a plan never needs it.
var builtinModules = sync.OnceValue(func() []Module {
	var file Additions
	mustDecode("modules", &file)
	return file.Modules
})

// UnknownVersion is the constraint of a call whose version cannot be worked out.
const UnknownVersion = "?"

// Module returns the stub for a call, given its source, its version
// constraint and the names of the inputs that it sets.
func (c *Catalog) Module(source, constraint string, inputs []string) (Module, bool) {
	name, ref := splitSource(source)
	entries := c.stubsOf(name)
	tag := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), "tags/")
	isRelease := releaseTag.MatchString(tag)
	if isRelease {
		constraint = tag
	}
	// A branch or a commit could be any version.
	anyVersion := constraint == UnknownVersion || (ref != "" && !isRelease)
	for _, entry := range entries {
		if overlaps(entry.OwnInputs, inputs) && entry.Versions.meets(constraint) {
			return entry, true
		}
	}
	if len(entries) == 0 {
		return Module{}, false
	}
	newest := Newest(constraint)
	for i, entry := range entries {
		fits := entry.Versions.IsZero() || entry.Versions.Has(newest)
		if anyVersion {
			fits = entry.AnyRevision || (i == 0 && entry.Versions.IsZero())
		}
		if fits {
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

// registryAddress returns the registry address that a repository on GitHub would have.
func registryAddress(name string) string { return repositoryName.ReplaceAllString(name, "$1/$3/$2") }

func (c *Catalog) stubsOf(name string) []Module {
	address := registryAddress(name)
	var stubs []Module
	for _, list := range [][]Module{c.ownModules, builtinModules()} {
		for _, stub := range list {
			if stub.isFor(name) || (address != name && stub.isFor(address)) {
				stubs = append(stubs, stub)
			}
		}
	}
	return stubs
}

// publishedFor matches the provider's name in a registry address, or in a
// repository's name that follows the registry's rule.
var publishedFor = regexp.MustCompile(`^(?:[^/]+\.[^/]+/)?[^/.]+/[^/]+/([^/]+)$|/terraform-([^/-]+)-[^/]+$`)

// PublishedFor returns the Kubernetes provider that a module's source says it is written for, or nil.
func (c *Catalog) PublishedFor(source string) *Provider {
	name, _ := splitSource(source)
	name, _, _ = strings.Cut(name, "//")
	match := publishedFor.FindStringSubmatch(name)
	if match == nil || strings.HasPrefix(name, ".") {
		return nil
	}
	return c.Provider(match[1] + match[2])
}

func overlaps(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{40}$`)

// IsPinned reports whether a call names one release or one commit, so that a download of it stays right.
func IsPinned(source, constraint string) bool {
	_, ref := splitSource(source)
	exact := strings.TrimSpace(strings.TrimPrefix(constraint, "="))
	return releaseTag.MatchString(exact) || releaseTag.MatchString(ref) || commitHash.MatchString(ref)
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
	for _, host := range []string{addr.TerraformRegistry, addr.OpenTofuRegistry} {
		name = strings.TrimPrefix(name, host+"/")
	}
	name, inner, _ := strings.Cut(name, "//")
	name = strings.TrimSuffix(strings.TrimSuffix(name, "/"), ".git")
	folder = path.Join(inner, folder)
	if folder != "" && folder != "." {
		name += "//" + strings.TrimPrefix(folder, "/")
	}
	return name, ref
}
