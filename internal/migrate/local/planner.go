package local

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/proof"
	"github.com/plangate/plangate/internal/migrate/state"
	"github.com/plangate/plangate/internal/migrate/transfer"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
)

// Planner plans one environment on copies of its states.
type Planner struct {
	*Session
	Root manifest.Root
	// OldWorkspace and NewWorkspace are what terraform.workspace is in each root.
	OldWorkspace, NewWorkspace string
	// Cluster is the old root's real backend, which the new root must read.
	Cluster backend.Config
	// SetsStateVariable is for a new root that only its pipeline tells where that backend is.
	SetsStateVariable bool

	// states is the folder of the copies of the states.
	states string
	// ready holds the programs that are initialised.
	ready map[transfer.Code]program
}

// UsesCopies implements transfer.Planner.
func (p *Planner) UsesCopies() bool { return true }

// Plan implements transfer.Planner.
func (p *Planner) Plan(ctx context.Context, request transfer.PlanRequest) (*proof.Plan, error) {
	if p.ready == nil {
		p.states = p.newFolder("states")
		p.ready = map[transfer.Code]program{}
	}
	if err := p.writeState(request.Code, request.State); err != nil {
		return nil, err
	}
	if request.Cluster != nil {
		if err := p.writeState(transfer.OldHalf, request.Cluster); err != nil {
			return nil, err
		}
	}
	runner, err := p.prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	content, err := runner.plan(ctx, p.workspace(request.Code), request.RefreshOnly)
	if err != nil {
		return nil, p.withReaderAdvice(request.Code, err)
	}
	plan, err := proof.Read(p.withRealPaths(content))
	if err != nil || request.Code != transfer.NewHalf {
		return plan, err
	}
	return plan, p.checkReader(plan)
}

func (p *Planner) withReaderAdvice(code transfer.Code, err error) error {
	secrets := slices.DeleteFunc(slices.Clone(catalog.Backends()[p.Cluster.Type].Secret), func(name string) bool {
		return p.Cluster.Arguments.String(name) == ""
	})
	if code != transfer.NewHalf || p.Root.Reader == "" || len(secrets) == 0 {
		return err
	}
	return fmt.Errorf("%w\nIf it could not read the old state: the patch may not hold %s, so set the backend's "+
		"environment variables instead, here and in your pipeline", err, text.Some(secrets, len(secrets), text.Span))
}

func (p *Planner) workspace(code transfer.Code) string {
	if code == transfer.NewHalf {
		return p.NewWorkspace
	}
	return p.OldWorkspace
}

// statePaths returns the arguments of the local backend that stands in for a real one.
func (p *Planner) statePaths(code transfer.Code) (stateFile, workspaceDir string) {
	workspaceDir = filepath.Join(p.states, fmt.Sprint(int(code)))
	return filepath.Join(workspaceDir, "terraform.tfstate"), workspaceDir
}

// stateFile returns the file in which that backend has the planned workspace.
func (p *Planner) stateFile(code transfer.Code) string {
	stateFile, workspaceDir := p.statePaths(code)
	if workspace := p.workspace(code); !isDefault(workspace) {
		return filepath.Join(workspaceDir, workspace, "terraform.tfstate")
	}
	return stateFile
}

func (p *Planner) writeState(code transfer.Code, f *state.File) error {
	return writeState(p.stateFile(code), f)
}

func rootDir(top string, root manifest.Root, code transfer.Code) string {
	if code == transfer.NewHalf {
		return filepath.Join(top, root.New)
	}
	return filepath.Join(top, root.Old)
}

func (p *Planner) prepare(ctx context.Context, request transfer.PlanRequest) (program, error) {
	top, err := p.top(ctx, request.Code)
	if err != nil {
		return nil, err
	}
	dir := rootDir(top, p.Root, request.Code)
	varFiles := resolve(top, request.VarFiles.Of(request.Code))
	if p.Root.Terragrunt {
		return p.prepareUnit(top, request.Code, varFiles)
	}
	if t, isReady := p.ready[request.Code].(*terraform); isReady {
		t.varFiles = varFiles
		return t, nil
	}
	t := p.newTerraform(p.Root, dir, varFiles)
	t.isOverridden = true
	t.files[filepath.Join(dir, overrideFile)] = localBackend(p.statePaths(request.Code))
	if request.Code == transfer.NewHalf && p.Root.Reader != "" {
		if err := p.redirectReader(t.files, dir); err != nil {
			return nil, err
		}
		t.variables = p.stateVariable()
	}
	if _, err := t.initialise(ctx, nil); err != nil {
		return nil, err
	}
	p.ready[request.Code] = t
	return t, nil
}

// stateVariable stands in for the pipeline, unless the user has. A var file outranks it.
func (p *Planner) stateVariable() map[string]string {
	name := "TF_VAR_" + p.Root.StateVariable
	if !p.SetsStateVariable || p.Root.StateVariable == "" || os.Getenv(name) != "" {
		return nil
	}
	arguments, _ := p.Cluster.Arguments.WithoutSecrets(p.Cluster.Type, backend.Private)
	return map[string]string{name: string(hclwrite.TokensForValue(cty.ObjectVal(arguments)).Bytes())}
}

func (p *Planner) prepareUnit(top string, code transfer.Code, varFiles []string) (program, error) {
	t := &terragrunt{Session: p.Session, dir: rootDir(top, p.Root, code), files: overlay{}, varFiles: varFiles}
	redirected := []transfer.Code{code}
	if code == transfer.NewHalf {
		redirected = append(redirected, transfer.OldHalf)
	}
	for _, code := range redirected {
		stateFile, workspaceDir := p.statePaths(code)
		if err := t.files.keepUnitStateIn(rootDir(top, p.Root, code), stateFile, workspaceDir); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func localBackend(stateFile, workspaceDir string) []byte {
	return fmt.Appendf(nil, "terraform {\n backend \"local\" {\n path = %s\n workspace_dir = %s\n }\n}\n",
		hcledit.Quote(stateFile), hcledit.Quote(workspaceDir))
}

// The stand-ins for the two kinds of reader take the path of a state, and the first the reader's address.
const (
	remoteStateStandIn = `data "terraform_remote_state" "plangate_copy" {
  backend  = "local"
  config   = { path = %s }
  defaults = %s.defaults
}

locals {
  plangate_copy = data.terraform_remote_state.plangate_copy
}
`
	tfeOutputsStandIn = `data "terraform_remote_state" "plangate_copy" {
  backend = "local"
  config  = { path = %s }
}

locals {
  plangate_copy = {
    nonsensitive_values = data.terraform_remote_state.plangate_copy.outputs
    values              = sensitive(data.terraform_remote_state.plangate_copy.outputs)
  }
}
`
)

// redirectReader has the new root take its values from the copy of the old half. Its own
// data source stays, so the plan also shows that the real state can be read, and which that is.
func (p *Planner) redirectReader(files overlay, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if !source.IsConfigFile(entry.Name()) || entry.IsDir() {
			continue
		}
		content, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if reference := []byte(p.Root.Reader + "."); bytes.Contains(content, reference) {
			files[name] = bytes.ReplaceAll(content, reference, []byte("local.plangate_copy."))
		}
	}
	stateFile := hcledit.Quote(p.stateFile(transfer.OldHalf))
	standIn := fmt.Appendf(nil, remoteStateStandIn, stateFile, p.Root.Reader)
	if strings.HasPrefix(p.Root.Reader, "data.tfe_outputs.") {
		standIn = fmt.Appendf(nil, tfeOutputsStandIn, stateFile)
	}
	files[filepath.Join(dir, "plangate_copy.tf")] = standIn
	return nil
}

// checkReader refuses a new root that would take its cluster from another environment's state.
func (p *Planner) checkReader(plan *proof.Plan) error {
	values := plan.RemoteStates[p.Root.Reader]
	if values == nil || p.Cluster.Type == "local" || p.Cluster.IsHCP() {
		return nil
	}
	read, workspace := backend.OfRemoteState(values)
	workspace = cmp.Or(workspace, backend.DefaultWorkspace)
	if workspace == p.OldWorkspace && !read.Contradicts(p.Cluster, catalog.Backends()[read.Type].Place) {
		return nil
	}
	return fmt.Errorf("it reads its cluster from %s, and the state being split is %s; "+
		"give both roots the backend and the var files of the same environment",
		text.Span(read.Place(workspace)), text.Span(p.Cluster.Place(p.OldWorkspace)))
}

// WithCode calls a function with the top of a copy of the repository that has a configuration.
// The var files are in the root, under names that Terraform loads by itself.
func (s *Session) WithCode(
	ctx context.Context, root manifest.Root, code transfer.Code, varFiles []string, use func(top string) error,
) error {
	top, err := s.top(ctx, code)
	if err != nil {
		return err
	}
	files := overlay{}
	for i, name := range resolve(top, varFiles) {
		loaded := fmt.Sprintf("zzz_plangate_%03d.auto.tfvars", i)
		if filepath.Ext(name) == ".json" {
			loaded += ".json"
		}
		if files[filepath.Join(rootDir(top, root, code), loaded)], err = os.ReadFile(name); err != nil {
			return s.tidy(err)
		}
	}
	return files.during(func() error { return use(top) })
}
