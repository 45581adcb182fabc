package catalog

import (
	"errors"
	"fmt"
	"slices"
)

// Additions are a user's own entries.
type Additions struct {
	Platforms []*Platform `yaml:"platforms"`
	Providers []*Provider `yaml:"providers"`
	Roles     []Role      `yaml:"roles"`
	Modules   []Module    `yaml:"modules"`
	// PassThrough lists more kinds of resource that only pass a value on.
	PassThrough Wildcards `yaml:"pass_through"`
}

// With returns a copy that also knows the additions. They win over built-in
// entries for the same type, provider or module. It refuses entries that could never match.
func (c *Catalog) With(additions Additions) (*Catalog, error) {
	extended := *c
	extended.Platforms = slices.Concat(c.Platforms, additions.Platforms)
	extended.Providers = slices.Concat(c.Providers, additions.Providers)
	extended.Roles = slices.Concat(c.Roles, additions.Roles)
	extended.PassThrough = slices.Concat(c.PassThrough, additions.PassThrough)
	extended.ownModules = slices.Concat(additions.Modules, c.ownModules)
	if err := additions.check(extended.Roles); err != nil {
		return nil, err
	}
	extended.index()
	return &extended, nil
}

// check reports every faulty entry.
func (a Additions) check(roles []Role) error {
	var errs []error
	for i, platform := range a.Platforms {
		if platform == nil || platform.Name == "" || len(platform.Clusters)+len(platform.Lookups) == 0 {
			errs = append(errs, fmt.Errorf("catalog platform %d needs a name, and clusters or lookups", i+1))
			continue
		}
		if !slices.Contains([]Hosting{Cloud, Servers, Local}, platform.Hosting) {
			errs = append(errs, fmt.Errorf("catalog platform %d needs the hosting servers or local, or none", i+1))
		}
	}
	for i, module := range a.Modules {
		if len(module.Sources) == 0 {
			errs = append(errs, fmt.Errorf("catalog module %d needs sources", i+1))
		}
	}
	for i, role := range roles {
		if err := role.check(roles[:i]); err != nil {
			errs = append(errs, fmt.Errorf("catalog role %q %w", role.Name, err))
		}
	}
	for i, provider := range a.Providers {
		if err := provider.check(roles); err != nil {
			errs = append(errs, fmt.Errorf("catalog provider %d %w", i+1, err))
		}
	}
	return errors.Join(errs...)
}

func hasRole(roles []Role, name RoleName) bool {
	return slices.ContainsFunc(roles, func(role Role) bool { return role.Name == name })
}

func (r Role) check(earlier []Role) error {
	switch {
	case r.Name == "" || hasRole(earlier, r.Name):
		return errors.New("needs a name that no other role has")
	case !slices.Contains([]ArgumentType{Text, FilePath, Switch}, r.Type):
		return errors.New("needs a type: text, path or switch")
	case !slices.Contains([]Identification{"", ByEndpoint, ByAuthority, ByCredential}, r.Identifies):
		return errors.New("can identify a cluster only by endpoint, authority or credential")
	}
	return nil
}

func (p *Provider) check(roles []Role) error {
	if p == nil || p.Name == "" || len(p.Arguments) == 0 {
		return errors.New("needs a name and arguments")
	}
	for name := range p.Arguments {
		if !hasRole(roles, name) {
			return fmt.Errorf("has arguments for %q, which is not a role", name)
		}
	}
	return nil
}
