package local

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/terraform-exec/tfexec"
	"mvdan.cc/sh/v3/shell"

	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/source"
)

// The files of a root that init reads and writes.
const (
	lockFile      = ".terraform.lock.hcl"
	backendFile   = ".terraform/terraform.tfstate"
	workspaceFile = ".terraform/environment"
	// overrideFile is named so that it comes after any of the user's.
	overrideFile = "zzz_plangate_override.tf"
)

// program runs commands in one root, with its files as one backend needs them.
type program interface {
	// initialise returns what init saved of the backend.
	initialise(ctx context.Context, backendConfig []string) ([]byte, error)
	pull(ctx context.Context, workspace string) ([]byte, error)
	push(ctx context.Context, workspace, file string) error
	// plan returns the plan's JSON form.
	plan(ctx context.Context, workspace string, refreshOnly bool) ([]byte, error)
}

// terraform runs Terraform or OpenTofu.
type terraform struct {
	*Session
	root  manifest.Root
	dir   string
	files overlay
	// varFiles are absolute. With backendUsesVariables, every command gets them.
	varFiles             []string
	backendUsesVariables bool
	// isOverridden is set where the backend is overridden, so that the user's own flags for it do not apply.
	isOverridden bool
	// variables are added to the environment.
	variables map[string]string
}

func (s *Session) newTerraform(root manifest.Root, dir string, varFiles []string) *terraform {
	lock, _ := os.ReadFile(filepath.Join(dir, lockFile))
	files := overlay{filepath.Join(dir, lockFile): lock, filepath.Join(dir, backendFile): nil}
	return &terraform{Session: s, root: root, dir: dir, files: files, varFiles: varFiles}
}

// executable returns the program that the user chose, or else the one that the root's files show.
func (s *Session) executable(root manifest.Root) (string, error) {
	name := "terraform"
	_, notFound := exec.LookPath(name)
	if root.OpenTofu || source.ProgramOf(s.Repo.Tree, root.Old).IsOpenTofu || notFound != nil {
		name = "tofu"
	}
	name = cmp.Or(os.Getenv("TERRAFORM"), name)
	found, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s was not found; set TERRAFORM to the program that you use", name)
	}
	return filepath.Abs(found)
}

// process guards the working directory and the environment of this process.
var process sync.Mutex

// run calls terraform-exec. That library refuses to be given the user's TF_VAR_ and TF_CLI_ARGS
// variables, but passes on those of this process, and asks for the version once for each
// folder that it is given. So the folder and the variables are set on this process.
func (t *terraform) run(workspace string, call func(*tfexec.Terraform) error) error {
	executable, err := t.executable(t.root)
	if err != nil {
		return err
	}
	if t.programs[executable] == nil {
		created, err := tfexec.NewTerraform(".", executable)
		if err != nil {
			return err
		}
		t.programs = map[string]*tfexec.Terraform{executable: created}
	}
	process.Lock()
	defer process.Unlock()
	defer setEnvironment(t.environment())()
	defer setEnvironment(t.variables)()
	working, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := os.Chdir(t.dir); err != nil {
		return err
	}
	t.files[filepath.Join(t.dir, workspaceFile)] = []byte(workspace)
	err = t.files.during(func() error { return call(t.programs[executable]) })
	return errors.Join(t.tidy(err), os.Chdir(working))
}

// tidy leaves what the program said, with the user's paths in place of the copies'.
func (s *Session) tidy(err error) error {
	if err == nil {
		return nil
	}
	said := strings.TrimSpace(string(s.withRealPaths([]byte(err.Error()))))
	if _, isExit := errors.AsType[*exec.ExitError](err); isExit && strings.Contains(said, "\n") {
		_, said, _ = strings.Cut(said, "\n")
		said = "\n" + strings.Trim(said, "\n")
	}
	return errors.New(said)
}

func (s *Session) withRealPaths(content []byte) []byte {
	for _, top := range []string{s.patched, s.unpatched} {
		if top != "" {
			content = bytes.ReplaceAll(content, []byte(filepath.ToSlash(top)), []byte(filepath.ToSlash(s.Repo.Top)))
		}
	}
	return content
}

// environment returns the variables to change. An empty value unsets one.
func (t *terraform) environment() map[string]string {
	var varFlags []string
	for _, name := range t.varFiles {
		varFlags = append(varFlags, "-var-file="+name)
	}
	initFlags, _ := shell.Fields(os.Getenv("TF_CLI_ARGS_init"), func(name string) string { return "$" + name })
	if t.isOverridden {
		initFlags = withoutBackendFlags(initFlags)
	}
	stateFlags := "-no-color"
	if t.backendUsesVariables {
		stateFlags += " " + quoteAll(varFlags)
	}
	return map[string]string{
		"TF_DATA_DIR":         "",
		"TF_PLUGIN_CACHE_DIR": cmp.Or(os.Getenv("TF_PLUGIN_CACHE_DIR"), t.pluginCache()),
		// A module's source may depend on variables too.
		"TF_CLI_ARGS_init": quoteAll(slices.Concat(initFlags, varFlags)),
		// This also drops a -force that the user has set for other pushes.
		"TF_CLI_ARGS_state_push":     stateFlags,
		"TF_CLI_ARGS_state_pull":     stateFlags,
		"TF_CLI_ARGS_workspace_list": stateFlags,
		"TF_CLI_ARGS_workspace_new":  stateFlags,
	}
}

func withoutBackendFlags(flags []string) (kept []string) {
	for i, flag := range flags {
		isValue := i > 0 && strings.HasSuffix(flags[i-1], "-backend-config")
		if !isValue && !strings.HasPrefix(strings.TrimLeft(flag, "-"), "backend-config") {
			kept = append(kept, flag)
		}
	}
	return kept
}

func quoteAll(words []string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(quoted, " ")
}

// setEnvironment returns the function that undoes it.
func setEnvironment(variables map[string]string) (restore func()) {
	set := func(name, value string) {
		_ = os.Unsetenv(name)
		if value != "" {
			_ = os.Setenv(name, value)
		}
	}
	before := map[string]string{}
	for name, value := range variables {
		before[name] = os.Getenv(name)
		set(name, value)
	}
	return func() {
		for name, value := range before {
			set(name, value)
		}
	}
}

// DataDir returns the folder that the user's own init filled in a root.
func (s *Session) DataDir(dir string) string {
	name := cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform")
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Repo.Top, dir, name)
}

// pluginCache returns a cache that starts with the old root's providers, so that each is downloaded once at most.
func (t *terraform) pluginCache() string {
	cache := filepath.Join(t.Work, "providers")
	_ = os.MkdirAll(cache, 0o700)
	if !t.Repo.Exists(t.root.Old + "/" + lockFile) {
		// Without checksums, init would unpack each provider again, through the link.
		return cache
	}
	installed := filepath.Join(t.DataDir(t.root.Old), "providers")
	versions, _ := fs.Glob(os.DirFS(installed), "*/*/*/*")
	for _, version := range versions {
		_ = os.MkdirAll(filepath.Join(cache, version), 0o700)
		linkEntries(filepath.Join(installed, version), filepath.Join(cache, version))
	}
	return cache
}

// pluginDirs repeats the -plugin-dir flags with which the user initialised the old root.
func (t *terraform) pluginDirs() (options []tfexec.InitOption) {
	content, _ := os.ReadFile(filepath.Join(t.DataDir(t.root.Old), "plugin_path"))
	var dirs []string
	_ = json.Unmarshal(content, &dirs)
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(t.Repo.Top, t.root.Old, dir)
		}
		options = append(options, tfexec.PluginDir(dir))
	}
	return options
}

func (t *terraform) initialise(ctx context.Context, backendConfig []string) ([]byte, error) {
	options := t.pluginDirs()
	for _, value := range backendConfig {
		options = append(options, tfexec.BackendConfig(value))
	}
	// Init would offer to move the copy of a local state to the backend.
	for _, name := range []string{"terraform.tfstate", "terraform.tfstate.d"} {
		name = filepath.Join(t.dir, name)
		if os.Rename(name, name+".hidden") == nil {
			defer os.Rename(name+".hidden", name) //nolint:errcheck // A plan that needs the file says so.
		}
	}
	err := t.run("default", func(tf *tfexec.Terraform) error { return tf.Init(ctx, options...) })
	return t.files[filepath.Join(t.dir, backendFile)], err
}

func (t *terraform) workspaces(ctx context.Context) (names []string, err error) {
	err = t.run("default", func(tf *tfexec.Terraform) error {
		names, _, err = tf.WorkspaceList(ctx)
		return err
	})
	return names, err
}

func (t *terraform) createWorkspace(ctx context.Context, name string) error {
	return t.run("default", func(tf *tfexec.Terraform) error {
		return tf.WorkspaceNew(ctx, name, tfexec.LockTimeout(t.LockTimeout.String()))
	})
}

func (t *terraform) pull(ctx context.Context, workspace string) ([]byte, error) {
	var content string
	err := t.run(workspace, func(tf *tfexec.Terraform) (err error) {
		content, err = tf.StatePull(ctx)
		return err
	})
	return document([]byte(content), "lineage"), err
}

func (t *terraform) push(ctx context.Context, workspace, file string) error {
	return t.run(workspace, func(tf *tfexec.Terraform) error {
		// The library's default is to take no lock.
		return tf.StatePush(ctx, file, tfexec.Lock(true), tfexec.LockTimeout(t.LockTimeout.String()))
	})
}

func (t *terraform) plan(ctx context.Context, workspace string, refreshOnly bool) ([]byte, error) {
	saved := t.newFolder("plan")
	options := []tfexec.PlanOption{tfexec.Out(saved), tfexec.RefreshOnly(refreshOnly)}
	for _, name := range t.varFiles {
		options = append(options, tfexec.VarFile(name))
	}
	var shown bytes.Buffer
	err := t.run(workspace, func(tf *tfexec.Terraform) error {
		if _, err := tf.Plan(ctx, options...); err != nil {
			return err
		}
		// The library's own types drop digits from large numbers, and the types of outputs.
		tf.SetStdout(&shown)
		defer tf.SetStdout(io.Discard)
		_, err := tf.ShowPlanFile(ctx, saved)
		return err
	})
	return shown.Bytes(), err
}

// document picks the JSON object that has a member out of a program's output, in which
// warnings and hooks may have their say too. It returns nil if there is none.
func document(output []byte, member string) []byte {
	var first []byte
	offset := 0
	for line := range bytes.Lines(output) {
		rest := output[offset:]
		offset += len(line)
		if line[0] != '{' {
			continue
		}
		value, err := jsontext.NewDecoder(bytes.NewReader(rest)).ReadValue()
		if err == nil && bytes.Contains(value, []byte(`"`+member+`"`)) {
			return append(value.Clone(), '\n')
		}
		if first == nil && bytes.Contains(rest, []byte(`"version"`)) {
			first = rest
		}
	}
	// What may be a damaged state is left for its reader to refuse.
	return first
}
