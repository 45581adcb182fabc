package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/task"
	"github.com/plangate/plangate/runtask"
	"github.com/plangate/plangate/runtask/worker"
)

const workerCommandName = "worker"

// workerCommand is what the server starts its worker processes with.
func (a *app) workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    workerCommandName,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return worker.Serve(cmd.Context(), a.stdin, a.stdout, &gateWorker{})
		},
	}
}

// workerSetup holds the policies themselves, so that a worker that starts later
// does not read files that have changed.
func workerSetup(policies *custom.Policies) ([]byte, error) {
	if policies == nil {
		return json.Marshal(custom.Options{})
	}
	options, err := policies.Frozen()
	if err != nil {
		return nil, err
	}
	return json.Marshal(options)
}

// gateWorker is the gate inside a worker process.
type gateWorker struct{ gate gate.Gate }

func (w *gateWorker) Setup(_ context.Context, config []byte) (err error) {
	rules.Prepare()
	w.gate.Settings = &settings.Settings{}
	var options custom.Options
	if err := json.Unmarshal(config, &options); err != nil || len(options.Policies) == 0 {
		return err
	}
	w.gate.Policies, err = custom.Load(options)
	return err
}

func (w *gateWorker) UseSettings(content []byte) error {
	known, err := knownRules(w.gate.Policies)
	if err != nil {
		return err
	}
	parsed, err := settings.Parse("settings", content, known)
	if err != nil {
		return err
	}
	w.gate.Settings = parsed
	return nil
}

func (w *gateWorker) Check(ctx context.Context, run runtask.Run) (runtask.Verdict, error) {
	return task.Check(ctx, &w.gate, run)
}
