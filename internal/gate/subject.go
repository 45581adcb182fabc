package gate

import (
	"fmt"
	"io"
	"strings"

	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/tree"
)

// Run is what is known of the run under review. Policies see it as
// data.plangate.run.
type Run struct {
	Workspace    string `json:"workspace,omitempty"`
	Organization string `json:"organization,omitempty"`
	Stage        string `json:"stage,omitempty"`
	ID           string `json:"id,omitempty"`
	Speculative  bool   `json:"speculative,omitzero"`

	// Repository is the one that the change goes to, such as acme/infra.
	Repository string `json:"repository,omitempty"`
	// Branch holds the change, and BaseBranch is the one that it would merge into.
	Branch     string `json:"branch,omitempty"`
	BaseBranch string `json:"base_branch,omitempty"`
	// Commit is the commit's hash.
	Commit string `json:"commit,omitempty"`
	// Author opened the pull request, or started the run.
	Author string `json:"author,omitempty"`
	// TerraformWorkspace is the value of terraform.workspace. In Atlantis it
	// differs from Workspace, the name that waivers use.
	TerraformWorkspace string `json:"terraform_workspace,omitempty"`
}

// Named returns the run of a root with that name.
func (r Run) Named(name repo.Name) Run {
	r.Repository = name.Repository
	r.Workspace = name.Workspace
	return r
}

// Subject is one plan file, one root module, or both.
type Subject struct {
	Name string
	Run  Run
	// Plan is nil for source alone. A file is read faster as an *io.SectionReader.
	Plan io.Reader
	// Other is set, in the place of Plan, for a file that is no plan.
	Other *OtherFile
	// Source is nil for a plan alone. It is called only if source can matter.
	Source func() (Source, error)
	// SourceGuessed is set when nobody said that the source is the plan's.
	SourceGuessed bool
	// Provisional is set before a plan whose variables cannot be seen. Nothing
	// that the plan might pass is then a failure.
	Provisional bool
}

// Wrap puts the subject's name before an error, unless that starts with a path in it.
func (s Subject) Wrap(err error) error {
	isNamed := strings.HasPrefix(err.Error(), s.Name+"/") || strings.HasPrefix(err.Error(), s.Name+":")
	switch {
	case s.Name == "" || s.Name == "." || isNamed:
		return err
	case s.Name == "-":
		return fmt.Errorf("standard input: %w", err)
	}
	return fmt.Errorf("%s: %w", s.Name, err)
}

// Source is a root module's place in a tree.
type Source struct {
	Reader *source.Reader
	Dir    string
	// Values come from flags. HasVarFile is set if they choose the environment.
	Values     []source.Values
	HasVarFile bool
	// Root is set for a folder that a search found, which may be a Terragrunt unit
	// or no root module at all.
	Root *repo.Root
	// Origin is set for a plan's source on disk, to the root as its author keeps it.
	Origin *repo.Root
	// Archive is set for source that is not on disk.
	Archive *tree.Tree
	// Wrapper is what Terragrunt gave the run that made a plan.
	Wrapper model.Wrapper
}
