package cli

import (
	"cmp"
	"os"

	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/gate"
)

// runFlags describe the change under review to users' Rego.
type runFlags struct {
	branch, baseBranch, commit, author, terraformWorkspace string
}

func (f *runFlags) add(flags *pflag.FlagSet) {
	const suffix = ", for your Rego (default: from Atlantis)"
	flags.StringVar(&f.branch, "branch", "", "branch that holds the change"+suffix)
	flags.StringVar(&f.baseBranch, "base-branch", "", "branch that the change would merge into"+suffix)
	flags.StringVar(&f.commit, "commit", "", "hash of the commit"+suffix)
	flags.StringVar(&f.author, "author", "", "author of the pull request"+suffix)
	flags.StringVar(&f.terraformWorkspace, "terraform-workspace", "",
		"value of terraform.workspace (default: from Atlantis)")
}

// fill completes the run from the flags, and then from the variables that
// Atlantis gives a run step.
func (f *runFlags) fill(run gate.Run) gate.Run {
	repository := os.Getenv("BASE_REPO_NAME")
	atlantis := func(name string) string {
		// Other systems give names such as WORKSPACE another meaning.
		if repository == "" {
			return ""
		}
		return os.Getenv(name)
	}
	run.Branch = cmp.Or(f.branch, atlantis("HEAD_BRANCH_NAME"))
	run.BaseBranch = cmp.Or(f.baseBranch, atlantis("BASE_BRANCH_NAME"))
	run.Commit = cmp.Or(f.commit, atlantis("HEAD_COMMIT"))
	run.Author = cmp.Or(f.author, atlantis("PULL_AUTHOR"))
	run.TerraformWorkspace = cmp.Or(f.terraformWorkspace, atlantis("WORKSPACE"))
	return run
}
