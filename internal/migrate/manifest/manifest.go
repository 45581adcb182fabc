// Package manifest is the file in which split tells migrate what moves. It may be
// committed with the patch, so it holds names and paths, and never a secret.
//
// Every path uses slashes and starts from the top of the repository.
package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/text"
)

// The names of the files in the folder that split writes.
const (
	File      = "migration.json"
	PatchFile = "split.patch"
)

// version changes when an older plangate would misread the file.
const version = 1

// Manifest describes one patch.
type Manifest struct {
	Roots  []Root `json:"roots"`
	Copies []Copy `json:"copies,omitempty"`
}

// Root is a root module or a Terragrunt unit that the patch divides.
type Root struct {
	// Old is the folder that keeps the cluster, and New the one that gets the workloads.
	Old string `json:"old"`
	New string `json:"new"`
	// Terragrunt is set where both folders are units.
	Terragrunt bool `json:"terragrunt,omitzero"`
	// OpenTofu is set where the source or the plan shows that Terraform cannot run it.
	OpenTofu bool `json:"opentofu,omitzero"`
	// KeepsWorkloads is set where workloads of another cluster stay in the old root.
	KeepsWorkloads bool `json:"keeps_workloads,omitzero"`
	// Reader is the address of the data source by which the new root reads the old
	// one's outputs. It is empty for a unit, and where nothing is read.
	Reader string `json:"reader,omitempty"`
	// StateVariable names the new root's variable that takes the old backend's arguments, as an
	// object. The twins set it, except where only a pipeline knows the backend.
	StateVariable string `json:"state_variable,omitempty"`
	// WorkspaceSuffix follows the old workspace's name in the new one's.
	WorkspaceSuffix string `json:"workspace_suffix,omitempty"`
	// Environments is empty for a root that is planned with no file named. Workspaces
	// are not listed, since migrate asks each backend for them.
	Environments []Environment `json:"environments,omitempty"`
	Moves        []Move        `json:"moves"`
}

// Environment is one way in which the team runs a root.
type Environment struct {
	Name string `json:"name"`
	Old  Inputs `json:"old,omitzero"`
	New  Inputs `json:"new,omitzero"`
}

// Inputs are the flags of a root's commands.
type Inputs struct {
	// BackendConfig holds the values of init's -backend-config, each a file or KEY=VALUE.
	BackendConfig []string `json:"backend_config,omitempty"`
	VarFiles      []string `json:"var_files,omitempty"`
}

// Copy is a file that the new root needs and that the patch may not hold, because git
// ignores or filters it, or a resource writes it.
type Copy struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Set gives arguments of a backend file or a var file other values in the copy, as HCL expressions.
	Set map[string]string `json:"set,omitempty"`
	// Drop lists the arguments that the copy leaves out.
	Drop []string `json:"drop,omitempty"`
}

type document struct {
	Version int `json:"version"`
	Manifest
}

// Encode returns the file's content.
func (m Manifest) Encode() ([]byte, error) {
	content, err := json.Marshal(document{version, m}, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(content, '\n'), err
}

// Read reads the manifest in a folder that split wrote.
func Read(dir string) (Manifest, error) {
	name := filepath.Join(dir, File)
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return Manifest{}, fmt.Errorf("%s has no %s; name the folder that `plangate split --out` wrote. "+
			"For an import, or a folder from an earlier release, follow the README there", dir, File)
	}
	if err != nil {
		return Manifest{}, err
	}
	defer file.Close()
	var read document
	if err := json.UnmarshalRead(text.Reader(file), &read); err != nil {
		return Manifest{}, fmt.Errorf("%s is not as split wrote it; restore it, or revert the patch and split again (%w)",
			name, err)
	}
	if read.Version != version {
		return Manifest{}, fmt.Errorf("%s has version %d, and this plangate reads version %d; "+
			"use the plangate that wrote it", name, read.Version, version)
	}
	if err := read.check(); err != nil {
		return Manifest{}, fmt.Errorf("%s: %w", name, err)
	}
	return read.Manifest, nil
}

// check refuses a manifest that would have migrate write outside the repository.
func (m Manifest) check() error {
	if len(m.Roots) == 0 {
		return errors.New("it names no root")
	}
	var written []string
	for _, root := range m.Roots {
		written = append(written, root.Old, root.New)
	}
	for _, file := range m.Copies {
		written = append(written, file.From, file.To)
	}
	for _, name := range written {
		if !fs.ValidPath(name) {
			return fmt.Errorf("%s is not a path inside the repository", text.Span(name))
		}
	}
	return nil
}
