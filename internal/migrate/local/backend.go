package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/state"
	"github.com/plangate/plangate/internal/migrate/transfer"
)

// Backend is a root's real backend, initialised.
type Backend struct {
	backend.Config
	session *Session
	// dir is the root's folder in the repository.
	dir     string
	program program
	// workspaces is nil until they are listed.
	workspaces []string
}

// resolve returns the place in a copy of a path from the top of the repository, or of an absolute one.
func resolve(top string, names []string) (paths []string) {
	for _, name := range names {
		if backend.IsFile(name) && !filepath.IsAbs(name) {
			name = filepath.Join(top, name)
		}
		paths = append(paths, name)
	}
	return paths
}

// Declared returns the backend that a root's files and an environment's flags describe.
func (s *Session) Declared(ctx context.Context, dir string, inputs manifest.Inputs) (backend.Config, error) {
	top, err := s.top(ctx, transfer.OldHalf)
	if err != nil {
		return backend.Config{}, err
	}
	config, err := backend.Declared(filepath.Join(top, dir), resolve(top, inputs.BackendConfig))
	return config, s.tidy(err)
}

// Initialised returns the backend with which the user last ran init in a root.
func (s *Session) Initialised(dir string) (config backend.Config, saved []byte) {
	saved, _ = os.ReadFile(filepath.Join(s.DataDir(dir), "terraform.tfstate"))
	config, isInitialised := backend.Initialised(saved)
	if !isInitialised {
		return backend.Config{}, nil
	}
	return config, saved
}

// IsInitialisedFor reports whether the user's last init of a root agrees with values of -backend-config.
func (s *Session) IsInitialisedFor(ctx context.Context, dir string, inputs manifest.Inputs) bool {
	initialised, saved := s.Initialised(dir)
	declared, err := s.Declared(ctx, dir, inputs)
	if saved == nil || err != nil {
		return false
	}
	var given []string
	for _, flag := range resolve(s.patched, inputs.BackendConfig) {
		arguments, _ := backend.ReadFlag(flag)
		for name, value := range arguments {
			if _, isSet := initialised.Arguments[name]; !isSet && !value.RawEquals(cty.StringVal("")) {
				return false
			}
			given = append(given, name)
		}
	}
	return !declared.Contradicts(initialised, given)
}

// SelectedWorkspace returns the workspace in which the user's own commands would run.
func (s *Session) SelectedWorkspace(dir string) string {
	saved, _ := os.ReadFile(filepath.Join(s.DataDir(dir), "environment"))
	return cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(saved)), backend.DefaultWorkspace)
}

// OpenBackend initialises the backend of one of a root's two folders. For the new one, old is the other's.
func (s *Session) OpenBackend(
	ctx context.Context, root manifest.Root, inputs manifest.Inputs, old *Backend,
) (*Backend, error) {
	b := &Backend{session: s, dir: root.Old}
	if old != nil {
		b.dir = root.New
	}
	_, err := s.top(ctx, transfer.OldHalf)
	switch {
	case err != nil:
	case root.Terragrunt:
		err = b.openUnit(ctx)
	default:
		err = b.openRoot(ctx, root, inputs, old)
	}
	if err != nil {
		return nil, fmt.Errorf("%s could not be initialised: %w", b.dir, err)
	}
	return b, nil
}

func (b *Backend) openRoot(ctx context.Context, root manifest.Root, inputs manifest.Inputs, old *Backend) error {
	s := b.session
	declared, err := s.Declared(ctx, b.dir, inputs)
	if err != nil {
		return err
	}
	t := s.newTerraform(root, filepath.Join(s.patched, b.dir), resolve(s.patched, inputs.VarFiles))
	t.backendUsesVariables = declared.UsesVariables
	b.program = t
	flags := resolve(s.patched, inputs.BackendConfig)

	// The user's own init may have had flags that no file shows, such as credentials.
	initialised, saved := s.Initialised(b.dir)
	mayReuse := !declared.UsesVariables && (old == nil || declared.IsPartial())
	isReused := mayReuse && s.IsInitialisedFor(ctx, b.dir, inputs)
	switch {
	case declared.Type == "local":
		if isReused {
			declared = initialised
		}
		return b.openLocal(ctx, t, declared)
	case isReused:
		t.files[filepath.Join(t.dir, backendFile)] = saved
		flags = nil
	case old != nil && old.Type == declared.Type:
		if flags, err = s.withCredentialsOf(old.Config, declared, flags); err != nil {
			return err
		}
	}
	if err := b.initialise(ctx, flags); err != nil {
		return withAdvice(err, declared, old != nil)
	}
	return nil
}

func withAdvice(err error, declared backend.Config, isNew bool) error {
	if !declared.IsPartial() {
		return err
	}
	flag := "--backend-config"
	if isNew {
		flag = "--new-backend-config"
	}
	return fmt.Errorf("%w\nIts backend is partial. Run init there as your pipeline does, or pass those values as %s",
		err, flag)
}

// withCredentialsOf adds the old backend's secrets, which the patch may not hold, where the new one lacks them.
// They go in a file, since others can see a command's arguments.
func (s *Session) withCredentialsOf(old, declared backend.Config, flags []string) ([]string, error) {
	file := hclwrite.NewFile()
	for _, name := range catalog.Backends()[old.Type].Secret {
		if old.Arguments.String(name) != "" && declared.Arguments.String(name) == "" {
			file.Body().SetAttributeValue(name, old.Arguments[name])
		}
	}
	if len(file.Body().Attributes()) == 0 {
		return flags, nil
	}
	name := s.newFolder("credentials") + ".hcl"
	return append([]string{name}, flags...), replaceFile(name, file.Bytes())
}

func (b *Backend) initialise(ctx context.Context, flags []string) error {
	saved, err := b.program.initialise(ctx, flags)
	if err != nil {
		return err
	}
	var isSaved bool
	if b.Config, isSaved = backend.Initialised(saved); !isSaved {
		return errors.New("it has no backend")
	}
	return nil
}

// localPaths returns where the user's own root keeps a local state, and the folder of its other workspaces.
func (b *Backend) localPaths(config backend.Config) (stateFile, workspaceDir string) {
	inRoot := func(argument, fallback string) string {
		name := string(b.session.withRealPaths([]byte(cmp.Or(config.Arguments.String(argument), fallback))))
		if filepath.IsAbs(name) {
			return filepath.Clean(name)
		}
		return filepath.Join(b.session.Repo.Top, b.dir, name)
	}
	return inRoot("path", "terraform.tfstate"), inRoot("workspace_dir", "terraform.tfstate.d")
}

// openLocal points the copy at the user's own state file.
func (b *Backend) openLocal(ctx context.Context, t *terraform, config backend.Config) error {
	stateFile, workspaceDir := b.localPaths(config)
	t.isOverridden = true
	t.files[filepath.Join(t.dir, overrideFile)] = localBackend(stateFile, workspaceDir)
	return b.initialise(ctx, nil)
}

func (b *Backend) openUnit(ctx context.Context) error {
	dir := filepath.Join(b.session.patched, b.dir)
	b.workspaces = []string{unitWorkspace()}
	var t *terragrunt
	var err error
	// A file that the unit includes may need its dependencies after all.
	for _, keepsDependencies := range []bool{false, true} {
		lock, _ := os.ReadFile(filepath.Join(dir, lockFile))
		t = &terragrunt{
			Session: b.session, dir: dir, cache: b.session.newFolder("cache"),
			files: overlay{filepath.Join(dir, lockFile): lock},
		}
		b.program = t
		if err := t.files.keepOnlyBackend(dir, keepsDependencies); err != nil {
			return err
		}
		if err = b.initialise(ctx, nil); err == nil {
			break
		}
	}
	if err != nil || b.Type != "local" {
		return err
	}
	if !filepath.IsAbs(b.Arguments.String("path")) {
		return errors.New("it keeps its state inside Terragrunt's cache, where it would be lost; give it a remote_state")
	}
	stateFile, workspaceDir := b.localPaths(b.Config)
	t.cache = b.session.newFolder("cache")
	if err := t.files.keepUnitStateIn(dir, stateFile, workspaceDir); err != nil {
		return err
	}
	return b.initialise(ctx, nil)
}

// Workspaces lists the backend's workspaces.
func (b *Backend) Workspaces(ctx context.Context) ([]string, error) {
	if b.workspaces != nil {
		return b.workspaces, nil
	}
	names, err := b.program.(*terraform).workspaces(ctx)
	if err != nil && !strings.Contains(err.Error(), "workspaces not supported") {
		return nil, fmt.Errorf("the workspaces of %s could not be listed: %w", b.dir, err)
	}
	b.workspaces = append([]string{backend.DefaultWorkspace}, slices.DeleteFunc(names, isDefault)...)
	return b.workspaces, nil
}

func isDefault(workspace string) bool { return workspace == backend.DefaultWorkspace }

// Place names the state of one of the backend's workspaces.
func (b *Backend) Place(workspace string) string {
	if b.Type != "local" {
		return b.Config.Place(workspace)
	}
	name, workspaceDir := b.localPaths(b.Config)
	if !isDefault(workspace) {
		name = filepath.Join(workspaceDir, workspace, "terraform.tfstate")
	}
	return b.session.Repo.FromTop(name)
}

// Side returns the state of one of the backend's workspaces, which need not exist yet.
func (b *Backend) Side(workspace string) transfer.Side {
	return transfer.Side{Store: &store{Backend: b, workspace: workspace}, Place: b.Place(workspace), Dir: b.dir}
}

type store struct {
	*Backend
	workspace string
	// isAbsent is set if the last pull found no state.
	isAbsent bool
}

// exists is asked before a pull, which in most backends would create the workspace.
func (s *store) exists(ctx context.Context) (bool, error) {
	if isDefault(s.workspace) {
		return true, nil
	}
	names, err := s.Workspaces(ctx)
	return slices.Contains(names, s.workspace), err
}

func (s *store) Pull(ctx context.Context) (*state.File, error) {
	if exists, err := s.exists(ctx); err != nil || !exists {
		return nil, err
	}
	content, err := s.program.pull(ctx, s.workspace)
	if err != nil {
		return nil, err
	}
	pulled, err := state.Parse(content)
	// For most backends, Terraform makes up a blank state without a lineage.
	s.isAbsent = pulled == nil || (pulled.IsBlank() && pulled.Lineage == "")
	if s.isAbsent {
		return nil, err
	}
	return pulled, nil
}

func (s *store) Push(ctx context.Context, next *state.File) error {
	if err := s.create(ctx, next); err != nil {
		return err
	}
	return s.push(ctx, next)
}

// create gives a backend without a state a blank one. Most give their first state a
// lineage of their own, and keep the lineage of one that is pushed over a blank one.
func (s *store) create(ctx context.Context, next *state.File) error {
	exists, err := s.exists(ctx)
	switch {
	case err != nil:
		return err
	case !exists:
		if err := s.program.(*terraform).createWorkspace(ctx, s.workspace); err != nil {
			return err
		}
		s.workspaces = append(s.workspaces, s.workspace)
	case s.isAbsent && s.Type != "local":
		if err := s.push(ctx, next.Blank(next.Lineage, 0)); err != nil {
			return err
		}
	}
	s.isAbsent = false
	return nil
}

func (s *store) push(ctx context.Context, next *state.File) error {
	name := s.session.newFolder("push") + ".tfstate"
	if err := writeState(name, next); err != nil {
		return err
	}
	err := s.program.push(ctx, s.workspace, name)
	if err != nil && strings.Contains(err.Error(), "state lock") {
		return fmt.Errorf("%w\nIf a run that was killed left the lock, free it with `terraform force-unlock ID` in %s",
			err, s.dir)
	}
	return err
}

func writeState(name string, f *state.File) error {
	content, err := f.Encode()
	if err != nil {
		return err
	}
	return replaceFile(name, content)
}
