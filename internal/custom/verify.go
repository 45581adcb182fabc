package custom

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"

	"github.com/plangate/plangate/internal/finding"
)

// PlanFacts returns the facts of the plans that tests may use, by name.
type PlanFacts func() (ast.Value, error)

var plansRef = contextRef.Append(ast.StringTerm("plans"))

// addPlans fills data.plangate.plans, if any rule reads it. Otherwise a broken plan among the fixtures does no harm.
func (p *Policies) addPlans(plans PlanFacts) error {
	readsPlans := func(rule *ast.Rule) bool { return mentions(rule, plansRef) }
	hasReader := func(module *ast.Module) bool { return slices.ContainsFunc(module.Rules, readsPlans) }
	if !slices.ContainsFunc(slices.Collect(maps.Values(p.compiler.Modules)), hasReader) {
		return nil
	}
	facts, err := plans()
	if err != nil {
		return err
	}
	p.data[contextKey], err = ast.JSON(ast.NewObject(ast.Item(ast.StringTerm("plans"), ast.NewTerm(facts))))
	return err
}

// Verify runs the policies' own tests. It returns one result for each, and OPA's
// record of it.
func Verify(ctx context.Context, options Options, plans PlanFacts) ([]finding.Result, []*tester.Result, error) {
	p, err := compile(options)
	if err == nil {
		err = p.addPlans(plans)
	}
	if err != nil {
		return nil, nil, err
	}
	tests, err := tester.NewRunner().SetCompiler(p.compiler).SetModules(p.modules).SetRuntime(p.runtime).
		SetStore(inmem.NewFromObject(p.data)).EnableTracing(options.Trace).RaiseBuiltinErrors(options.BuiltinErrors).
		CapturePrintOutput(true).SetTimeout(options.Timeout).RunTests(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	var records []*tester.Result
	for test := range tests {
		if slices.ContainsFunc(p.namespaces, func(n *namespace) bool { return n.path.String() == test.Package }) {
			records = append(records, test)
		}
	}
	if len(records) == 0 {
		return nil, nil, errors.New("the policies have no tests; a test is a rule whose name starts with test_")
	}
	slices.SortStableFunc(records, func(a, b *tester.Result) int { return a.Location.Compare(b.Location) })

	results := make([]finding.Result, len(records))
	for i, test := range records {
		if test.Error != nil {
			return nil, nil, fmt.Errorf("test %s.%s: %w", test.Package, test.Name, test.Error)
		}
		results[i] = resultOf(test)
	}
	return results, records, nil
}

func resultOf(test *tester.Result) finding.Result {
	name := test.Package + "." + test.Name
	result := finding.Result{Name: test.Location.File, Queries: []finding.Query{{
		Text: test.Name, Trace: traceLines(test.Trace), Prints: lines(string(test.Output)),
	}}}
	switch {
	case test.Skip:
		result.Findings = []finding.Finding{{Rule: finding.Rule(name), Level: finding.Skipped, Message: name}}
	case test.Fail:
		result.Findings = []finding.Finding{{Rule: finding.Rule(name), Level: finding.Fail, Message: name}}
	default:
		result.Successes = 1
	}
	return result
}
