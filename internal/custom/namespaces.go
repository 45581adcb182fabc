package custom

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/text"
)

// namespace is one Rego package, from all its files.
type namespace struct {
	name string
	path ast.Ref
	// definitions holds the package's rules by name, without its functions.
	definitions map[string][]*ast.Rule
	// rules are its deny, violation and warn rules.
	rules []*rule
}

// packagesOf returns the packages in the order of their names.
func packagesOf(compiler *ast.Compiler) []*namespace {
	byName := map[string]*namespace{}
	for _, file := range slices.Sorted(maps.Keys(compiler.Modules)) {
		module := compiler.Modules[file]
		path := module.Package.Path
		name := strings.TrimPrefix(strings.TrimPrefix(path.String(), "data"), ".")
		if byName[name] == nil {
			byName[name] = &namespace{name: name, path: path, definitions: map[string][]*ast.Rule{}}
		}
		definitions := byName[name].definitions
		for _, r := range module.Rules {
			if len(r.Head.Args) == 0 {
				head := r.Head.Ref()[0].String()
				definitions[head] = append(definitions[head], r)
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *namespace) int { return strings.Compare(a.name, b.name) })
}

func namesOf(packages []*namespace) string {
	names := make([]string, len(packages))
	for i, n := range packages {
		names[i] = n.name
	}
	return strings.Join(names, ", ")
}

const namespaceRemedy = "name one with --namespace, or pass --all-namespaces"

// selected returns the packages that the options ask for.
func (p *Policies) selected() ([]*namespace, error) {
	if p.options.AllNamespaces {
		return p.packages, nil
	}
	if len(p.options.Namespaces) == 0 {
		return nil, errors.New("--namespace is empty; " + namespaceRemedy)
	}
	for _, pattern := range p.options.Namespaces {
		if !slices.ContainsFunc(p.packages, func(n *namespace) bool { return text.Glob(pattern, n.name) }) {
			return nil, fmt.Errorf("the policies have no package %q, only %s; %s", pattern, namesOf(p.packages), namespaceRemedy)
		}
	}
	return slices.DeleteFunc(slices.Clone(p.packages), func(n *namespace) bool {
		return !slices.ContainsFunc(p.options.Namespaces, func(pattern string) bool { return text.Glob(pattern, n.name) })
	}), nil
}

// nearName matches what its author may have taken for the name of a rule.
var nearName = regexp.MustCompile(`^((?i:deny|violation|warn|warning)s?|denies)($|_|[A-Z])`)

// refuseSilence stops where a check would pass without having run the rules
// that were meant. An empty package beside no others is a placeholder, and fine.
func (p *Policies) refuseSilence(evaluated map[*ast.Rule]bool) error {
	nothingRuns := len(p.rules()) == 0
	suspects := p.namespaces
	if nothingRuns {
		suspects = p.packages
		withRules := slices.DeleteFunc(slices.Clone(p.packages), func(n *namespace) bool { return len(n.rules) == 0 })
		if len(withRules) > 0 {
			return fmt.Errorf("none of your rules would run: they are in the package %s, and not in %s; %s",
				namesOf(withRules), namesOf(p.namespaces), namespaceRemedy)
		}
	}
	for _, n := range suspects {
		for _, head := range slices.Sorted(maps.Keys(n.definitions)) {
			first := n.definitions[head][0]
			if nearName.MatchString(head) && !evaluated[first] && first.Head.RuleKind() == ast.MultiValue {
				return fmt.Errorf("%s: nothing evaluates the rule %s; name it deny, violation or warn, "+
					"with an optional _suffix of letters and digits", where(first), head)
			}
		}
	}
	return nil
}

// idleSets names each path under -p whose rules never run.
// That may be meant, so it is no error.
func (p *Policies) idleSets(evaluated map[*ast.Rule]bool) []string {
	var notices []string
	for _, name := range slices.Sorted(maps.Keys(p.sets)) {
		var defined []*ast.Rule
		for _, file := range p.sets[name] {
			defined = append(defined, p.compiler.Modules[file].Rules...)
		}
		runs := slices.ContainsFunc(defined, func(r *ast.Rule) bool { return evaluated[r] })
		if len(defined) == 0 || runs {
			continue
		}
		hasChecks := slices.ContainsFunc(defined, func(r *ast.Rule) bool {
			return ruleName.MatchString(r.Head.Ref()[0].String())
		})
		switch {
		case hasChecks:
			notices = append(notices, fmt.Sprintf("No rule in %s ran, since its packages are not selected; %s.",
				text.Span(name), namespaceRemedy))
		case len(p.rules()) == 0:
			notices = append(notices, fmt.Sprintf("No rule in %s ran, since none is named deny, violation or warn.",
				text.Span(name)))
		}
	}
	return notices
}
