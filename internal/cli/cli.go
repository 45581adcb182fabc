// Package cli is the command line. It parses flags, calls the gate and picks
// the exit code.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/report"
)

// The exit codes.
const (
	exitPass     = 0
	exitFindings = 1
	// exitFailures tells failures from warnings under --fail-on-warn.
	exitFailures  = 2
	exitUnchecked = 3
)

// version is set when a release is linked.
var version = ""

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// format is the output format, as far as it is known.
	format report.Format
	// isComment is set when the output goes into a pull request's comment.
	isComment bool
	// isPolicyCheck is set when Atlantis takes the result, which then gains the notices.
	isPolicyCheck bool
	notices       []string
	// gate is nil until a check has loaded its policies and settings.
	gate *gate.Gate
	code int
}

// Main runs the command and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, format: earlyFormat(args)}
	root := &cobra.Command{
		Use:   "plangate",
		Short: "Stop Terraform runs that would lose their Kubernetes cluster or talk to the wrong one",
		Long: "plangate stops Terraform and OpenTofu runs that would lose their Kubernetes cluster " +
			"or talk to the wrong one.\n\n" +
			"Exit codes: 0 pass, 1 findings, 3 could not check. Every flag has a PLANGATE_* variable.",
		Version:           currentVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return fillFlags(cmd) },
		RunE: func(cmd *cobra.Command, _ []string) error {
			return errors.Join(cmd.Help(), errors.New("name a command, such as `plangate test plan.json`"))
		},
	}
	root.AddCommand(
		a.recorded(a.overridable(a.testCommand())), a.overridable(a.scanCommand()),
		a.doctorCommand(), a.guardCommand(),
		a.serveCommand(), a.simulateCommand(), a.workerCommand(),
		a.verifyCommand(), a.rulesCommand(), a.factsCommand(), a.auditCommand(), a.fixCommand(), a.splitCommand(),
		a.migrateCommand(),
	)
	groupFlagsInHelp(root)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(context.Background())
	switch {
	case a.format == report.Atlantis:
		// Atlantis throws away the output of a step that exits non-zero.
		if err != nil {
			report.Error(stdout, a.format, a.forReader(err))
		}
		return exitPass
	case err != nil:
		report.Error(stderr, a.format, a.forReader(err))
		return exitUnchecked
	}
	return a.code
}

// earlyFormat finds -o atlantis without parsing, so that a bad flag before it
// is still reported in a way that blocks.
func earlyFormat(args []string) report.Format {
	for i, arg := range args {
		inOneWord := slices.Contains([]string{"-oatlantis", "-o=atlantis", "--output=atlantis"}, arg)
		followsFlag := i > 0 && (args[i-1] == "-o" || args[i-1] == "--output")
		if inOneWord || (followsFlag && arg == "atlantis") {
			return report.Atlantis
		}
	}
	return report.Text
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
