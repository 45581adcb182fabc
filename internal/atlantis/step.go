package atlantis

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/plangate/plangate/internal/tree"
)

// checkouts is the folder of the data directory in which Atlantis clones pull requests.
const checkouts = "/repos/"

// Project is one project of a pull request, as the variables of a run step describe it.
type Project struct {
	// RepoID is what repos.yaml matches, such as github.com/acme/infra.
	RepoID string
	Plan   Plan

	name, dir, workspace string
}

// CurrentProject reports false outside a run step.
func CurrentProject() (Project, bool) {
	p := Project{
		Plan:      Plan{File: os.Getenv("PLANFILE"), shown: os.Getenv("SHOWFILE")},
		name:      os.Getenv("PROJECT_NAME"),
		dir:       os.Getenv("REPO_REL_DIR"),
		workspace: os.Getenv("WORKSPACE"),
	}
	repository := os.Getenv("BASE_REPO_NAME")
	p.RepoID = "/" + os.Getenv("BASE_REPO_OWNER") + "/" + repository
	if pull, err := url.Parse(os.Getenv("PULL_URL")); err == nil {
		p.RepoID = pull.Hostname() + p.RepoID
	}
	return p, repository != "" && p.Plan.File != "" && p.Plan.shown != ""
}

// PlanComment is the comment that plans this project alone.
func (p Project) PlanComment() string {
	switch {
	case p.name != "":
		return "atlantis plan -p " + quoted(p.name)
	case p.workspace != "default":
		return "atlantis plan -d " + quoted(p.dir) + " -w " + quoted(p.workspace)
	}
	return "atlantis plan -d " + quoted(p.dir)
}

// quoted returns nothing for a word that cannot be written in a comment.
func quoted(word string) string {
	safe, _ := syntax.Quote(word, syntax.LangPOSIX)
	return safe
}

// Check is a call of plangate as the policy check of one plan.
type Check struct {
	Plan Plan
	// IsRunStep is set if Atlantis throws the result away unless the exit code is 0.
	IsRunStep bool
	// Repository and Workspace come from the checkout's place, for a step that has no
	// variables. They are empty if that does not show them.
	Repository, Workspace string
}

// CurrentCheck recognises a policy check by the files that it was given. Its own
// step gives conftest no variables, only the full path of the plan's JSON.
// forComment says that a path outside Atlantis's usual folders may be that too.
func CurrentCheck(files []string, forComment bool) (Check, bool) {
	if project, ok := CurrentProject(); ok {
		// Only plan and apply have this variable. Atlantis keeps no result of a check there.
		_, isOtherStage := os.LookupEnv("ATLANTIS_PR_APPROVED")
		if at := slices.IndexFunc(files, isJSON); at >= 0 {
			project.Plan.input = files[at]
		}
		hasPlan := project.Plan.input != "" || slices.Contains(files, "-")
		return Check{Plan: project.Plan, IsRunStep: true}, hasPlan && !isOtherStage
	}
	// Only a workflow's hooks have this variable, and their results stop nothing.
	_, isHook := os.LookupEnv("COMMAND_NAME")
	if isHook || len(files) == 0 || !filepath.IsAbs(files[0]) || !isJSON(files[0]) {
		return Check{}, false
	}
	shown := files[0]
	if !forComment && !strings.Contains(shown, checkouts) {
		return Check{}, false
	}
	check := Check{Plan: Plan{File: strings.TrimSuffix(shown, ".json") + ".tfplan", shown: shown, input: shown}}
	if server, err := Running(); err == nil {
		check.placeIn(server)
	}
	_, err := os.Stat(check.Plan.File)
	return check, err == nil
}

func isJSON(name string) bool { return filepath.Ext(name) == ".json" }

// placeIn follows Atlantis, which clones into DATA/repos/REPOSITORY/NUMBER/WORKSPACE. A plan has
// its JSON's name, and lies beside that or at the same place in a directory for plans.
func (c *Check) placeIn(server *Server) {
	clones, _ := tree.RealPath(server.path(cmp.Or(server.setting("data-dir"), "~/.atlantis")) + checkouts)
	project, _ := tree.RealPath(filepath.Dir(c.Plan.shown))
	top, _ := tree.GitTop(project)
	if clone, ok := strings.CutPrefix(top, clones+"/"); ok && clones != "" && strings.Count(clone, "/") >= 3 {
		c.Workspace = path.Base(clone)
		c.Repository = path.Dir(path.Dir(clone))
	}
	shared := server.path(server.setting("share-plan-dir"))
	if _, inner, ok := strings.Cut(c.Plan.File, checkouts); ok && shared != "" {
		c.Plan.File = filepath.Join(shared, checkouts, inner)
	}
}

// Standing is what the server's configuration says of a project's repository.
type Standing struct {
	// IsLeftOut is set if the operator has switched its policy checks off.
	IsLeftOut bool
	// Policies are the paths of its checks' Rego, if KnowsPolicies is set.
	Policies      []string
	KnowsPolicies bool
	// Unknown is why the configuration could not be read.
	Unknown error
}

// Standing never goes by the pull request's own atlantis.yaml.
func (p Project) Standing() Standing {
	server, err := Running()
	if err != nil {
		return Standing{Unknown: err}
	}
	if server.ChecksAreOff() {
		return Standing{IsLeftOut: true}
	}
	config, err := server.Config()
	if config == nil {
		return Standing{Unknown: err}
	}
	repo := config.Resolve(p.RepoID)
	// A run through the API may have no pull request to give the host, and so miss an entry that switches checks on.
	switchesOn := func(e Entry) bool { return e.PolicyCheck != nil && *e.PolicyCheck }
	isInDoubt := strings.HasPrefix(p.RepoID, "/") && slices.ContainsFunc(config.Entries, switchesOn)
	s := Standing{IsLeftOut: !repo.PolicyCheck.Value && !isInDoubt}
	s.Policies, s.KnowsPolicies = config.PolicyPaths(repo)
	return s
}
