package cli

import (
	"cmp"
	"os"

	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/repo"
)

// nameFlags decide the name that waivers and users' Rego know a root module by.
type nameFlags struct {
	repository, workspace, organization string
}

func (f *nameFlags) addRepository(flags *pflag.FlagSet) {
	flags.StringVar(&f.repository, "repository", "",
		"name of the repository, such as acme/infra (default: from Atlantis, GitHub, GitLab or the git remote)")
}

func (f *nameFlags) add(flags *pflag.FlagSet) {
	f.addRepository(flags)
	flags.StringVar(&f.workspace, "workspace", "",
		"name that waivers and your Rego know this workspace by (default: REPOSITORY/its/path)")
	flags.StringVar(&f.organization, "organization", "",
		"name of the organization, for waivers and overrides that name one")
}

func (f *nameFlags) naming() repo.Naming {
	return repo.Naming{Repository: f.repository, FromCI: repositoryOfCI(), Workspace: f.workspace}
}

// unplaced describes a run whose root module's place is not known.
func (f *nameFlags) unplaced() gate.Run {
	return gate.Run{Organization: f.organization}.Named(f.naming().Unplaced())
}

func (f *nameFlags) runOf(root repo.Root) gate.Run { return f.unplaced().Named(f.naming().Of(root)) }

// repositoryOfCI returns the repository that the change goes to, and never a fork's name.
func repositoryOfCI() string {
	owner := os.Getenv("BASE_REPO_OWNER")
	name := os.Getenv("BASE_REPO_NAME")
	if owner != "" && name != "" {
		return owner + "/" + name
	}
	return cmp.Or(os.Getenv("GITHUB_REPOSITORY"), os.Getenv("CI_MERGE_REQUEST_PROJECT_PATH"), os.Getenv("CI_PROJECT_PATH"))
}
