package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/text"
)

// Kinds lists resource types, with the prefix "data." on data sources.
type Kinds []string

// Has reports whether the resource is of a listed kind.
func (k Kinds) Has(r addr.Resource) bool { return len(k) > 0 && slices.Contains(k, r.Kind()) }

// Wildcards are names in which * stands for any characters. Case does not count.
type Wildcards []string

// Match reports whether one of the wildcards matches the name.
func (w Wildcards) Match(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(w, func(wildcard string) bool { return text.Glob(strings.ToLower(wildcard), name) })
}

// Pattern is a regular expression. The zero value matches nothing.
type Pattern struct{ re *regexp.Regexp }

// UnmarshalYAML compiles the expression.
func (p *Pattern) UnmarshalYAML(node *yaml.Node) error {
	re, err := regexp.Compile(node.Value)
	if err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	p.re = re
	return nil
}

// Match reports whether the text holds a match.
func (p Pattern) Match(text string) bool { return p.re != nil && p.re.MatchString(text) }

// Replace changes each match in the text.
func (p Pattern) Replace(text string, change func(match string) string) string {
	if p.re == nil {
		return text
	}
	return p.re.ReplaceAllStringFunc(text, change)
}

// IsZero reports whether no expression was given.
func (p Pattern) IsZero() bool { return p.re == nil }

// Find returns the first match in the text.
func (p Pattern) Find(text string) string { return p.re.FindString(text) }

// Groups returns the named groups of the first match, or nil if there is none.
func (p Pattern) Groups(text string) map[string]string {
	match := p.re.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	groups := map[string]string{}
	for i, name := range p.re.SubexpNames() {
		if name != "" {
			groups[name] = match[i]
		}
	}
	return groups
}

// GroupNames lists the named groups.
func (p Pattern) GroupNames() []string {
	return slices.DeleteFunc(slices.Clone(p.re.SubexpNames()), func(name string) bool { return name == "" })
}

func (p Pattern) String() string { return p.re.String() }
