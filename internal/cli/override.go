package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/report"
	"github.com/plangate/plangate/internal/settings"
)

// overridable lets an override cover an error that comes before the gate has the
// subject, such as a missing plan or a policy that does not compile.
func (a *app) overridable(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cause := run(cmd, args)
		// Several roots have names of their own, and the gate has judged each.
		severalRoots := cmd.Name() == "scan" && (len(args) > 1 || flagValue(cmd.Flags(), "recursive") == "true")
		if cause == nil || severalRoots {
			return cause
		}
		return a.override(cmd.Flags(), cause)
	}
	return cmd
}

// override reads the settings again, without the policies, which may be the cause.
func (a *app) override(flags *pflag.FlagSet, cause error) error {
	known, err := knownRules(nil)
	if err != nil {
		return cause
	}
	known.OtherSets = true
	s, err := settings.Load(flagValue(flags, "settings"), known)
	if err != nil {
		return cause
	}
	names := nameFlags{workspace: flagValue(flags, "workspace")}
	run := names.unplaced()
	run.Organization = flagValue(flags, "organization")
	results, err := (&gate.Gate{Settings: s}).Unchecked(gate.Subject{Name: run.Workspace, Run: run}, cause)
	if err != nil {
		return err
	}
	a.code = exitPass
	return report.Write(a.stdout, a.format, results, report.Options{Version: currentVersion()})
}

// flagValue returns "" if the command has no such flag.
func flagValue(flags *pflag.FlagSet, name string) string {
	if flag := flags.Lookup(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}
