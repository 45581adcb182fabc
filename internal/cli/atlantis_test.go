package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// atlantis follows a shipped configuration as the server would, with
// /etc/plangate moved to a temporary folder.
type atlantis struct {
	t            *testing.T
	etc, project string
	config       struct {
		Policies struct {
			Version string                  `yaml:"conftest_version"`
			Sets    []struct{ Path string } `yaml:"policy_sets"`
		}
		Workflows map[string]struct {
			Check struct{ Steps []yaml.Node } `yaml:"policy_check"`
		}
	}
}

func newAtlantis(t *testing.T, file string) *atlantis {
	a := &atlantis{t: t, etc: t.TempDir(), project: t.TempDir()}
	if err := os.CopyFS(a.etc, os.DirFS(filepath.Join(top, "deploy/atlantis"))); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(string(read(t, a.etc, file)), "/etc/plangate", a.etc)), &a.config); err != nil {
		t.Fatal(err)
	}
	// The pull request tries to configure its own gate.
	write(t, filepath.Join(a.project, "conftest.toml"), []byte("no-fail = true\nnamespace = \"zzz\"\n"))
	write(t, filepath.Join(a.project, "policy/main.rego"), []byte("not Rego"))
	return a
}

var (
	builtinFailure = regexp.MustCompile(`([1-9]([0-9]?)* failure|failures": \[)`)
	customFailure  = regexp.MustCompile(`([1-9][0-9]* failure|failures": \[)`)
)

// blocks returns the verdict, which every version of Atlantis must share.
func (a *atlantis) blocks(dir string, extra ...string) bool {
	show := filepath.Join(a.project, "team::app-default.json")
	variables := append(os.Environ(), "SHOWFILE="+show, "BASE_REPO_OWNER=acme", "BASE_REPO_NAME=infra", "REPO_REL_DIR="+dir, "PROJECT_NAME=acme/infra/lab", "WORKSPACE=acme/infra/lab")
	execute := func(env []string, name string, args ...string) (string, error) {
		command := exec.Command(name, args...)
		command.Dir, command.Env = a.project, env
		output, err := command.CombinedOutput()
		return string(output), err
	}
	env := os.Environ()
	for _, node := range a.config.Workflows["plangate"].Check.Steps[1:] {
		var step struct {
			Run   string
			Env   *struct{ Name, Command string }
			Check *struct {
				Args []string `yaml:"extra_args"`
			} `yaml:"policy_check"`
		}
		switch err := node.Decode(&step); {
		case err != nil:
			a.t.Fatal(err)
		case step.Env != nil:
			value, _ := execute(variables, "sh", "-c", step.Env.Command)
			env = append(env, step.Env.Name+"="+value)
		case step.Check != nil:
			args := append(append([]string{"test", "-p", a.config.Policies.Sets[0].Path, show, "--no-color"}, step.Check.Args...), extra...)
			output, err := execute(env, "conftest"+a.config.Policies.Version, args...)
			return err != nil || builtinFailure.MatchString(output)
		default:
			output, err := execute(variables, "sh", "-c", strings.Replace(step.Run, "plangate test", "plangate test "+strings.Join(extra, " "), 1))
			old, current := strings.Contains(strings.ToLower(output), "fail"), strings.HasPrefix(strings.TrimSpace(output), "FAIL") || customFailure.MatchString(output)
			if err != nil || output == "" || old != current {
				a.t.Fatalf("versions would lose or misread this: %v\n%s", err, output)
			}
			return current
		}
	}
	a.t.Fatal("the workflow has no check")
	return false
}

func (a *atlantis) show(path string) {
	write(a.t, filepath.Join(a.project, "team::app-default.json"), read(a.t, top, path))
}

func TestTheShippedAtlantisConfigurations(t *testing.T) {
	for _, file := range []string{"repos-conftest.yaml", "repos-custom.yaml"} {
		a := newAtlantis(t, file)
		expect := func(what string, want bool, dir string, extra ...string) {
			if a.blocks(dir, extra...) != want {
				t.Errorf("%s, %s: want blocked = %v", file, what, want)
			}
		}
		expect("a missing plan", true, "prod")
		a.show("examples/split-state/plan.json")
		expect("a sound plan", false, "prod")
		expect("a bad flag", true, "prod", "--nope")
		expect("quiet", false, "prod", "--quiet")
		a.show("testdata/cases/stale-token-saved-plan/plan.json")
		expect("a warning", false, "prod")
		expect("a warning that must block", true, "prod", "--fail-on-warn")
		a.show("examples/same-state/plan.json")
		expect("a mixed state", true, "lab")
		expect("--no-fail", true, "lab", "--no-fail")

		write(t, filepath.Join(a.etc, "settings.yaml"), []byte("waivers: [{rule: same-state-cluster, workspace: acme/infra/lab, reason: FAILOVER drill, owner: sre}]"))
		expect("a waiver", false, "lab")
		expect("a waiver that the project's name claims", true, "prod")
		if err := os.Remove(filepath.Join(a.etc, "policy/main.rego")); err != nil {
			t.Fatal(err)
		}
		expect("an empty policy folder", true, "lab")
	}
}

func TestACustomCheckBlocksWhenTheBinaryIsMissing(t *testing.T) {
	a := newAtlantis(t, "repos-custom.yaml")
	a.show("examples/split-state/plan.json")
	if t.Setenv("PATH", "/usr/bin:/bin"); !a.blocks("prod") {
		t.Error("it passes")
	}
}

func TestTheAtlantisImageLinksTheConfiguredVersion(t *testing.T) {
	link := "/usr/local/bin/conftest" + newAtlantis(t, "repos-conftest.yaml").config.Policies.Version + "\n"
	if !strings.Contains(string(read(t, top, "deploy/atlantis/Dockerfile")), link) {
		t.Errorf("the image has no %s", link)
	}
}
