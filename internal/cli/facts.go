package cli

import (
	"context"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/gate"
)

func writeJSON[T any](w io.Writer, value T) error {
	encoder := jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(encoder, value, json.Deterministic(true))
}

func (a *app) factsCommand() *cobra.Command {
	var (
		f                  catalogFlag
		plans              planFlags
		terraformWorkspace string
	)
	cmd := &cobra.Command{
		Use:   "facts PLAN.json | DIR | -",
		Short: "Print what the rules see of a plan, or of source alone",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			g, err := f.gate()
			if err != nil {
				return err
			}
			subjects := plans.subjects(a.stdin, args, g)
			if isFolder(args[0]) {
				subjects = g.Roots(args[0], false, nil)
			}
			for subject, err := range subjects {
				if err != nil {
					return err
				}
				subject.Run.TerraformWorkspace = terraformWorkspace
				if err := a.printFacts(cmd.Context(), g, subject); err != nil {
					return subject.Wrap(err)
				}
			}
			return nil
		},
	}
	f.add(cmd.Flags())
	plans.addSource(cmd.Flags())
	cmd.Flags().StringVar(&terraformWorkspace, "terraform-workspace", "", "value of terraform.workspace")
	return cmd
}

func (a *app) printFacts(ctx context.Context, g *gate.Gate, subject gate.Subject) error {
	all, err := g.Facts(ctx, subject)
	if err != nil {
		return err
	}
	for _, facts := range all {
		if err := writeJSON(a.stdout, facts); err != nil {
			return err
		}
	}
	return nil
}
