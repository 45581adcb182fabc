package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

// Versions is a version constraint. The zero value has no versions.
type Versions struct{ constraints version.Constraints }

// UnmarshalYAML parses the constraint.
func (v *Versions) UnmarshalYAML(node *yaml.Node) (err error) {
	if v.constraints, err = version.NewConstraint(node.Value); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

// IsZero reports whether no constraint was given.
func (v Versions) IsZero() bool { return v.constraints == nil }

// Has reports whether the version meets the constraint.
func (v Versions) Has(candidate *version.Version) bool {
	return candidate != nil && !v.IsZero() && v.constraints.Check(candidate.Core())
}

// meets reports whether some version is in the range and meets the constraint.
func (v Versions) meets(constraint string) bool {
	if v.IsZero() {
		return true
	}
	newest := Newest(constraint, v.constraints.String())
	return v.Has(newest) && Allows(newest.String(), []string{constraint})
}

var versionNumber = regexp.MustCompile(`\d+(\.\d+){0,2}(-[\w.]+)?`)

// top stands for the last release of a line, whatever its real number.
const top = 999

// Newest returns the highest version that meets every constraint, which is what
// terraform init selects. Constraints that do not parse are left out.
func Newest(constraints ...string) *version.Version {
	var all version.Constraints
	candidates := []*version.Version{release(top, 0, 0)}
	for _, text := range constraints {
		parsed, err := version.NewConstraint(text)
		if err != nil {
			continue
		}
		all = append(all, parsed...)
		for _, number := range versionNumber.FindAllString(text, -1) {
			if bound, err := version.NewVersion(number); err == nil {
				s := bound.Segments()
				candidates = append(candidates, bound, release(s[0], top, top), release(s[0], s[1], top),
					release(s[0]-1, top, top), release(s[0], s[1]-1, top), release(s[0], s[1], s[2]-1))
			}
		}
	}
	// "~> 2" allows 2.x in Terraform, but any later version in the library.
	for _, constraint := range all {
		major, pessimistic := strings.CutPrefix(strings.TrimSpace(constraint.String()), "~>")
		if !pessimistic || strings.Contains(major, ".") {
			continue
		}
		if line, err := version.NewConstraint("~>" + major + ".0"); err == nil {
			all = append(all, line...)
		}
	}
	slices.SortFunc(candidates, func(a, b *version.Version) int { return b.Compare(a) })
	return candidates[max(slices.IndexFunc(candidates, all.Check), 0)]
}

// Allows reports whether a version meets every constraint. A lock file or a
// download that does not is out of date, and Terraform would not use it.
func Allows(exact string, constraints []string) bool {
	candidate, err := version.NewVersion(exact)
	return err == nil && !slices.ContainsFunc(constraints, func(text string) bool {
		parsed, err := version.NewConstraint(text)
		return err == nil && !parsed.Check(candidate)
	})
}

func release(major, minor, patch int) *version.Version {
	return version.Must(version.NewVersion(fmt.Sprintf("%d.%d.%d", max(major, 0), max(minor, 0), max(patch, 0))))
}

// Literal is a YAML value as Terraform would see it. The zero value is null.
type Literal struct{ value cty.Value }

// UnmarshalYAML converts the value.
func (l *Literal) UnmarshalYAML(node *yaml.Node) error {
	content, err := yaml.Marshal(node)
	if err == nil {
		l.value, err = ctyyaml.Standard.Unmarshal(content, cty.DynamicPseudoType)
	}
	return err
}

// Value returns the value.
func (l Literal) Value() cty.Value {
	if l.value == cty.NilVal {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return l.value
}
