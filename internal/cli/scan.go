package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/parallel"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/report"
	"github.com/plangate/plangate/internal/source"
)

type scanFlags struct {
	gateFlags
	get       getFlag
	output    outputFlags
	names     nameFlags
	recursive bool
	ignore    string
	values    valueFlags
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
	flags.Func("var", "`NAME=VALUE` of a root variable (repeatable)", f.values.reader(source.Var))
	flags.Func("var-file", "tfvars `file` (repeatable)", f.values.reader(source.VarFile))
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
	var (
		results []finding.Result
		unread  error
	)
	for _, o := range f.checkAll(cmd.Context(), g, search) {
		if errors.Is(o.err, source.ErrNoFiles) && !f.recursive {
			o.err = fmt.Errorf("%w; pass --recursive to look in the folders below", o.err)
		}
		results = append(results, o.results...)
		unread = errors.Join(unread, o.err)
	}
	// Atlantis judges the text alone, and must not find a pass at the start of it.
	cannotShowResults := len(results) == 0 || a.format == report.Atlantis
	if unread != nil && cannotShowResults {
		return unread
	}
	f.output.Unchecked = unread
	return errors.Join(a.finish(&f.output, results), unread)
}

func (f *scanFlags) search(paths []string) (gate.Search, error) {
	search := gate.Search{Paths: paths, Recursive: f.recursive, Values: f.values.list}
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

// check names the root in an error about a module that lies elsewhere.
func (f *scanFlags) check(ctx context.Context, g *gate.Gate, found gate.Found) ([]finding.Result, error) {
	found.Run = f.runOf(found.Root)
	results, err := g.Check(ctx, found.Subject)
	if err == nil || found.Name == "." {
		return results, err
	}
	isNamed := strings.HasPrefix(err.Error(), found.Name+"/") || strings.HasPrefix(err.Error(), found.Name+":")
	if !isNamed {
		err = fmt.Errorf("%s: %w", found.Name, err)
	}
	return nil, err
}

// runOf adds the root's path to --workspace only in a recursive scan.
func (f *scanFlags) runOf(root repo.Root) gate.Run {
	if !f.recursive {
		root.Path = ""
	}
	return f.names.runOf(root)
}

// outcome is that of one root, or of a path that led to none.
type outcome struct {
	results []finding.Result
	err     error
}

// checkAll checks the roots side by side, and returns their outcomes in order.
func (f *scanFlags) checkAll(ctx context.Context, g *gate.Gate, search gate.Search) []*outcome {
	var outcomes []*outcome
	pool := parallel.NewPool(runtime.GOMAXPROCS(0))
	for found, err := range g.Find(ctx, search) {
		o := &outcome{}
		outcomes = append(outcomes, o)
		unaffected, isUnaffected := errors.AsType[*repo.Unaffected](err)
		switch {
		case isUnaffected:
			notice := "No root module that is checked reads this file."
			o.results = []finding.Result{{Name: unaffected.File, Namespace: finding.BuiltinNamespace, Notices: []string{notice}}}
		case err != nil:
			o.err = err
		default:
			pool.Go(func() { o.results, o.err = f.check(ctx, g, found) })
		}
	}
	pool.Wait()
	return outcomes
}
