package custom

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/custom/reads"
	"github.com/plangate/plangate/internal/finding"
)

// ruleName matches the rules that a check evaluates, as in conftest.
var ruleName = regexp.MustCompile(`^(deny|violation|warn)((?:_[a-zA-Z0-9]+)*)$`)

// rule is all the definitions of one deny, violation or warn name.
type rule struct {
	// ref is data.main.deny_tags, and suffix is tags.
	ref         ast.Ref
	suffix      string
	definitions []*ast.Rule
	// help has an entry for each definition.
	help []finding.Help

	// The rest is set only for a rule that a check evaluates.

	// queries has one entry, or one for each definition if their METADATA differs.
	queries    []ruleQuery
	exception  *query
	readsInput bool
}

// query is a compiled query. It binds resultVar, unless it asks for an exception.
type query struct {
	text string
	body ast.Body
}

const resultName ast.Var = "__result__"

var resultVar = ast.NewTerm(resultName)

// ruleQuery gives findings that have the same description.
type ruleQuery struct {
	query
	help finding.Help
	// ofDefinition is set when each solution is one element of the rule's set.
	// Otherwise the only solution is the rule's whole value.
	ofDefinition bool
	// keyed is set for a head such as deny.tags or deny[key], whose results
	// are the leaves of an object.
	keyed bool
}

func (p *Policies) rules() []*rule { return rulesOf(p.namespaces) }

func rulesOf(packages []*namespace) []*rule {
	var all []*rule
	for _, n := range packages {
		all = append(all, n.rules...)
	}
	return all
}

// Help describes the rules that a check of a plan evaluates, once for each ID or name.
func (p *Policies) Help() []finding.Help { return p.Runnable(true) }

// Runnable is Help for a check with or without a plan.
func (p *Policies) Runnable(hasPlan bool) []finding.Help {
	var all []finding.Help
	seen := map[finding.Rule]bool{}
	for _, r := range p.rules() {
		for _, q := range r.queries {
			if (hasPlan || !r.readsInput) && !seen[q.help.Rule] {
				seen[q.help.Rule] = true
				all = append(all, q.help)
			}
		}
	}
	return all
}

// Defined lists the IDs and names of the rules in every package, evaluated or not.
func (p *Policies) Defined() []finding.Rule {
	var names []finding.Rule
	for _, r := range rulesOf(p.packages) {
		for _, help := range r.help {
			names = append(names, help.Rule, help.RegoName)
		}
	}
	return names
}

func (p *Policies) prepare() error {
	for _, n := range p.packages {
		if err := p.findRules(n); err != nil {
			return err
		}
	}
	var entrypoints []*ast.Rule
	evaluated := map[*ast.Rule]bool{}
	for _, n := range p.namespaces {
		for _, r := range n.rules {
			own := slices.Concat(r.definitions, n.definitions["exception"])
			entrypoints = append(entrypoints, own...)
			reached := p.reachable(own)
			maps.Copy(evaluated, reached)
			if err := p.prepareRule(n, r, reached); err != nil {
				return err
			}
		}
	}
	p.input = newPlanInput(reads.Of(p.compiler, entrypoints))
	p.notices = p.idleSets(evaluated)
	return p.refuseSilence(evaluated)
}

func (p *Policies) findRules(n *namespace) error {
	for _, head := range slices.Sorted(maps.Keys(n.definitions)) {
		parts := ruleName.FindStringSubmatch(head)
		if parts == nil {
			continue
		}
		name := finding.Rule(n.name + "." + head)
		plain := finding.Help{Rule: name, RegoName: name, Level: finding.Fail}
		if parts[1] == "warn" {
			plain.Level = finding.Warn
		}
		r := &rule{
			ref:         n.path.Append(ast.StringTerm(head)),
			suffix:      strings.TrimPrefix(parts[2], "_"),
			definitions: n.definitions[head],
		}
		for _, definition := range r.definitions {
			help, err := p.describe(definition, plain)
			if err != nil {
				return fmt.Errorf("%s: %w", where(definition), err)
			}
			r.help = append(r.help, help)
		}
		n.rules = append(n.rules, r)
	}
	return nil
}

var hcpRunRef = ast.Ref{ast.InputRootDocument, ast.StringTerm("run")}

func (p *Policies) prepareRule(n *namespace, r *rule, reached map[*ast.Rule]bool) (err error) {
	for dependency := range reached {
		r.readsInput = r.readsInput || mentions(dependency, ast.InputRootRef)
		if mentions(dependency, hcpRunRef) && !p.options.NoPlan {
			return fmt.Errorf("%s: input.run exists only in HCP Terraform's own OPA; read data.plangate.run instead",
				where(dependency))
		}
	}
	if len(n.definitions["exception"]) > 0 {
		r.exception = &query{text: fmt.Sprintf("%s.exception[_][_] == %q", n.path, r.suffix)}
		r.exception.body, err = p.compiler.QueryCompiler().Compile(ast.MustParseBody(r.exception.text))
		if err != nil {
			return err
		}
	}
	r.queries = r.ruleQueries()
	return nil
}

// ruleQueries asks each definition of a set on its own if they are described
// differently, since the set would not show which of them gave an element.
func (r *rule) ruleQueries() []ruleQuery {
	whole := ruleQuery{
		query: query{text: r.ref.String(), body: ast.NewBody(ast.Equality.Expr(ast.NewTerm(r.ref), resultVar))},
		help:  r.help[0],
		keyed: slices.ContainsFunc(r.definitions, func(d *ast.Rule) bool { return len(d.Head.Ref()) > 1 }),
	}
	var described []finding.Help
	for i, definition := range r.definitions {
		if !definition.Default {
			described = append(described, r.help[i])
		}
	}
	described = slices.Compact(described)
	if len(described) == 1 {
		whole.help = described[0]
		return []ruleQuery{whole}
	}
	if whole.keyed || r.definitions[0].Head.RuleKind() != ast.MultiValue {
		whole.help = finding.Help{Rule: whole.help.RegoName, RegoName: whole.help.RegoName, Level: whole.help.Level}
		return []ruleQuery{whole}
	}
	queries := make([]ruleQuery, len(r.definitions))
	for i, definition := range r.definitions {
		body := slices.Clone(definition.Body)
		body.Append(ast.Equality.Expr(definition.Head.Key, resultVar))
		queries[i] = ruleQuery{query: query{text: whole.text, body: body}, help: r.help[i], ofDefinition: true}
	}
	return queries
}

// reachable returns the rules with all that they depend on.
func (p *Policies) reachable(rules []*ast.Rule) map[*ast.Rule]bool {
	seen := map[*ast.Rule]bool{}
	for queue := slices.Clone(rules); len(queue) > 0; queue = queue[1:] {
		r := queue[0]
		if r == nil || seen[r] {
			continue
		}
		seen[r] = true
		queue = append(queue, r.Else)
		for node := range p.compiler.Graph.Dependencies(r) {
			next, _ := node.(*ast.Rule)
			queue = append(queue, next)
		}
	}
	return seen
}

// mentions reports whether the rule has a reference that starts with the prefix.
func mentions(rule *ast.Rule, prefix ast.Ref) bool {
	found := false
	ast.WalkRefs(rule, func(ref ast.Ref) bool {
		found = found || ref.HasPrefix(prefix)
		return found
	})
	return found
}
