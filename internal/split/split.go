// Package split writes the way out of a state that holds both a cluster and its
// workloads. It edits none of the user's files, and writes no secret from a plan
// and nothing from a file that git ignores or filters.
//
// Package graph decides what moves, rewrite writes the code, and tree makes that a patch. The
// objects follow by package migrate, which reads the manifest written here, or by package imports.
package split

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/split/imports"
	"github.com/plangate/plangate/internal/split/rewrite"
	"github.com/plangate/plangate/internal/split/unit"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/internal/tree"
)

// Method is how the objects get from one state to the other.
type Method string

// The methods.
const (
	// ByState moves each object's entry, so that neither plan changes anything.
	ByState Method = "state"
	// ByImport has the old root forget the objects and the new one import them.
	ByImport Method = "import"
)

// Request is some mixed root modules, and what the user has chosen for them.
type Request struct {
	Catalog *catalog.Catalog
	// Roots are in one repository. There is none for a plan without source, and one for a plan with it.
	Roots []Root
	// Fixes are edits that the roots already show, and that the patch must make too.
	Fixes tree.Changes
	// Notes say what those edits ask of the user.
	Notes []string
	// Plan and PlanFacts are nil for source alone.
	Plan      *model.Root
	PlanFacts *trace.Facts
	// Check returns the gate's findings for a root of the patched repository.
	Check func(repo.Root) ([]finding.Result, error)

	// Method is empty for the best one that the input allows.
	Method Method
	// Out and NewRoot are folders on disk. NewRoot may be empty.
	Out, NewRoot string
	// Backend and NewBackend hold the values of --backend-config and --new-backend-config.
	Backend, NewBackend []string
}

// PatchFile is the patch's name in the output folder. The import method may do without one.
const PatchFile = manifest.PatchFile

// Files maps a slash-separated path in the output folder to its content.
type Files = imports.Files

// NeedsValues reports whether the import method may read a resource's attributes from a
// plan. Where it is only the fallback, there is no source and only workloads move.
func NeedsValues(r addr.Resource, method Method, known *catalog.Catalog) bool {
	mayMove := method == ByImport || known.Provider(r.ImpliedProvider()) != nil
	return mayMove && len(catalog.BuiltinMigration().Import(r.Type).IDs) > 0
}

// Write returns the files that make up the split, and what the user should know before reading them.
func Write(ctx context.Context, request Request) (files Files, notes []string, err error) {
	switch {
	case len(request.Roots) == 0 && request.Method == ByState:
		return nil, nil, errors.New("moving the state needs the root module's source, and none that matches the plan " +
			"was found; name the module's folder in the plan's place, or pass --source")
	case len(request.Roots) == 0:
		files, err = imports.FromPlan(request.Plan, request.PlanFacts, request.Catalog, nil)
		return files, []string{"These are steps for an import, with no patch. " +
			"A patch needs plain Terraform source that matches the plan."}, err
	case request.Method == ByImport && request.Plan == nil:
		return nil, nil, errors.New("--method import needs a plan, which holds the objects' IDs; name the plan, " +
			"and pass --source if it is not in the root module's folder")
	case len(request.Roots) > 1 && (request.NewRoot != "" || len(request.Backend)+len(request.NewBackend) > 0):
		return nil, nil, errors.New("--new-root, --backend-config and --new-backend-config describe one root; " +
			"leave them out to split several")
	}
	files, notes, err = fromSource(ctx, request)
	// An import needs no patch, so a refusal of the patch leaves the steps to take by hand.
	canDoWithout := err != nil && !errors.Is(err, graph.ErrCycle) && ctx.Err() == nil
	isUnitsPlan := request.Method == "" && request.Plan != nil && errors.Is(err, unit.ErrRefused)
	if isUnitsPlan || (request.Method == ByImport && canDoWithout) {
		files, err = imports.FromPlan(request.Plan, request.PlanFacts, request.Catalog, err)
		return files, []string{"No patch could be written, and the README says why."}, err
	}
	return files, notes, err
}

// sourceSplit is a split whose code can be written.
type sourceSplit struct {
	Request
	repository *repo.Repository
	work       *tree.WorkTree
	graphs     []*graph.Graph
}

func fromSource(ctx context.Context, request Request) (Files, []string, error) {
	s := sourceSplit{Request: request, repository: request.Roots[0].WithIgnored()}
	var roots []graph.Root
	for _, root := range request.Roots {
		if root.Top != s.repository.Top {
			return nil, nil, fmt.Errorf("%s and %s are in different repositories, and one patch cannot change both",
				request.Roots[0].Name(), root.Name())
		}
		roots = append(roots, root.forGraph(ctx, request.PlanFacts))
	}
	var err error
	if s.work, err = s.repository.WorkTree(ctx); err != nil {
		return nil, nil, err
	}
	defer s.work.Close()
	s.work.Pending = request.Fixes
	options := graph.Options{Catalog: request.Catalog, Imports: request.Method == ByImport}
	if s.graphs, err = graph.Split(ctx, roots, options); err != nil {
		return nil, nil, err
	}
	write := s.byState
	if request.Method == ByImport {
		write = s.byImport
	}
	files, p, err := write(ctx)
	if err != nil {
		return nil, nil, err
	}
	files[PatchFile], err = s.work.Patch(ctx, p.Changes)
	return files, slices.Concat(request.Notes, p.notes()), err
}

func (s sourceSplit) writeCode(ctx context.Context, pins map[string]string) (*page, error) {
	options := rewrite.Options{Backend: s.Backend, NewBackend: s.NewBackend, Pins: pins}
	if s.NewRoot != "" {
		var err error
		if options.NewRoot, err = s.work.Path(s.NewRoot); err != nil {
			return nil, fmt.Errorf("--new-root: %w", err)
		}
	}
	var roots []rewrite.Root
	for i, g := range s.graphs {
		isOpenTofu := s.Roots[i].isOpenTofu(g) || (s.Plan != nil && s.Plan.Plan.OpenTofu)
		roots = append(roots, rewrite.Root{Graph: g, OpenTofu: isOpenTofu})
		if u := s.Roots[i].unit; u != nil {
			roots[i].Unit = u.Unit
		}
	}
	patch, err := rewrite.Write(ctx, s.work, s.repository, roots, options)
	if err != nil {
		return nil, err
	}
	if err := s.writeUnits(ctx, patch); err != nil {
		return nil, err
	}
	p := &page{Patch: patch, Out: s.work.FromTop(s.Out)}
	for i, result := range patch.Results {
		if err := s.graphs[i].Verify(ctx, patch.Changes, result.Old, result.New); err != nil {
			return nil, err
		}
		p.Roots = append(p.Roots, newSection(roots[i], result))
	}
	return p, p.findFailures(s.repository.After(patch.Changes), s.Check)
}

// writeUnits adds the configuration of the units, which then stand for their modules in the results.
func (s sourceSplit) writeUnits(ctx context.Context, patch *rewrite.Patch) error {
	moved := unit.Moved{}
	for i, root := range s.Roots {
		if root.unit == nil {
			continue
		}
		if err := root.unit.Write(ctx, s.work, s.graphs[i], patch); err != nil {
			return err
		}
		patch.Results[i].Old = root.unit.Dir
		patch.Results[i].New = root.unit.NewDir
		moved[root.Dir] = s.graphs[i].MovedOutputs()
	}
	return unit.RepointReaders(s.repository, s.work, patch, moved)
}

func (s sourceSplit) byState(ctx context.Context) (Files, *page, error) {
	p, err := s.writeCode(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	files := Files{}
	for _, name := range []string{"README.md", "migrate.sh", "rollback.sh"} {
		if files[name], err = p.render(name); err != nil {
			return nil, nil, err
		}
	}
	files[manifest.File], err = p.manifest().Encode()
	return files, p, err
}

func (s sourceSplit) byImport(ctx context.Context) (Files, *page, error) {
	if s.Roots[0].unit != nil {
		return nil, nil, errors.New("for a Terragrunt unit, split writes a patch only with --method state")
	}
	adoption, err := imports.FromMoves(s.Plan, s.graphs[0])
	if err != nil {
		return nil, nil, err
	}
	p, err := s.writeCode(ctx, adoption.Pins())
	if err != nil {
		return nil, nil, err
	}
	root := p.Results[0]
	adoption.SetPinned(root.Pinned)
	p.Adoption = adoption
	files := adoption.Files()
	s.addToPatch(p.Changes, root.New, "imports.tf", files["new/imports.tf"])
	s.addToPatch(p.Changes, root.Old, "removed.tf", files["old/removed.tf"])
	files["new/providers.tf"] = root.Providers
	files["README.md"], err = p.render("import.md")
	return files, p, err
}

// addToPatch adds a file to a root, under another name if the root has one of that name.
// The content is nil where a script takes the file's place.
func (s sourceSplit) addToPatch(changes tree.Changes, root, name string, content []byte) {
	if content == nil {
		return
	}
	target := path.Join(root, name)
	if changes[target] != nil || s.work.Exists(target) {
		target = path.Join(root, "split_"+name)
	}
	changes.Write(target, content)
}
