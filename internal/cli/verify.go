package cli

import (
	"errors"
	"fmt"

	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/lineage"
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/finding"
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
	results, records, err := custom.Verify(cmd.Context(), options)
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
