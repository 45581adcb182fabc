// Package split writes the way out of a state that holds both a cluster and its
// workloads. It edits none of the user's files, and writes no secret from a plan
// and nothing from a file that git ignores or filters.
//
// Package graph decides what moves, rewrite writes the code, and repository makes
// that a patch. The objects follow by package migrate, which reads the manifest written here,
// or by package imports.
package split

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"text/template"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/split/imports"
	"github.com/plangate/plangate/internal/split/rewrite"
	"github.com/plangate/plangate/internal/text"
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

// ErrTerragrunt refuses a unit, whose backend and providers are not in its own files.
var ErrTerragrunt = errors.New("this is a Terragrunt unit, and split cannot write a second one; " +
	"pass the unit's plan, for the steps to take by hand")

// Request is a mixed root module, and what the user has chosen for it.
type Request struct {
	Catalog *catalog.Catalog
	// Dir is the root module's folder on disk. It is empty for a plan without source.
	Dir string
	// SourceFacts come from the source, and are empty without it.
	SourceFacts []*trace.Facts
	// Plan and PlanFacts are nil for source alone.
	Plan      *model.Root
	PlanFacts *trace.Facts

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

// Write returns the files that make up the split.
func Write(ctx context.Context, request Request) (Files, error) {
	switch {
	case request.Dir == "" && request.Method == ByState:
		return nil, errors.New("moving the state needs the root module's source, and none that matches the plan " +
			"was found; name the module's folder in the plan's place, or pass --source")
	case request.Dir == "":
		return imports.FromPlan(request.Plan, request.PlanFacts, request.Catalog, nil)
	case request.Method == ByImport && request.Plan == nil:
		return nil, errors.New("--method import needs a plan, which holds the objects' IDs; name the plan, " +
			"and pass --source if it is not in the root module's folder")
	}
	files, err := fromSource(ctx, request)
	// An import needs no patch, so a refusal of the patch leaves the steps to take by hand.
	canDoWithout := err != nil && !errors.Is(err, graph.ErrCycle) && ctx.Err() == nil
	if request.Method == ByImport && canDoWithout {
		return imports.FromPlan(request.Plan, request.PlanFacts, request.Catalog, err)
	}
	return files, err
}

// sourceSplit is a split whose code can be written.
type sourceSplit struct {
	Request
	repo  *tree.WorkTree
	graph *graph.Graph
}

func fromSource(ctx context.Context, request Request) (Files, error) {
	repo, dir, err := tree.OpenWorkTree(ctx, request.Dir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	s := sourceSplit{Request: request, repo: repo}

	sources := source.NewReader(repo.Tree, request.Catalog)
	root := graph.Root{Dir: dir, Facts: request.SourceFacts}
	root.Read = func(dir string, changes tree.Changes) (*model.Root, error) {
		reading, err := sources.In(repo.After(changes)).Read(ctx, dir, source.Options{OpenTofu: true})
		return reading.Root, err
	}
	if request.PlanFacts != nil {
		root.Facts = slices.Concat([]*trace.Facts{request.PlanFacts}, root.Facts)
	}
	options := graph.Options{Catalog: request.Catalog, Imports: request.Method == ByImport}
	graphs, err := graph.Split(ctx, []graph.Root{root}, options)
	if err != nil {
		return nil, err
	}
	s.graph = graphs[0]
	if request.Method == ByImport {
		return s.byImport(ctx)
	}
	return s.byState(ctx)
}

func (s sourceSplit) writeCode(ctx context.Context, pins map[string]string) (*page, error) {
	options := rewrite.Options{Backend: s.Backend, NewBackend: s.NewBackend, Pins: pins}
	if s.NewRoot != "" {
		var err error
		if options.NewRoot, err = s.repo.Path(s.NewRoot); err != nil {
			return nil, fmt.Errorf("--new-root: %w", err)
		}
	}
	result, err := rewrite.Write(ctx, s.repo, s.graph, options)
	if err != nil {
		return nil, err
	}
	if err := s.graph.Verify(ctx, result.Changes, result.Old, result.New); err != nil {
		return nil, err
	}
	p := newPage(s.graph, result)
	p.OpenTofu = p.OpenTofu || (s.Plan != nil && s.Plan.Plan.OpenTofu)
	p.Out = s.repo.FromTop(s.Out)
	return p, nil
}

func (s sourceSplit) byState(ctx context.Context) (Files, error) {
	p, err := s.writeCode(ctx, nil)
	if err != nil {
		return nil, err
	}
	p.Moves = s.graph.Moves()
	files := Files{}
	for _, name := range []string{"README.md", "migrate.sh", "rollback.sh"} {
		if files[name], err = render(name, p); err != nil {
			return nil, err
		}
	}
	if files[manifest.File], err = p.manifest().Encode(); err != nil {
		return nil, err
	}
	files[PatchFile], err = s.repo.Patch(ctx, p.Changes)
	return files, err
}

func (s sourceSplit) byImport(ctx context.Context) (Files, error) {
	adoption, err := imports.FromMoves(s.Plan, s.graph)
	if err != nil {
		return nil, err
	}
	p, err := s.writeCode(ctx, adoption.Pins())
	if err != nil {
		return nil, err
	}
	adoption.SetPinned(p.Pinned)
	p.Adoption = adoption
	files := adoption.Files()
	s.addToPatch(p.Changes, p.New, "imports.tf", files["new/imports.tf"])
	s.addToPatch(p.Changes, p.Old, "removed.tf", files["old/removed.tf"])
	files["new/providers.tf"] = p.Providers
	if files["README.md"], err = render("import.md", p); err != nil {
		return nil, err
	}
	files[PatchFile], err = s.repo.Patch(ctx, p.Changes)
	return files, err
}

// addToPatch adds a file to a root, under another name if the root has one of that name.
// The content is nil where a script takes the file's place.
func (s sourceSplit) addToPatch(changes tree.Changes, root, name string, content []byte) {
	if content == nil {
		return
	}
	target := path.Join(root, name)
	if changes[target] != nil || s.repo.Exists(target) {
		target = path.Join(root, "split_"+name)
	}
	changes.Write(target, content)
}

//go:embed templates
var templates embed.FS

func render(name string, p *page) ([]byte, error) {
	functions := template.FuncMap{"code": text.Span, "codes": codeList, "quote": imports.ShellQuote}
	parsed, err := template.New("").Funcs(functions).ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = parsed.ExecuteTemplate(&out, name+".tmpl", p)
	return out.Bytes(), err
}

func codeList(names []string) string {
	return text.Some(names, len(names), text.Span)
}
