package local

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
)

const unitFile = "terragrunt.hcl"

// terragrunt runs a unit. terraform-exec cannot, since Terragrunt answers `version` for itself.
type terragrunt struct {
	*Session
	dir      string
	files    overlay
	varFiles []string
	// cache is where Terragrunt assembles the unit, or is empty for its usual place.
	cache string
}

func (t *terragrunt) run(ctx context.Context, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "terragrunt", args...)
	command.Dir = t.dir
	// The first two would have a unit and its dependencies share a folder, and so a backend.
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"TF_DATA_DIR", "TG_DOWNLOAD_DIR", "TG_WORKING_DIR", "TF_CLI_ARGS_state_push"}, name)
	})
	command.Env = append(command.Env, "TG_NON_INTERACTIVE=true", "TG_NO_COLOR=true", "TG_LOG_LEVEL=error",
		"TG_LOG_FORMAT=bare", "TG_TF_FORWARD_STDOUT=true", "TF_IN_AUTOMATION=1", "TF_INPUT=0")
	if t.cache != "" {
		command.Env = append(command.Env, "TG_DOWNLOAD_DIR="+t.cache)
	}
	if chosen := os.Getenv("TERRAFORM"); chosen != "" {
		command.Env = append(command.Env, "TG_TF_PATH="+chosen)
	}
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = time.Minute
	var stdout, stderr bytes.Buffer
	command.Stdout = &stdout
	command.Stderr = &stderr
	if err := t.files.during(command.Run); err != nil {
		return nil, t.tidy(fmt.Errorf("%w\n%s", err, &stderr))
	}
	return stdout.Bytes(), nil
}

func (t *terragrunt) initialise(ctx context.Context, _ []string) ([]byte, error) {
	if _, err := t.run(ctx, "run", "--", "init", "-no-color", "-input=false"); err != nil {
		return nil, err
	}
	output, err := t.run(ctx, "info", "print")
	if err != nil {
		return nil, err
	}
	var info struct {
		WorkingDir string `json:"working_dir"`
	}
	if json.Unmarshal(document(output, "working_dir"), &info) != nil {
		return nil, errors.New("`terragrunt info print` did not name the unit's working folder; use Terragrunt 1.0 or later")
	}
	saved, _ := os.ReadFile(filepath.Join(info.WorkingDir, backendFile))
	return saved, nil
}

// unitWorkspace is the only workspace of a unit that is looked at.
func unitWorkspace() string { return cmp.Or(os.Getenv("TF_WORKSPACE"), "default") }

func (t *terragrunt) pull(ctx context.Context, _ string) ([]byte, error) {
	output, err := t.run(ctx, "run", "--", "state", "pull")
	return document(output, "lineage"), err
}

func (t *terragrunt) push(ctx context.Context, _, file string) error {
	_, err := t.run(ctx, "run", "--", "state", "push", "-lock=true", "-lock-timeout="+t.LockTimeout.String(), file)
	return err
}

func (t *terragrunt) plan(ctx context.Context, _ string, refreshOnly bool) ([]byte, error) {
	saved := t.newFolder("plan")
	args := []string{"run", "--", "plan", "-no-color", "-input=false", "-out=" + saved}
	if refreshOnly {
		args = append(args, "-refresh-only")
	}
	for _, name := range t.varFiles {
		args = append(args, "-var-file="+name)
	}
	if _, err := t.run(ctx, args...); err != nil {
		return nil, err
	}
	output, err := t.run(ctx, "run", "--", "show", "-json", saved)
	return document(output, "planned_values"), err
}

// editUnit puts a version of a unit's file in the overlay, without the items that are not kept and with more blocks.
func (o overlay) editUnit(dir string, keep func(name, code string) bool, more string) error {
	name := filepath.Join(dir, unitFile)
	content := o[name]
	if content == nil {
		var err error
		if content, err = os.ReadFile(name); err != nil {
			return err
		}
	}
	file, err := hcledit.Parse(name, content)
	if err != nil {
		return err
	}
	editor := file.Edit()
	editor.Filter(nil, func(item hclsyntax.Node) bool {
		if block, isBlock := item.(*hclsyntax.Block); isBlock {
			return keep(block.Type, file.Text(block.Range()))
		}
		return keep(item.(*hclsyntax.Attribute).Name, file.Text(item.Range()))
	})
	if more != "" {
		editor.Append(more)
	}
	o[name] = editor.Bytes()
	// Terragrunt would put the copy of a local state where init offers to move it to the backend.
	o[filepath.Join(dir, "terraform.tfstate")] = nil
	return nil
}

// keepUnitStateIn gives a unit a local backend. A unit's own remote_state takes the place
// of one that it includes, and the file that it generates overrides any backend block.
func (o overlay) keepUnitStateIn(dir, stateFile, workspaceDir string) error {
	block := fmt.Sprintf("remote_state {\nbackend = \"local\"\ngenerate = { path = %q, if_exists = \"overwrite\" }\n"+
		"config = { path = %s, workspace_dir = %s }\n}", overrideFile, hcledit.Quote(stateFile), hcledit.Quote(workspaceDir))
	return o.editUnit(dir, func(name, _ string) bool { return name != "remote_state" }, block)
}

// keepOnlyBackend leaves out of a unit what reads other units' outputs. The new unit's
// state must be read before the old one has the outputs that it needs.
func (o overlay) keepOnlyBackend(dir string, keepsDependencies bool) error {
	return o.editUnit(dir, func(name, code string) bool {
		switch name {
		case "inputs":
			return false
		case "dependency":
			return keepsDependencies
		case "generate":
			return !strings.Contains(code, "dependency.")
		}
		return true
	}, "")
}
