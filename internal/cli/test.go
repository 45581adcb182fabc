package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/report"
	"github.com/plangate/plangate/internal/text"
)

type testFlags struct {
	gateFlags
	planFlags
	run          runFlags
	output       outputFlags
	combine      bool
	skipBuiltins []string
}

func (a *app) testCommand() *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test PLAN.json... [FILE...] | -",
		Short: "Check plans",
		Long: "Check the output of `terraform show -json`. The built-in rules always run; -p adds your own Rego,\n" +
			"as in conftest. HCL, JSON, YAML and TOML files beside a plan go to your Rego alone.",
		Example: "  terraform plan -out=tfplan; terraform show -json tfplan > plan.json\n" +
			"  plangate test plan.json\n" +
			"  plangate test -p policy plan.json *.tf",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.test(cmd, &f, args)
		},
	}
	flags := cmd.Flags()
	f.gateFlags.add(flags)
	f.addConftest(flags)
	f.addUpdate(flags)
	f.planFlags.add(flags)
	f.run.add(flags)
	f.output.add(cmd)
	flags.BoolVar(&f.noPlan, "no-plan", false, "check other files with your Rego although there is no plan among them")
	flags.BoolVar(&f.combine, "combine", false, "give your Rego all the files as one input")
	flags.StringSliceVar(&f.skipBuiltins, "skip-builtins-for", nil,
		"policy folder whose check leaves the built-in findings to another Atlantis policy set (repeatable)")
	return cmd
}

// prepare does what every command that stands in for conftest starts with.
func (a *app) prepare(cmd *cobra.Command, f *gateFlags, output *outputFlags) error {
	err := errors.Join(a.begin(output), refuseUnsupported(cmd.Flags()))
	if err != nil || a.format == report.Atlantis {
		return err
	}
	output.Trace = f.Trace
	return f.useWorkingDirectory(cmd.Flags())
}

func (a *app) test(cmd *cobra.Command, f *testFlags, args []string) error {
	if err := a.prepare(cmd, &f.gateFlags, &f.output); err != nil {
		return err
	}
	f.NoPlan = f.noPlan
	// Atlantis runs this command once for each policy set, with the same settings.
	f.oneOfSeveralSets = true
	g, err := f.gate(cmd.Context(), cmd.Flags())
	if err != nil {
		return err
	}
	a.gate = g
	f.withOthers = g.Policies != nil && g.Policies.NeedsPlan()
	subjects := f.withRun(f.classified(f.subjects(a.stdin, args, g)))
	results, unchecked := f.check(cmd.Context(), g, subjects)
	if len(results) == 0 && unchecked != nil {
		return unchecked
	}
	if len(results) == 0 {
		return errors.New("nothing was checked: there is no plan, and no Rego for other files; name your policies with -p")
	}
	skip, err := f.skipsBuiltins(g)
	if err != nil {
		return err
	}
	if skip {
		results = slices.DeleteFunc(results, func(r finding.Result) bool { return r.Namespace == finding.BuiltinNamespace })
	}
	dropRepeatedNotices(results)
	note(results, "The settings name rules that this policy set does not define", g.Settings.Undefined)
	return a.finishPartly(&f.output, results, unchecked)
}

func (f *testFlags) withRun(subjects iter.Seq2[gate.Subject, error]) iter.Seq2[gate.Subject, error] {
	return func(yield func(gate.Subject, error) bool) {
		for subject, err := range subjects {
			subject.Run = f.run.fill(subject.Run)
			if !yield(subject, err) {
				return
			}
		}
	}
}

// check goes on past a file that cannot be checked, and returns the others' results with the error.
func (f *testFlags) check(
	ctx context.Context, g *gate.Gate, subjects iter.Seq2[gate.Subject, error],
) ([]finding.Result, error) {
	if f.combine {
		return g.CheckCombined(ctx, subjects)
	}
	outcomes := g.CheckAll(ctx, subjects, nil)
	results, unchecked := gate.Join(outcomes)
	if errors.Is(unchecked, errNoPlan) {
		return nil, unchecked
	}
	var skipped []string
	for _, o := range outcomes {
		if o.Err == nil && len(o.Results) == 0 {
			skipped = append(skipped, o.Subject.Name)
		}
	}
	if len(results) > 0 {
		note(results, "Not checked, since only your own Rego reads files that are no plans", skipped)
	}
	return results, unchecked
}

// note adds a notice that lists the names, if there are any.
func note[Name ~string](results []finding.Result, sentence string, names []Name) {
	const mostListed = 8
	if len(names) == 0 {
		return
	}
	last := &results[len(results)-1]
	last.Notices = append(last.Notices, sentence+": "+text.Some(names, mostListed, text.Span)+".")
}

// dropRepeatedNotices keeps a notice about the policies from following every file.
func dropRepeatedNotices(results []finding.Result) {
	seen := map[string]bool{}
	for i := range results {
		if results[i].Namespace == finding.BuiltinNamespace {
			continue
		}
		results[i].Notices = slices.DeleteFunc(results[i].Notices, func(notice string) bool {
			repeated := seen[notice]
			seen[notice] = true
			return repeated
		})
	}
}

// skipsBuiltins names the sets that go without, so that a typo gives the built-in
// findings twice and never not at all.
func (f *testFlags) skipsBuiltins(g *gate.Gate) (bool, error) {
	isUnlisted := func(policy string) bool {
		return !slices.ContainsFunc(f.skipBuiltins, func(listed string) bool { return isSameFile(policy, listed) })
	}
	if len(f.Policies) == 0 || slices.ContainsFunc(f.Policies, isUnlisted) {
		return false, nil
	}
	if len(g.Policies.Help()) == 0 {
		return false, fmt.Errorf("%s has no rules of its own, so --skip-builtins-for would leave nothing to check",
			path.Clean(f.Policies[0]))
	}
	return true, nil
}

func isSameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
