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

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/split"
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
		Use:   "split ROOT|PLAN.json --out DIR",
		Short: "Write the patch and the scripts that give a cluster's workloads a state of their own",
		Long: "Write the patch and the scripts that give a cluster's workloads a state of their own.\n" +
			"None of your files is edited, and nothing is run.",
		Example: "  plangate split envs/prod --out ../migration\n  plangate split plan.json --method import --out migration",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.split(cmd, &f, args[0]) },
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

func (a *app) split(cmd *cobra.Command, f *splitFlags, input string) error {
	request, err := f.request()
	if err != nil {
		return err
	}
	g, err := f.gate()
	if err != nil {
		return err
	}
	request.Catalog = g.Settings.Catalog()
	if isFolder(input) {
		err = readSplitSource(cmd.Context(), g, input, &request)
	} else {
		err = a.readSplitPlan(cmd.Context(), g, &f.plans, input, &request)
	}
	if err != nil {
		return err
	}
	files, err := split.Write(cmd.Context(), request)
	if err != nil {
		return err
	}
	if err := a.writeSplit(f.out, files); err != nil {
		return err
	}
	readme := text.Line(filepath.Join(f.out, "README.md"))
	_, err = fmt.Fprintf(a.stdout, "\n%sFollow the steps in %s.\n", whyNoPatch(request, files), readme)
	return err
}

// whyNoPatch returns a line for a split that leaves the code to the user, and otherwise nothing.
func whyNoPatch(request split.Request, files split.Files) string {
	switch {
	case files[split.PatchFile] != nil:
		return ""
	case request.Dir == "":
		return "These are steps for an import, with no patch. A patch needs plain Terraform source that matches the plan.\n"
	}
	return "No patch could be written, and the README says why.\n"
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

func readSplitSource(ctx context.Context, g *gate.Gate, dir string, request *split.Request) error {
	root, err := repo.NewFinder(ctx, request.Catalog, nil).Open(dir)
	if err != nil {
		return err
	}
	if assemblies, err := root.Assemblies(); err != nil || len(assemblies) > 0 {
		return cmp.Or(err, split.ErrTerragrunt)
	}
	request.Dir = dir
	request.SourceFacts, err = g.TraceSource(ctx, gate.Source{Reader: root.Sources, Dir: root.Dir})
	return err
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
	err := readSplitSource(ctx, g, cmp.Or(plans.source, filepath.Dir(name)), request)
	if errors.Is(err, split.ErrTerragrunt) && request.Method != split.ByState {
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
