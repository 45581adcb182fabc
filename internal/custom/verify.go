package custom

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/tester"

	"github.com/plangate/plangate/internal/finding"
)

// Verify runs the policies' own tests. It returns one result for each, and OPA's
// record of it.
func Verify(ctx context.Context, options Options) ([]finding.Result, []*tester.Result, error) {
	p, err := compile(options)
	if err != nil {
		return nil, nil, err
	}
	namespaces, err := p.selected()
	if err != nil {
		return nil, nil, err
	}
	store, err := p.loaded.Store()
	if err != nil {
		return nil, nil, err
	}
	tests, err := tester.NewRunner().SetCompiler(p.compiler).SetStore(store).SetModules(p.modules).SetRuntime(p.runtime).
		EnableTracing(options.Trace).RaiseBuiltinErrors(options.BuiltinErrors).CapturePrintOutput(true).SetTimeout(options.Timeout).RunTests(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	var records []*tester.Result
	for test := range tests {
		if slices.Contains(namespaces, strings.TrimPrefix(test.Package, "data.")) {
			records = append(records, test)
		}
	}
	if len(records) == 0 {
		return nil, nil, errors.New("the policies have no tests; a test is a rule whose name starts with test_")
	}
	slices.SortStableFunc(records, func(a, b *tester.Result) int { return a.Location.Compare(b.Location) })

	results := make([]finding.Result, len(records))
	for i, test := range records {
		name := test.Package + "." + test.Name
		results[i] = finding.Result{Name: test.Location.File, Queries: []finding.Query{{
			Text: test.Name, Trace: traceLines(test.Trace), Prints: lines(string(test.Output)),
		}}}
		switch f := (finding.Finding{Rule: finding.Rule(name), Level: finding.Fail, Message: name}); {
		case test.Error != nil:
			return nil, nil, fmt.Errorf("test %s: %w", name, test.Error)
		case test.Skip:
			f.Level = finding.Skipped
			fallthrough
		case test.Fail:
			results[i].Findings = []finding.Finding{f}
		default:
			results[i].Successes = 1
		}
	}
	return results, records, nil
}

func lines(s string) []string { return strings.FieldsFunc(s, func(r rune) bool { return r == '\n' }) }
