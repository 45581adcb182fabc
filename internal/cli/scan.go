package cli

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/source"
)

type scanFlags struct {
	gateFlags
	get                getFlag
	output             outputFlags
	names              nameFlags
	recursive          bool
	ignore             string
	terraformWorkspace string
	values             valueFlags
}

// valueFlags keeps --var and --var-file in one list, since the last one wins.
type valueFlags struct {
	list []source.Values
	// err is kept from the flag library, which would quote a value that may be a secret.
	err error
}

func (v *valueFlags) reader(read func(string) (source.Values, error)) func(string) error {
	return func(argument string) error {
		values, err := read(argument)
		v.list = append(v.list, values)
		v.err = errors.Join(v.err, err)
		return nil
	}
}

func (a *app) scanCommand() *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "scan [DIR | FILE]...",
		Short: "Check root modules and Terragrunt units from their source alone",
		Long: "Check root modules and Terragrunt units from their source alone. None of their code is run.\n" +
			"A file stands for the roots that it affects.",
		Example: "  plangate scan envs/prod --var-file prod.tfvars\n" +
			"  plangate scan --recursive\n" +
			"  plangate scan modules/app/main.tf",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(a.begin(&f.output), f.values.err); err != nil {
				return err
			}
			return a.scan(cmd, &f, args)
		},
	}
	flags := cmd.Flags()
	f.add(flags)
	f.get.add(flags)
	f.output.add(cmd)
	f.names.add(flags)
	flags.BoolVarP(&f.recursive, "recursive", "r", false, "check every root module in and below the folder")
	flags.StringVar(&f.ignore, "ignore", "", "regular expression of paths to leave out of the search for roots")
	flags.StringVar(&f.terraformWorkspace, "terraform-workspace", "",
		"value of terraform.workspace; it also chooses the environment of that name")
	flags.Func("var", "`NAME=VALUE` of a root variable (repeatable)", f.values.reader(source.Var))
	flags.Func("var-file", "tfvars `file` to check with, in place of every environment's (repeatable)",
		f.values.reader(source.VarFile))
	return cmd
}

// scan goes on past a root that cannot be read, and reports it at the end.
func (a *app) scan(cmd *cobra.Command, f *scanFlags, paths []string) error {
	g, err := f.gate(cmd.Context(), cmd.Flags())
	if err != nil {
		return err
	}
	a.gate = g
	cleanUp, err := f.get.apply(g)
	if err != nil {
		return err
	}
	defer cleanUp()
	search, err := f.search(paths)
	if err != nil {
		return err
	}
	search.HasVarFile = cmd.Flags().Changed("var-file")
	outcomes := g.CheckAll(cmd.Context(), g.Find(cmd.Context(), search), nil)
	for _, o := range outcomes {
		if errors.Is(o.Err, source.ErrNoFiles) && !f.recursive {
			o.Err = fmt.Errorf("%w; pass --recursive to look in the folders below", o.Err)
		}
	}
	results, unchecked := gate.Join(outcomes)
	return a.finishPartly(&f.output, results, unchecked)
}

func (f *scanFlags) search(paths []string) (gate.Search, error) {
	search := gate.Search{
		Paths: paths, Recursive: f.recursive, Values: f.values.list, Run: f.names.unplaced(), Naming: f.names.naming(),
	}
	search.Run.TerraformWorkspace = f.terraformWorkspace
	if len(paths) == 0 {
		search.Paths = []string{"."}
	}
	if f.ignore == "" {
		return search, nil
	}
	var err error
	search.Ignore, err = regexp.Compile(f.ignore)
	if err != nil {
		return search, fmt.Errorf("--ignore: %w", err)
	}
	return search, nil
}
