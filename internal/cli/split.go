package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/split"
	"github.com/plangate/plangate/internal/text"
)

func (a *app) splitCommand() *cobra.Command {
	var (
		f     gateFlags
		plans planFlags
		out   string
	)
	cmd := &cobra.Command{
		Use:   "split PLAN.json --out DIR",
		Short: "Write the migration out of a state that holds a cluster and its workloads",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if existing, _ := os.ReadDir(out); out == "" || len(existing) > 0 {
				return errors.New("--out must name a folder that is new or empty")
			}
			if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
				return errors.New("split needs one plan, not a folder")
			}
			g, err := f.gate(cmd.Context(), cmd.Flags())
			if err != nil {
				return err
			}
			for subject, err := range plans.subjects(a.stdin, args, g) {
				if err == nil {
					err = a.split(cmd, g, subject, out)
				}
				if err != nil {
					return subject.Blame(err)
				}
			}
			return nil
		},
	}
	f.add(cmd.Flags())
	plans.add(cmd.Flags())
	cmd.Flags().StringVar(&out, "out", "", "new or empty folder to write to")
	return cmd
}

func (a *app) split(cmd *cobra.Command, g *gate.Gate, subject gate.Subject, out string) error {
	root, facts, err := g.Trace(cmd.Context(), subject)
	if err != nil {
		return err
	}
	files, err := split.Write(root, facts, g.Settings.Catalog())
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(out, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, files[name], 0o644)); err != nil {
			return err
		}
		fmt.Fprintln(a.stdout, "wrote", text.Line(path))
	}
	_, err = fmt.Fprintf(a.stdout, "\nFollow the steps in %s.\n", text.Line(filepath.Join(out, "README.md")))
	return err
}
