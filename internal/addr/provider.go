package addr

import "strings"

// OfficialNamespace is the namespace that a provider has when none is stated.
const OfficialNamespace = "hashicorp"

// ProviderSource is a provider's source address. Two sources are one provider
// only if they are equal, so a fork or a mirror is another provider of the same Type.
type ProviderSource struct {
	// Host is empty for the public registry, whether Terraform's or OpenTofu's.
	Host string
	// Namespace is empty where it was not stated.
	Namespace string
	Type      string
}

// ParseProviderSource reads [[HOST/]NAMESPACE/]TYPE.
func ParseProviderSource(text string) ProviderSource {
	var source ProviderSource
	rest := strings.ToLower(text)
	for _, part := range []*string{&source.Type, &source.Namespace, &source.Host} {
		slash := strings.LastIndexByte(rest, '/')
		*part = rest[slash+1:]
		rest = rest[:max(slash, 0)]
	}
	if IsPublicRegistry(source.Host) {
		source.Host = ""
	}
	// Terraform 0.13 writes a dash for the namespace of a provider from an older state.
	if source.Namespace == "-" {
		source.Namespace = ""
	}
	return source
}

// The hosts that Terraform and OpenTofu assume in a source address.
const (
	TerraformRegistry = "registry.terraform.io"
	OpenTofuRegistry  = "registry.opentofu.org"
)

// IsPublicRegistry reports whether the host is one that an address may leave out.
func IsPublicRegistry(host string) bool { return host == TerraformRegistry || host == OpenTofuRegistry }

func (s ProviderSource) String() string {
	return strings.TrimLeft(s.Host+"/"+s.Namespace+"/"+s.Type, "/")
}

// ProviderRef names a provider configuration within one module, by its local name.
type ProviderRef struct {
	Name  string
	Alias string
}

// ParseProviderRef reads kubernetes or kubernetes.alias.
func ParseProviderRef(text string) ProviderRef {
	name, alias, _ := strings.Cut(text, ".")
	return ProviderRef{Name: name, Alias: alias}
}

func (r ProviderRef) String() string {
	if r.Alias == "" {
		return r.Name
	}
	return r.Name + "." + r.Alias
}

// ProviderConfig identifies a provider configuration within a root module and
// all that it calls.
type ProviderConfig struct {
	Module Module
	Source ProviderSource
	Alias  string
	// Key selects an instance of a block with OpenTofu's for_each. It is Every otherwise.
	Key Step
}
