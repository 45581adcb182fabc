package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/finding"
)

// Known lists the rules that a settings file may name.
type Known struct {
	Builtin []finding.Help
	// Custom holds the IDs and names of the user's rules that are loaded.
	Custom []finding.Rule
	// OtherSets is set when other policy sets may share the file. A name that
	// these policies lack is then no error, unless it is a built-in one misspelt.
	OtherSets bool
	// CheckStub reports what is wrong with the HCL in a catalogue entry for a module.
	CheckStub func(catalog.Module) error

	// external holds the file's external_rules.
	external []finding.Rule
}

// Reserved returns the names of the findings that plangate itself gives.
func (k Known) Reserved() []finding.Rule {
	names := []finding.Rule{ExpiringWaiver, finding.Unchecked}
	for _, help := range k.Builtin {
		names = append(names, help.Rule)
	}
	return names
}

func (k Known) defines(rule finding.Rule) bool {
	isBuiltin := slices.ContainsFunc(k.Builtin, func(h finding.Help) bool { return h.Rule == rule })
	return isBuiltin || slices.Contains(k.Custom, rule) || slices.Contains(k.external, rule)
}

// customName matches what can only be a user's rule: a package and a name, or an
// ID with a capital or a digit.
var customName = regexp.MustCompile(`^(.+\.(deny|violation|warn)(_[a-zA-Z0-9]+)*|[^.]*[A-Z0-9][^.]*)$`)

func (k Known) rule(node *yaml.Node) (finding.Rule, error) {
	rule := finding.Rule(scalar(node))
	if k.defines(rule) {
		return rule, nil
	}
	if slices.Contains(k.Reserved(), rule) {
		return "", at(node, fmt.Sprintf("%s comes from the settings, so it has no level and takes no waiver", rule))
	}
	if builtin, ok := k.resembles(rule); ok {
		return "", at(node, fmt.Sprintf("there is no rule %q; did you mean %s?", rule, builtin))
	}
	isCustom := customName.MatchString(string(rule))
	mayBeElsewhere := k.OtherSets && rule != ""
	cannotTell := isCustom && len(k.Custom) == 0
	switch {
	case mayBeElsewhere, cannotTell:
		return rule, nil
	case isCustom:
		return "", at(node, fmt.Sprintf("the policies have no rule %q; "+
			"if policies that are not loaded here have it, list it under external_rules", rule))
	}
	return "", at(node, fmt.Sprintf("there is no rule %q; `plangate rules` lists the built-in ones; "+
		"if it is the ID of your own, pass -p or list it under external_rules", rule))
}

// resembles finds the built-in rule that a name misspells or cuts short.
func (k Known) resembles(rule finding.Rule) (finding.Rule, bool) {
	const mostEdits = 3
	name := strings.ToLower(string(rule))
	for _, help := range k.Builtin {
		builtin := string(help.Rule)
		if strings.HasPrefix(builtin, name+"-") || levenshtein.ComputeDistance(builtin, name) <= mostEdits {
			return help.Rule, true
		}
	}
	return "", false
}

// undefined lists the names in the settings that nothing accounts for.
func (k Known) undefined(s *Settings) []finding.Rule {
	var names []finding.Rule
	for rule := range s.levels {
		names = append(names, rule)
	}
	for _, waiver := range s.Waivers {
		names = append(names, waiver.Rule)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), k.defines)
}
