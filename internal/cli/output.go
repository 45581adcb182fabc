package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/report"
	"github.com/plangate/plangate/internal/rules"
)

// outputFlags decide what is printed, and the exit code.
type outputFlags struct {
	report.Options
	format                 string
	noColor, quiet, noFail bool
}

func (f *outputFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.format, "output", "o", string(report.Text), "output format: "+strings.Join(report.Formats(), ", "))
	flags.BoolVar(&f.noColor, "no-color", false, "never use colour")
	flags.BoolVar(&f.quiet, "quiet", false, "print nothing when the check passes")
	flags.BoolVar(&f.FailOnWarn, "fail-on-warn", false, "exit 1 on warnings and 2 on failures")
	flags.BoolVar(&f.noFail, "no-fail", false, "exit 0 on findings; exit 3 still means that nothing was checked")
	flags.BoolVar(&f.SuppressExceptions, "suppress-exceptions", false, "do not list waived findings and exceptions")
	flags.BoolVar(&f.JUnitHideMessage, "junit-hide-message", false, "leave the message out of JUnit test names")
	flags.BoolVar(&f.GitHubHidePassed, "github-hide-passed", false, "leave out GitHub groups that have no findings")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp))
}

// begin settles the format, which errors are then written in.
func (a *app) begin(f *outputFlags) error {
	format, err := report.ParseFormat(f.format)
	if err == nil {
		a.format = format
	}
	return err
}

// finish prints the results and sets the exit code.
func (a *app) finish(f *outputFlags, results []finding.Result) error {
	failed, warned := finding.Count(results, finding.Fail) > 0, finding.Count(results, finding.Warn) > 0
	switch {
	case failed && f.FailOnWarn:
		a.code = exitFailures
	case failed, warned && f.FailOnWarn:
		a.code = exitFindings
	}
	// Atlantis drops a step that prints nothing.
	silent := f.quiet && a.code == exitPass && a.format != report.Atlantis
	if f.noFail {
		a.code = exitPass
	}
	if silent {
		return nil
	}
	options, err := f.Options, error(nil)
	options.Color = !f.noColor && os.Getenv("NO_COLOR") == "" && isTerminal(a.stdout)
	if options.Help, err = rules.Help(); err != nil {
		return err
	}
	options.Version = currentVersion()
	return report.Write(a.stdout, a.format, results, options)
}
