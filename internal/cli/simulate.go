package cli

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/simulate"
	"github.com/plangate/plangate/runtask"
	"github.com/plangate/plangate/runtask/fakehcp"
)

type simulateFlags struct {
	taskFlags
	plan, workspace, organization string
}

func (a *app) simulateCommand() *cobra.Command {
	var f simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate ROOT [--plan FILE]",
		Short: "Show what the run task would say about a root module, with no account",
		Long: "Start the run task's server against a local stand-in for HCP Terraform, send it the root module at each\n" +
			"stage, and print what the run's page would show. Without --plan, only the stage before the plan is sent.",
		Example: "  plangate simulate envs/prod\n  plangate simulate envs/prod --plan plan.json --workspace prod-web",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.simulate(cmd, &f, args[0]) },
	}
	flags := cmd.Flags()
	f.add(flags)
	flags.StringVar(&f.plan, "plan", "", "the root module's plan as JSON, or - for standard input")
	flags.StringVar(&f.workspace, "workspace", "", "name of the run's workspace")
	flags.StringVar(&f.organization, "organization", "", "name of the run's organization")
	return cmd
}

func (a *app) simulate(cmd *cobra.Command, f *simulateFlags, root string) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	run, err := f.run(a.stdin, root)
	if err != nil {
		return err
	}
	config := runtask.Config{Logger: slog.New(slog.DiscardHandler)}
	pool, err := f.startWorkers(ctx, cmd.Flags(), &config)
	if err != nil {
		return err
	}
	defer pool.Close()

	// The page shows only "failed", but the exit code tells a run that was not checked.
	var unchecked error
	verdictOn := config.Unchecked
	config.Unchecked = func(run runtask.Details, cause error) runtask.Verdict {
		verdict := verdictOn(run, cause)
		if !verdict.Passed {
			unchecked = fmt.Errorf("%s: %w", run.Stage, cause)
		}
		return verdict
	}
	stages, err := simulate.Run(ctx, config, run)
	if err != nil {
		return err
	}
	for _, stage := range stages {
		if stage.Failed() {
			a.code = exitFindings
		}
	}
	return errors.Join(simulate.Write(a.stdout, stages), unchecked)
}

func (f *simulateFlags) run(stdin io.Reader, root string) (run fakehcp.Spec, err error) {
	run = fakehcp.Spec{Workspace: f.workspace, Organization: f.organization}
	switch f.plan {
	case "":
	case "-":
		run.Plan, err = io.ReadAll(stdin)
	default:
		run.Plan, err = os.ReadFile(f.plan)
	}
	if err != nil {
		return run, fmt.Errorf("--plan: %w", err)
	}
	run.Archive, run.WorkingDirectory, err = simulate.Pack(root)
	return run, err
}
