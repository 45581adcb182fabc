//go:build integration

package integration

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const (
	soundRoot      = "provider \"kubernetes\" { host = \"https://a.example\" }\nmodule \"app\" { source = \"../../modules/app\" }\n"
	kubeconfigRoot = "provider \"kubernetes\" { config_path = \"~/.kube/config\" }\nmodule \"app\" { source = \"../../modules/app\" }\n"
)

// repository makes a git repository of the files, and stages them.
func repository(t *testing.T, files map[string]string) shell {
	sh := shell{t: t, dir: t.TempDir(), env: append(os.Environ(), "GITHUB_REPOSITORY=acme/infra")}
	for name, content := range files {
		write(t, filepath.Join(sh.dir, name), content)
	}
	sh.run("sh", "-c", "git init -q && git config user.name t && git config user.email t@example.com && git add -A")
	return sh
}

// actionStep returns the script of one of the Action's steps.
func actionStep(t *testing.T, id string) string {
	var action struct {
		Runs struct{ Steps []struct{ ID, Run string } }
	}
	must(t, yaml.Unmarshal([]byte(read(t, top, "action.yml")), &action))
	for _, step := range action.Runs.Steps {
		if step.ID == id {
			return step.Run
		}
	}
	t.Fatalf("the Action has no step %s", id)
	return ""
}

// runStep runs a step as the runner does, and returns its outputs and its summary too.
func runStep(sh shell, id, temp string, env ...string) (result outcome, outputs, summary string) {
	files := sh.t.TempDir()
	write(sh.t, filepath.Join(files, "outputs"), "")
	write(sh.t, filepath.Join(files, "summary"), "")
	env = append(env, "RUNNER_TEMP="+temp, "RUNNER_OS=Linux", "RUNNER_ARCH=X64", "GITHUB_ACTION_PATH="+top,
		"GITHUB_OUTPUT="+filepath.Join(files, "outputs"), "GITHUB_STEP_SUMMARY="+filepath.Join(files, "summary"))
	result = sh.try("env", append(env, "bash", "-eo", "pipefail", "-c", actionStep(sh.t, id))...)
	return result, read(sh.t, files, "outputs"), read(sh.t, files, "summary")
}

func TestTheActionsExampleIsValid(t *testing.T) {
	example := strings.Replace(read(t, top, "examples/ci/github.yml"), "plangate/plangate@main", "./", 1)
	repository(t, map[string]string{"action.yml": read(t, top, "action.yml"), ".github/workflows/example.yml": example}).run("actionlint")
}

func TestTheActionChecksGlobsAndWritesASummaryAndSARIF(t *testing.T) {
	sh := repository(t, map[string]string{
		"envs/a b/deep/plan.json": read(t, top, "examples/same-state/plan.json"),
		"envs/a b/deep/main.tf":   read(t, top, "examples/same-state/main.tf"),
		"other/plan.json":         read(t, top, "examples/split-state/plan.json"),
	})
	temp := t.TempDir()
	must(t, os.Symlink(plangate, filepath.Join(temp, "plangate")))
	for _, plan := range []string{"", "envs/**/plan.json\nother/*.json\n", "envs/a b/deep/plan.json"} {
		result, outputs, summary := runStep(sh, "check", temp, "PLAN="+plan, "PLANGATE_OUTPUT=github", "PLANGATE_POLICY=")
		result.expect(t, 1, "::error file=envs/a b/deep/main.tf,line=30::same-state-cluster", "`acme/infra/envs/a b/deep`")
		sarif := read(t, strings.TrimSpace(strings.TrimPrefix(outputs, "sarif=")))
		if !strings.Contains(sarif, `"envs/a%20b/deep/main.tf"`) || !strings.Contains(summary, "### Failure: `same-state-cluster`") {
			t.Errorf("%q:\n%s\n%s", plan, summary, sarif)
		}
	}
	result, _, summary := runStep(sh, "check", temp, "PLAN=other/*.json\nnone/*.json")
	result.expect(t, 3, "none/*.json")
	if _, unchecked, _ := strings.Cut(summary, "### Could not check"); !strings.Contains(unchecked, "none/*.json") {
		t.Errorf("the summary must name the pattern that matched nothing:\n%s", summary)
	}
	result, outputs, summary := runStep(sh, "check", temp, "PLAN=none/*.json")
	result.expect(t, 3, "none/*.json")
	if outputs != "" || !strings.Contains(summary, "Nothing could be checked") {
		t.Error(outputs, summary)
	}
}

func TestTheActionDownloadsAReleaseAndChecksItsSum(t *testing.T) {
	const archive = "plangate_1.2.3_linux_amd64.tar.gz"
	releases := t.TempDir()
	release := shell{t: t, dir: filepath.Join(releases, "v1.2.3")}
	write(t, filepath.Join(release.dir, "plangate"), "the binary")
	release.run("sh", "-c", "tar -czf "+archive+" plangate && sha256sum "+archive+" >checksums.txt")
	server := httptest.NewServer(http.FileServer(http.Dir(releases)))
	defer server.Close()
	download := func(temp, ref string) (outcome, string) {
		result, outputs, _ := runStep(release, "download", temp, "RELEASES="+server.URL, "ACTION_REF="+ref, "no_proxy=127.0.0.1")
		return result, outputs
	}

	temp := t.TempDir()
	result, outputs := download(temp, "v1.2.3")
	result.expect(t, 0)
	if outputs != "" || read(t, temp, "plangate") != "the binary" {
		t.Errorf("a release is built anyway: %s", outputs)
	}
	result, outputs = download(t.TempDir(), "main")
	result.expect(t, 0)
	if !strings.HasPrefix(outputs, "key=plangate-Linux-X64-") {
		t.Errorf("a branch has no cache key: %s", outputs)
	}
	release.run("sh", "-c", "echo >>"+archive)
	result, _ = download(t.TempDir(), "v1.2.3")
	result.expect(t, 3, "does not match")
}

// The hook's definition is the shipped one, with the built binary in the place of `go install`.
func TestTheHookChecksOnlyWhatACommitAffects(t *testing.T) {
	definition := strings.Replace(read(t, top, ".pre-commit-hooks.yaml"), "language: golang", "language: system", 1)
	hooks := repository(t, map[string]string{".pre-commit-hooks.yaml": definition})
	hooks.run("git", "commit", "-qm", "hooks")
	revision := strings.TrimSpace(hooks.run("git", "rev-parse", "HEAD"))
	sh := repository(t, map[string]string{
		".pre-commit-config.yaml": "repos: [{repo: " + hooks.dir + ", rev: '" + revision + "', hooks: [{id: plangate}]}]",
		"envs/clean/main.tf":      soundRoot,
		"envs/lab/main.tf":        kubeconfigRoot,
		"modules/app/main.tf":     `resource "kubernetes_namespace_v1" "a" {}`,
		"live/root.hcl":           "generate \"p\" {\npath = \"p.tf\"\ncontents = \"provider \\\"kubernetes\\\" {}\"\n}\n",
		"live/app/terragrunt.hcl": "include { path = find_in_parent_folders(\"root.hcl\") }\nterraform { source = \"../../modules/app\" }\n",
	})
	sh.env = append(sh.env, "PRE_COMMIT_HOME="+t.TempDir(), "PATH="+filepath.Dir(plangate)+":"+os.Getenv("PATH"))
	sh.run("sh", "-c", "git commit -qm start && pre-commit install")
	commit := func(file string) outcome {
		return sh.try("sh", "-c", "git reset -q --hard && echo '# edit' >>"+file+" && git commit -qam edit")
	}
	commit("envs/clean/main.tf").expect(t, 0, "Passed")
	commit("modules/app/main.tf").expect(t, 1, "kubeconfig-provider", "`acme/infra/envs/lab`", "`acme/infra/live/app`")
	if result := commit("live/root.hcl").expect(t, 1, "unconfigured-provider"); strings.Contains(result.stderr, "envs/lab") {
		t.Error(result.stderr)
	}
}
