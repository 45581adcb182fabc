package cli

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/migrate"
)

func (a *app) migrateCommand() *cobra.Command {
	options := migrate.Options{Stdin: a.stdin, Stdout: a.stdout}
	cmd := &cobra.Command{
		Use:   "migrate DIR",
		Short: "Move the workloads of a split to their own state",
		Long: "Move the workloads of a split to their own state, in every environment.\n" +
			"DIR is the folder that `plangate split` wrote. Run this in the repository, with its patch applied.\n" +
			"It plans both halves first, asks before it writes a state, and applies nothing.",
		Example: "  plangate migrate ../migration --dry-run\n" +
			"  plangate migrate ../migration --environment staging --rollback",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Dir = args[0]
			return a.migrate(cmd, options)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.DryRun, "dry-run", false, "plan and count, and write no state")
	flags.BoolVar(&options.Yes, "yes", false, "do not ask before writing")
	flags.BoolVar(&options.Rollback, "rollback", false, "move the workloads back to the old state")
	flags.StringVar(&options.Environment, "environment", "", "take only this environment or workspace")
	flags.BoolVar(&options.Selected, "selected", false, "take only the backend and workspace selected in the old root")
	flags.StringArrayVar(&options.VarFiles, "var-file", nil, "variable file, as for plan in the old root (repeatable)")
	flags.StringArrayVar(&options.Backend, "backend-config", nil, "KEY=VALUE or file for the old root's init (repeatable)")
	flags.StringArrayVar(&options.NewBackend, "new-backend-config", nil, "the same for the new root (repeatable)")
	flags.DurationVar(&options.LockTimeout, "lock-timeout", 5*time.Minute, "how long to wait for a state's lock")
	cmd.MarkFlagsMutuallyExclusive("environment", "selected")
	return cmd
}

func (a *app) migrate(cmd *cobra.Command, options migrate.Options) error {
	// An interrupt lets the running command end, free its lock and be counted.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := migrate.Run(ctx, options)
	if errors.Is(err, migrate.ErrDiffers) || errors.Is(err, migrate.ErrDeclined) {
		a.code = exitFindings
		return nil
	}
	return err
}
