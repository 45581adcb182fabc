package custom

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// namespace is a package with the rules that are asked of it.
type namespace struct {
	name  string
	rules []rule
}

// rule is all the definitions of one deny, violation or warn name.
type rule struct {
	name        finding.Rule
	level       finding.Level
	definitions int
	// keyed is set for a head such as deny.tags or deny[key], whose results
	// are the leaves of an object.
	keyed     bool
	query     query
	exception *query
	needsPlan bool
}

type query struct {
	text     string
	prepared rego.PreparedEvalQuery
}

var (
	ruleName = regexp.MustCompile(`^(deny|violation|warn)((?:_[a-zA-Z0-9]+)*)$`)
	// nearName matches what its author may have taken for a rule.
	nearName = regexp.MustCompile(`^((?i:deny|violation|warn|warning)s?|denies)($|_|[A-Z])`)
)

// Rules lists the rules that a check asks.
func (p *Policies) Rules() []finding.Rule {
	var names []finding.Rule
	for _, n := range p.namespaces {
		for _, r := range n.rules {
			names = append(names, r.name)
		}
	}
	return names
}

// Defined lists the rules of every package, asked or not.
func (p *Policies) Defined() []finding.Rule {
	var names []finding.Rule
	for name, modules := range p.packages() {
		for head := range definitions(modules) {
			if ruleName.MatchString(head) {
				names = append(names, finding.Rule(name+"."+head))
			}
		}
	}
	return names
}

func (p *Policies) packages() map[string][]*ast.Module {
	packages := map[string][]*ast.Module{}
	for _, file := range slices.Sorted(maps.Keys(p.compiler.Modules)) {
		module := p.compiler.Modules[file]
		name := strings.TrimPrefix(strings.TrimPrefix(module.Package.Path.String(), "data"), ".")
		packages[name] = append(packages[name], module)
	}
	return packages
}

func definitions(modules []*ast.Module) map[string][]*ast.Rule {
	byName := map[string][]*ast.Rule{}
	for _, module := range modules {
		for _, r := range module.Rules {
			if name := r.Head.Ref()[0].String(); len(r.Head.Args) == 0 {
				byName[name] = append(byName[name], r)
			}
		}
	}
	return byName
}

// selected returns the names of the packages that the options ask for.
func (p *Policies) selected() ([]string, error) {
	all := slices.Sorted(maps.Keys(p.packages()))
	if p.options.AllNamespaces {
		return all, nil
	}
	var names []string
	for _, pattern := range p.options.Namespaces {
		matching := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !text.Glob(pattern, name) })
		if len(matching) == 0 {
			return nil, fmt.Errorf("the policies have no package %q, only %s; name one with --namespace, or pass --all-namespaces",
				pattern, strings.Join(all, ", "))
		}
		names = append(names, matching...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (p *Policies) prepare(ctx context.Context) error {
	names, err := p.selected()
	if err != nil {
		return err
	}
	store := inmem.NewFromObjectWithOpts(p.loaded.Documents, inmem.OptReturnASTValuesOnRead(true))
	prepare := func(text string) (query, error) {
		prepared, err := rego.New(rego.Query(text), rego.Compiler(p.compiler), rego.Store(store), rego.Runtime(p.runtime),
			rego.Capabilities(p.compiler.Capabilities()), rego.StrictBuiltinErrors(p.options.BuiltinErrors)).PrepareForEval(ctx)
		return query{text, prepared}, err
	}
	packages, asked := p.packages(), map[*ast.Rule]bool{}
	for _, name := range names {
		n, defined := namespace{name: name}, definitions(packages[name])
		path := packages[name][0].Package.Path.String()
		for _, head := range slices.Sorted(maps.Keys(defined)) {
			parts := ruleName.FindStringSubmatch(head)
			if parts == nil {
				continue
			}
			r := rule{name: finding.Rule(name + "." + head), level: finding.Fail, definitions: len(defined[head])}
			r.keyed = slices.ContainsFunc(defined[head], func(d *ast.Rule) bool { return len(d.Head.Ref()) > 1 })
			if parts[1] == "warn" {
				r.level = finding.Warn
			}
			if r.query, err = prepare(path + "." + head); err != nil {
				return err
			}
			if len(defined["exception"]) > 0 {
				exception, err := prepare(fmt.Sprintf("%s.exception[_][_] == %q", path, strings.TrimPrefix(parts[2], "_")))
				if r.exception = &exception; err != nil {
					return err
				}
			}
			reached := p.reachable(slices.Concat(defined[head], defined["exception"]))
			if r.needsPlan, err = p.reads.add(reached); err != nil {
				return err
			}
			maps.Copy(asked, reached)
			n.rules = append(n.rules, r)
		}
		p.namespaces = append(p.namespaces, n)
	}
	p.reads.finish()
	return refuseNearNames(names, packages, asked)
}

// refuseNearNames stops at a rule such as denyTags that nothing would evaluate.
func refuseNearNames(names []string, packages map[string][]*ast.Module, asked map[*ast.Rule]bool) error {
	for _, name := range names {
		defined := definitions(packages[name])
		for _, head := range slices.Sorted(maps.Keys(defined)) {
			if first := defined[head][0]; nearName.MatchString(head) && !asked[first] && first.Head.RuleKind() == ast.MultiValue {
				return fmt.Errorf("%s: nothing evaluates the rule %s; name it deny, violation or warn, with an optional _suffix of letters and digits",
					where(first), head)
			}
		}
	}
	return nil
}
