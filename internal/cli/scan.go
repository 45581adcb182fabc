package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/report"
	"github.com/plangate/plangate/internal/source"
)

type scanFlags struct {
	gateFlags
	output    outputFlags
	recursive bool
	workspace string
	values    []source.Values
}

// valuesFlag keeps --var and --var-file in one list, since the last one wins.
type valuesFlag struct {
	into *[]source.Values
	read func(string) (source.Values, error)
	// failed keeps the flag library from quoting a value, which may be a secret.
	failed *error
}

func (v valuesFlag) String() string { return "" }
func (v valuesFlag) Type() string   { return "string" }

func (v valuesFlag) Set(argument string) error {
	values, err := v.read(argument)
	*v.into, *v.failed = append(*v.into, values), errors.Join(*v.failed, err)
	return nil
}

func (a *app) scanCommand() *cobra.Command {
	var (
		f         scanFlags
		badValues error
	)
	cmd := &cobra.Command{
		Use:     "scan [DIR...]",
		Short:   "Check root modules from their source alone",
		Long:    "Check root modules from their source alone. Nothing is run and nothing is downloaded.",
		Example: "  plangate scan envs/prod --var-file prod.tfvars\n  plangate scan --recursive",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(a.begin(&f.output), badValues); err != nil {
				return err
			}
			return a.scan(cmd, &f, args)
		},
	}
	flags := cmd.Flags()
	f.add(flags)
	f.output.add(cmd)
	addWorkspace(flags, &f.workspace)
	flags.BoolVarP(&f.recursive, "recursive", "r", false, "check every root module in and below the folder")
	flags.Var(valuesFlag{&f.values, source.Var, &badValues}, "var", "NAME=VALUE of a root variable (repeatable)")
	flags.Var(valuesFlag{&f.values, source.VarFile, &badValues}, "var-file", "tfvars file (repeatable)")
	return cmd
}

// scan goes on past a root that cannot be read, and reports it at the end.
func (a *app) scan(cmd *cobra.Command, f *scanFlags, dirs []string) error {
	g, err := f.gate(cmd.Context(), cmd.Flags())
	if err != nil {
		return err
	}
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	var (
		results []finding.Result
		unread  error
	)
	for _, dir := range dirs {
		for subject, err := range g.Roots(dir, f.recursive, f.values) {
			var found []finding.Result
			if subject.Run = runOf(f.workspace); err == nil {
				if f.recursive && f.workspace != "" {
					inner, _ := filepath.Rel(dir, subject.Name)
					subject.Run = runOf(f.workspace + "/" + filepath.ToSlash(inner))
				}
				found, err = g.Check(cmd.Context(), subject)
			}
			if errors.Is(err, source.ErrNoFiles) && !f.recursive {
				err = fmt.Errorf("%w; pass --recursive to look in the folders below", err)
			}
			results, unread = append(results, found...), errors.Join(unread, err)
		}
	}
	if unread != nil && (len(results) == 0 || a.format == report.Atlantis) {
		return unread
	}
	return errors.Join(a.finish(&f.output, results), unread)
}
