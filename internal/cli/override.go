package cli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/report"
)

// overridable lets an override or the advisory list cover an error that comes before the
// gate has the subject, such as a missing plan or a policy that does not compile.
func (a *app) overridable(cmd *cobra.Command) *cobra.Command {
	command := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cause := command(cmd, args)
		if cause == nil || !cmd.Flags().Changed("settings") {
			return cause
		}
		g, err := a.gateAfterError(flagValue(cmd.Flags(), "settings"))
		if err != nil {
			return cause
		}
		run, ok := soleRun(cmd, args)
		if !ok {
			return withContact(cause, g.Settings.Contact, "")
		}
		results, err := g.Unchecked(gate.Subject{Name: run.Workspace, Run: run}, cause)
		if err != nil {
			return withContact(err, g.Settings.Contact, run.Workspace)
		}
		a.code = exitPass
		return report.Write(a.stdout, a.format, results, a.sign(report.Options{Comment: a.isComment}, results))
	}
	return cmd
}

// soleRun names the workspace that a command is about. It reports false if there
// may be several, since an override for one must not hide another's error.
func soleRun(cmd *cobra.Command, args []string) (gate.Run, bool) {
	flags := cmd.Flags()
	names := nameFlags{
		repository:   flagValue(flags, "repository"),
		workspace:    flagValue(flags, "workspace"),
		organization: flagValue(flags, "organization"),
	}
	isScan := cmd.Name() == "scan"
	dir, isOne := soleFolder(args, isScan)
	// Without a search for roots, --workspace gives every plan the same name.
	namedAlike := !isScan && names.workspace != ""
	if (!isOne && !namedAlike) || flagValue(flags, "recursive") == "true" {
		return gate.Run{}, false
	}
	root, err := repo.NewFinder(cmd.Context(), catalog.Builtin(), nil).Open(cmp.Or(flagValue(flags, "source"), dir))
	if err != nil {
		return names.unplaced(), true
	}
	return names.runOf(root), true
}

// soleFolder returns the one folder that the arguments are, or that they are files in.
func soleFolder(args []string, areFolders bool) (string, bool) {
	dir := "."
	for i, arg := range args {
		if isFolder(arg) != areFolders {
			return dir, false
		}
		if !areFolders {
			arg = filepath.Dir(arg)
		}
		if i > 0 && arg != dir {
			return dir, false
		}
		dir = arg
	}
	return dir, true
}

// gateAfterError reads the settings again if the check did not get as far as its
// gate. It leaves out the policies, which may be the cause.
func (a *app) gateAfterError(settingsFile string) (*gate.Gate, error) {
	if a.gate != nil {
		return a.gate, nil
	}
	return (&catalogFlag{settings: settingsFile}).gate()
}

func withContact(cause error, contact, workspace string) error {
	if contact == "" {
		return cause
	}
	return fmt.Errorf("%w\n%s", cause, report.HelpAdvice(contact, workspace))
}

// flagValue returns "" if the command has no such flag.
func flagValue(flags *pflag.FlagSet, name string) string {
	if flag := flags.Lookup(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}
