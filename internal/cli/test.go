package cli

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/report"
)

type testFlags struct {
	gateFlags
	planFlags
	output       outputFlags
	combine      bool
	skipBuiltins []string
}

func (a *app) testCommand() *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test PLAN.json... | -",
		Short: "Check plans",
		Long:  "Check the output of `terraform show -json`. The built-in rules always run; -p adds your own Rego, as in conftest.",
		Example: "  terraform plan -out=tfplan; terraform show -json tfplan > plan.json\n" +
			"  plangate test plan.json",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.test(cmd, &f, args)
		},
	}
	flags := cmd.Flags()
	f.gateFlags.add(flags)
	f.addConftest(flags)
	f.planFlags.add(flags)
	f.output.add(cmd)
	flags.BoolVar(&f.combine, "combine", false, "give your Rego all the plans as one input")
	flags.StringSliceVar(&f.skipBuiltins, "skip-builtins-for", nil, "policy folder whose check leaves the built-in findings to another Atlantis policy set (repeatable)")
	return cmd
}

// prepare does what every command that stands in for conftest starts with.
func (a *app) prepare(cmd *cobra.Command, f *gateFlags, output *outputFlags) error {
	if err := errors.Join(a.begin(output), refuseUnsupported(cmd.Flags())); err != nil || a.format == report.Atlantis {
		return err
	}
	output.Trace = f.Trace
	return f.useWorkingDirectory(cmd.Flags())
}

func (a *app) test(cmd *cobra.Command, f *testFlags, args []string) error {
	if err := a.prepare(cmd, &f.gateFlags, &f.output); err != nil {
		return err
	}
	g, err := f.gate(cmd.Context(), cmd.Flags())
	if err != nil {
		return err
	}
	subjects := f.subjects(a.stdin, args, g)
	var results []finding.Result
	if f.combine {
		if results, err = g.CheckCombined(cmd.Context(), subjects); err != nil {
			return err
		}
	} else {
		for subject, err := range subjects {
			var found []finding.Result
			if err == nil {
				found, err = g.Check(cmd.Context(), subject)
			}
			if err != nil {
				return subject.Blame(err)
			}
			results = append(results, found...)
		}
	}
	if skip, err := f.skipsBuiltins(g); err != nil {
		return err
	} else if skip {
		results = slices.DeleteFunc(results, func(r finding.Result) bool { return r.Namespace == finding.BuiltinNamespace })
	}
	return a.finish(&f.output, results)
}

// skipsBuiltins names the sets that go without, so that a typo gives the built-in
// findings twice and never not at all.
func (f *testFlags) skipsBuiltins(g *gate.Gate) (bool, error) {
	listed := func(policy string) bool {
		info, err := os.Stat(policy)
		return err == nil && slices.ContainsFunc(f.skipBuiltins, func(other string) bool {
			otherInfo, err := os.Stat(other)
			return err == nil && os.SameFile(info, otherInfo)
		})
	}
	if len(f.Policies) == 0 || slices.ContainsFunc(f.Policies, func(policy string) bool { return !listed(policy) }) {
		return false, nil
	}
	if len(g.Policies.Rules()) == 0 {
		return false, fmt.Errorf("%s has no rules of its own, so --skip-builtins-for would leave nothing to check", path.Clean(f.Policies[0]))
	}
	return true, nil
}
