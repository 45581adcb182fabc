package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/fix"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/split"
	"github.com/plangate/plangate/internal/split/unit"
	"github.com/plangate/plangate/internal/text"
)

type splitFlags struct {
	catalogFlag
	plans                planFlags
	out, newRoot, method string
	backend, newBackend  []string
}

func (a *app) splitCommand() *cobra.Command {
	var f splitFlags
	cmd := &cobra.Command{
		Use:   "split ROOT...|PLAN.json --out DIR",
		Short: "Write the patch that gives a cluster's workloads a state of their own",
		Long: "Write the patch that gives a cluster's workloads a state of their own.\n" +
			"None of your files is edited, and nothing is run.",
		Example: "  plangate split envs/dev envs/prod --out ../migration\n" +
			"  plangate split plan.json --method import --out migration",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.split(cmd, &f, args) },
	}
	flags := cmd.Flags()
	f.add(flags)
	f.plans.addSource(flags)
	flags.StringVar(&f.out, "out", "", "new or empty folder to write to")
	flags.StringVar(&f.newRoot, "new-root", "", "folder of the new root module (default: ROOT-workloads)")
	flags.StringVar(&f.method, "method", "", "state, or import (default: state, and import for a plan without source)")
	flags.StringArrayVar(&f.backend, "backend-config", nil, "KEY=VALUE or file that completes the backend (repeatable)")
	flags.StringArrayVar(&f.newBackend, "new-backend-config", nil, "KEY=VALUE or file for the new backend (repeatable)")
	return cmd
}

func (a *app) split(cmd *cobra.Command, f *splitFlags, inputs []string) error {
	ctx := cmd.Context()
	request, err := f.request()
	if err != nil {
		return err
	}
	g, err := f.gate()
	if err != nil {
		return err
	}
	request.Catalog = g.Settings.Catalog()
	request.Check = func(root repo.Root) ([]finding.Result, error) { return g.Check(ctx, gate.Search{}.SubjectOf(root)) }
	if len(inputs) == 1 && !isFolder(inputs[0]) {
		err = a.readSplitPlan(ctx, g, &f.plans, inputs[0], &request)
	} else {
		err = readSplitSource(ctx, g, inputs, &request)
	}
	if err != nil {
		return err
	}
	files, notes, err := split.Write(ctx, request)
	if err != nil {
		return err
	}
	if err := a.writeSplit(f.out, files); err != nil {
		return err
	}
	notes = append(notes, "Follow the steps in "+text.Line(filepath.Join(f.out, "README.md"))+".")
	_, err = fmt.Fprintf(a.stdout, "\n%s\n", strings.Join(notes, "\n"))
	return err
}

func (f *splitFlags) request() (request split.Request, err error) {
	request = split.Request{Method: split.Method(f.method), Out: f.out, NewRoot: f.newRoot}
	if existing, _ := os.ReadDir(f.out); f.out == "" || len(existing) > 0 {
		return request, errors.New("--out must name a folder that is new or empty")
	}
	if !slices.Contains([]split.Method{"", split.ByState, split.ByImport}, request.Method) {
		return request, fmt.Errorf("--method must be %s or %s", split.ByState, split.ByImport)
	}
	request.Backend = f.backend
	request.NewBackend = f.newBackend
	return request, nil
}

func readSplitSource(ctx context.Context, g *gate.Gate, dirs []string, request *split.Request) error {
	finder := repo.NewFinder(ctx, request.Catalog, nil)
	for _, dir := range dirs {
		if !isFolder(dir) {
			return fmt.Errorf("%s is not a folder; name the folders of root modules, or one plan", dir)
		}
		root, err := split.Open(finder, dir)
		if err != nil {
			return err
		}
		isSame := func(other split.Root) bool { return other.Top == root.Top && other.Dir == root.Dir }
		if !slices.ContainsFunc(request.Roots, isSame) {
			request.Roots = append(request.Roots, root)
		}
	}
	if err := fixWrittenKubeconfigs(ctx, g, request); err != nil {
		return err
	}
	for i := range request.Roots {
		root := &request.Roots[i]
		var err error
		root.Facts, err = g.TraceSource(ctx, gate.Source{Reader: root.Sources, Dir: root.Dir, Root: &root.Root})
		if err != nil {
			return err
		}
	}
	return nil
}

// fixWrittenKubeconfigs connects providers to the source of a kubeconfig that their state
// writes. The file would otherwise be on the runner of the other root.
func fixWrittenKubeconfigs(ctx context.Context, g *gate.Gate, request *split.Request) error {
	first := request.Roots[0]
	if slices.ContainsFunc(request.Roots, func(root split.Root) bool { return root.Top != first.Top }) {
		return nil
	}
	for _, root := range request.Roots {
		result, err := g.Fix(ctx, gate.Search{}.SubjectOf(root.Root), request.Fixes, fix.Options{OnlyWritten: true})
		if err != nil {
			return err
		}
		request.Fixes = result.Changes
		request.Notes = append(request.Notes, result.Notes...)
	}
	if len(request.Fixes) == 0 {
		return nil
	}
	changed := first.Repository.After(request.Fixes)
	for i, root := range request.Roots {
		var err error
		request.Roots[i], err = root.After(changed)
		if err != nil {
			return err
		}
	}
	return nil
}

// readSplitPlan takes the plan's source too, where that is found and is what the plan was made from.
func (a *app) readSplitPlan(
	ctx context.Context, g *gate.Gate, plans *planFlags, name string, request *split.Request,
) error {
	keep := func(r addr.Resource) bool { return split.NeedsValues(r, request.Method, request.Catalog) }
	for subject, err := range plans.subjects(a.stdin, []string{name}, g) {
		if err == nil {
			request.Plan, request.PlanFacts, err = g.TracePlan(ctx, subject, keep)
		}
		if err != nil {
			return subject.Wrap(err)
		}
	}
	if module := request.Plan.Module; module == nil || module.Basis != model.FromSource {
		if plans.source != "" && request.Method != split.ByImport && len(request.PlanFacts.Groups) > 0 {
			return fmt.Errorf("the plan was not made from the source now in %s; name that folder in its place", plans.source)
		}
		return nil
	}
	err := readSplitSource(ctx, g, []string{cmp.Or(plans.source, filepath.Dir(name))}, request)
	if errors.Is(err, unit.ErrRefused) && request.Method != split.ByState {
		return nil
	}
	return err
}

func (a *app) writeSplit(out string, files split.Files) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		target := filepath.Join(out, name)
		mode := fs.FileMode(0o644)
		if path.Ext(name) == ".sh" {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(target, files[name], mode); err != nil {
			return err
		}
		fmt.Fprintln(a.stdout, "wrote", text.Line(target))
	}
	return nil
}
