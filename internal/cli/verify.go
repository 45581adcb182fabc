package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/lineage"
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/plan"
	"github.com/plangate/plangate/internal/regojson"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/internal/tree"
)

type verifyFlags struct {
	gateFlags
	output    outputFlags
	report    string
	varValues bool
}

var traceFilters = map[string]func([]*topdown.Event) []*topdown.Event{
	"full": lineage.Full, "notes": lineage.Notes, "fails": lineage.Fails,
}

func (a *app) verifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Run the tests of your own Rego",
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.verify(cmd, &f) },
	}
	f.add(cmd.Flags())
	f.addConftest(cmd.Flags())
	f.output.add(cmd)
	cmd.Flags().StringVar(&f.report, "report", "", "print OPA's test report with traces: full, notes or fails")
	cmd.Flags().BoolVar(&f.varValues, "var-values", false, "show the variables' values in the report")
	return cmd
}

func (a *app) verify(cmd *cobra.Command, f *verifyFlags) error {
	if err := a.prepare(cmd, &f.gateFlags, &f.output); err != nil {
		return err
	}
	if f.varValues && f.report == "" {
		f.report = "fails"
	}
	filter := traceFilters[f.report]
	options, err := f.options()
	switch {
	case err != nil:
		return err
	case len(options.Policies) == 0:
		return errors.New("there is no policy folder here; name one with -p")
	case filter == nil && f.report != "":
		return fmt.Errorf("--report is %q; it must be full, notes or fails", f.report)
	}
	options.AllNamespaces = options.AllNamespaces || !cmd.Flags().Changed("namespace")
	options.Trace = options.Trace || filter != nil
	unlock, err := f.lockPolicies(cmd.Context(), cmd.Flags(), &options)
	defer unlock()
	if err != nil {
		return err
	}
	plans := func() (ast.Value, error) { return f.planFacts(cmd.Context(), options.Policies) }
	results, records, err := custom.Verify(cmd.Context(), options, plans)
	if err != nil {
		return err
	}
	if filter == nil {
		f.output.ShowSkipped = true
		return a.finish(&f.output, results)
	}

	if finding.Count(results, finding.Fail) > 0 {
		a.code = exitFindings
	}
	queue := make(chan *tester.Result, len(records))
	for _, record := range records {
		record.Trace = filter(record.Trace)
		queue <- record
	}
	close(queue)
	reporter := tester.PrettyReporter{Output: a.stdout, Verbose: true, FailureLine: true, LocalVars: f.varValues}
	return reporter.Report(queue)
}

// planFacts traces each plan in the policy folders, and names it by its path from its folder.
func (f *verifyFlags) planFacts(ctx context.Context, policies []string) (ast.Value, error) {
	g, err := (&catalogFlag{settings: f.settings}).gate()
	if err != nil {
		return nil, err
	}
	all := map[string]*trace.Facts{}
	for _, dir := range slices.DeleteFunc(slices.Clone(policies), func(name string) bool { return !isFolder(name) }) {
		names, err := filesIn(dir, mayBePlan)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			key, _ := tree.Below(dir, name)
			facts, err := factsOfPlan(ctx, g, name)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			if len(facts) > 0 {
				all[key] = facts[0]
			}
		}
	}
	return regojson.From(all)
}

// factsOfPlan returns none for a file that is no plan.
func factsOfPlan(ctx context.Context, g *gate.Gate, name string) ([]*trace.Facts, error) {
	for subject, err := range new(planFlags).subjects(nil, []string{name}, g) {
		if err != nil {
			return nil, err
		}
		if isPlan, _ := plan.Resembles(preview(&subject)); isPlan {
			return g.Facts(ctx, subject)
		}
	}
	return nil, nil
}
