package cli

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/tree"
)

// nameFlags decide the name that waivers and users' Rego know a root module by.
type nameFlags struct {
	repository, workspace, organization string
}

func (f *nameFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.repository, "repository", "",
		"name of the repository, such as acme/infra (default: from Atlantis, GitHub, GitLab or the git remote)")
	flags.StringVar(&f.workspace, "workspace", "",
		"name that waivers and your Rego know this workspace by (default: REPOSITORY/its/path)")
	flags.StringVar(&f.organization, "organization", "",
		"name of the organization, for waivers and overrides that name one")
}

// unplaced describes a run whose root module's place is not known.
func (f *nameFlags) unplaced() gate.Run {
	return gate.Run{
		Workspace:    cleanName(f.workspace),
		Organization: f.organization,
		Repository:   cmp.Or(f.repository, repositoryOfCI()),
	}
}

// runOf names a root REPOSITORY/its/path, unless --workspace names it.
func (f *nameFlags) runOf(root repo.Root) gate.Run {
	run := f.unplaced()
	// What CI says is about the repository that it checked out, not the clones below it.
	if root.IsNested && f.repository == "" {
		run.Repository = ""
	}
	if run.Repository == "" {
		run.Repository = root.Remote()
	}
	switch {
	case f.workspace != "" && root.Path != "":
		run.Workspace = path.Join(f.workspace, root.Path)
	case f.workspace != "" || run.Repository == "":
	case root.IsNested && f.repository != "":
		run.Workspace = path.Join(run.Repository, root.Path)
	case root.IsWorkTree || isWorkingDirectory(root.Top):
		run.Workspace = path.Join(run.Repository, root.Place())
	}
	return run
}

func isWorkingDirectory(dir string) bool {
	working, _ := tree.RealPath(".")
	return working == filepath.Clean(dir)
}

// cleanName drops the "." by which Atlantis calls the top of a repository.
func cleanName(workspace string) string {
	if strings.Contains(workspace, "/") {
		return path.Clean(workspace)
	}
	return workspace
}

// repositoryOfCI returns the repository that the change goes to, and never a fork's name.
func repositoryOfCI() string {
	owner := os.Getenv("BASE_REPO_OWNER")
	name := os.Getenv("BASE_REPO_NAME")
	if owner != "" && name != "" {
		return owner + "/" + name
	}
	return cmp.Or(os.Getenv("GITHUB_REPOSITORY"), os.Getenv("CI_MERGE_REQUEST_PROJECT_PATH"), os.Getenv("CI_PROJECT_PATH"))
}
