package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/doctor"
)

// atlantis follows a shipped configuration as the server would, with
// /etc/plangate moved to a temporary folder.
type atlantis struct {
	t *testing.T
	// project is a folder of the checkout, which lies in the data directory as Atlantis lays it out.
	etc, data, checkout, project string
	// bin holds the shipped scripts, and a terraform that only records and replays.
	bin string
	// comment is the output of the last check or guard.
	comment string
	config  struct {
		Policies struct {
			Version string                  `yaml:"conftest_version"`
			Sets    []struct{ Path string } `yaml:"policy_sets"`
		}
		Repos     []struct{ Workflow string }
		Workflows map[string]struct {
			Check struct{ Steps []yaml.Node } `yaml:"policy_check"`
			Apply struct{ Steps []yaml.Node }
		}
	}
}

func newAtlantis(t *testing.T, file string) *atlantis {
	a := &atlantis{t: t, etc: t.TempDir(), data: t.TempDir(), bin: t.TempDir()}
	a.checkout = filepath.Join(a.data, "repos/acme/infra/7/default")
	a.project = filepath.Join(a.checkout, "prod")
	if output, err := exec.Command("git", "init", "-q", a.checkout).CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	if err := os.CopyFS(a.bin, os.DirFS(filepath.Join(top, "deploy/atlantis/bin"))); err != nil {
		t.Fatal(err)
	}
	a.program("terraform", `[ "$1" = show ] && echo "some log" >&2 && exec cat "$3"`)
	a.program("terragrunt", `shift 2; exec "$TG_TF_PATH" "$@"`)
	t.Setenv("PATH", a.bin+":"+os.Getenv("PATH"))
	if err := os.CopyFS(a.etc, os.DirFS(filepath.Join(top, "deploy/atlantis"))); err != nil {
		t.Fatal(err)
	}
	moved := []byte(strings.ReplaceAll(string(read(t, a.etc, file)), "/etc/plangate", a.etc))
	write(t, filepath.Join(a.etc, file), moved)
	t.Setenv("ATLANTIS_REPO_CONFIG", filepath.Join(a.etc, file))
	if err := yaml.Unmarshal(moved, &a.config); err != nil {
		t.Fatal(err)
	}
	// The pull request tries to configure its own gate.
	write(t, filepath.Join(a.project, "conftest.toml"), []byte("no-fail = true\nnamespace = \"zzz\"\n"))
	write(t, filepath.Join(a.project, "policy/main.rego"), []byte("not Rego"))
	return a
}

func (a *atlantis) program(name, script string) {
	if err := os.WriteFile(filepath.Join(a.bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		a.t.Fatal(err)
	}
}

func (a *atlantis) planFile() string { return filepath.Join(a.project, "team::app-default.tfplan") }

// variables moves the project to a folder, and returns what a run step gets there.
func (a *atlantis) variables(dir string) []string {
	if moved := filepath.Join(a.checkout, dir); moved != a.project {
		if err := os.Rename(a.project, moved); err != nil {
			a.t.Fatal(err)
		}
		a.project = moved
	}
	return append(os.Environ(), "SHOWFILE="+filepath.Join(a.project, "team::app-default.json"), "PLANFILE="+a.planFile(), "PULL_URL=https://github.com/acme/infra/pull/7",
		"BASE_REPO_OWNER=acme", "BASE_REPO_NAME=infra", "REPO_REL_DIR="+dir, "PROJECT_NAME=acme/infra/lab", "WORKSPACE=acme/infra/lab",
		"PLANGATE_SETTINGS="+filepath.Join(a.etc, "settings.yaml"))
}

func (a *atlantis) execute(env []string, name string, args ...string) (string, error) {
	command := exec.Command(name, args...)
	command.Dir = a.project
	command.Env = env
	output, err := command.CombinedOutput()
	return string(output), err
}

var (
	builtinFailure = regexp.MustCompile(`([1-9]([0-9]?)* failure|failures": \[)`)
	customFailure  = regexp.MustCompile(`([1-9][0-9]* failure|failures": \[)`)
)

// blocks returns the verdict, which every version of Atlantis must share.
func (a *atlantis) blocks(dir string, extra ...string) bool {
	variables := a.variables(dir)
	show := filepath.Join(a.project, "team::app-default.json")
	execute := a.execute
	env := os.Environ()
	for _, node := range a.config.Workflows[a.config.Repos[0].Workflow].Check.Steps {
		if node.Value == "show" {
			plan, _ := os.ReadFile(a.planFile())
			write(a.t, show, plan)
			continue
		}
		var step struct {
			Run   string
			Env   *struct{ Name, Command, Value string }
			Check *struct {
				Args []string `yaml:"extra_args"`
			} `yaml:"policy_check"`
		}
		switch err := node.Decode(&step); {
		case err != nil:
			a.t.Fatal(err)
		case step.Env != nil:
			value, _ := execute(variables, "sh", "-c", step.Env.Command)
			env = append(env, step.Env.Name+"="+value+step.Env.Value)
		case step.Check != nil:
			args := append(append([]string{"test", "-p", a.config.Policies.Sets[0].Path, show, "--no-color"}, step.Check.Args...), extra...)
			output, err := execute(env, "conftest"+a.config.Policies.Version, args...)
			a.comment = output
			return err != nil || builtinFailure.MatchString(output)
		case strings.HasSuffix(step.Run, " show"):
			if output, err := execute(variables, "sh", "-c", step.Run); err != nil {
				a.t.Fatal(err, output)
			}
		default:
			output, err := execute(variables, "sh", "-c", step.Run+" "+strings.Join(extra, " "))
			old, current := strings.Contains(strings.ToLower(output), "fail"), strings.HasPrefix(strings.TrimSpace(output), "FAIL") || customFailure.MatchString(output)
			if err != nil || output == "" || old != current {
				a.t.Fatalf("versions would lose or misread this: %v\n%s", err, output)
			}
			a.comment = output
			return current
		}
	}
	a.t.Fatal("the workflow has no check")
	return false
}

func (a *atlantis) show(path string) {
	write(a.t, a.planFile(), read(a.t, top, path))
}

func TestTheShippedAtlantisConfigurations(t *testing.T) {
	for _, file := range []string{"repos-conftest.yaml", "repos-custom.yaml", "repos-terragrunt.yaml"} {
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
	t.Setenv("PATH", a.bin+":/usr/bin:/bin")
	if !a.blocks("prod") {
		t.Error("it passes")
	}
}

func TestTheAtlantisImageLinksTheConfiguredVersion(t *testing.T) {
	version := newAtlantis(t, "repos-conftest.yaml").config.Policies.Version
	link := "/usr/local/bin/conftest" + version + "\n"
	if version != doctor.ImageConftestVersion || !strings.Contains(string(read(t, top, "deploy/atlantis/Dockerfile")), link) {
		t.Errorf("the image has no %s", link)
	}
}

func TestTheCustomCheckIsTheFirstAndOnlyStep(t *testing.T) {
	if steps := newAtlantis(t, "repos-custom.yaml").config.Workflows["plangate"].Check.Steps; len(steps) != 1 {
		t.Errorf("%d steps: one that prints would move the findings to another policy set", len(steps))
	}
}

// escaped spells comment arguments as Atlantis passes them.
func escaped(args ...string) string {
	for i, arg := range args {
		args[i] = `\` + strings.Join(strings.Split(arg, ""), `\`)
	}
	return "COMMENT_ARGS=" + strings.Join(args, ",")
}

func TestThePlanStepPassesOnWhatAtlantisWould(t *testing.T) {
	for _, tool := range []string{"terraform", "terragrunt"} {
		a := newAtlantis(t, "repos-conftest.yaml")
		a.program("tofu1.9.0", `printf '<%s>' "$@" >>calls; echo >>calls; [ "$2" != select ] && echo "  + create"`)
		write(t, filepath.Join(a.project, "env/staging.tfvars"), nil)
		env := append(a.variables("prod"), "WORKSPACE=staging", "ATLANTIS_TERRAFORM_DISTRIBUTION=tofu", "ATLANTIS_TERRAFORM_VERSION=1.9.0")
		output, err := a.execute(append(env, escaped("-var", `list=["a", "b\",c"] $(touch ran) *`, `-target=a.b["c"]`)), "plangate-workflow", tool, "plan")
		calls := string(read(t, a.project, "calls"))
		want := `<-var><list=["a", "b\",c"] $(touch ran) *><-target=a.b["c"]><-var-file><` + a.project + "/env/staging.tfvars>\n"
		if err != nil || output != "+ create\n" || !strings.Contains(calls, "<workspace><new><staging>\n<plan>") || !strings.HasSuffix(calls, want) {
			t.Errorf("%s: %v\n%s%s", tool, err, output, calls)
		}
		if output, err := a.execute(append(env, escaped("-var", "a=é")), "plangate-workflow", tool, "plan"); err == nil || !strings.Contains(output, "not ASCII") {
			t.Errorf("%s plans with a garbled value: %s", tool, output)
		}
	}
}

func TestAFailedPlanKeepsItsOutputAndStatusAndIsExplained(t *testing.T) {
	errored := func(plan string) []byte {
		return []byte(strings.Replace(string(read(t, top, plan)), `"errored":false`, `"errored":true`, 1))
	}
	for name, c := range map[string]struct {
		left      []byte
		explained bool
	}{
		"a mixed state":      {errored("examples/same-state/plan.json"), true},
		"an unrelated error": {errored("examples/split-state/plan.json"), false},
		"no plan at all":     {nil, false},
	} {
		a := newAtlantis(t, "repos-conftest.yaml")
		a.show("examples/same-state/plan.json") // An earlier run left this.
		if c.left != nil {
			write(t, filepath.Join(a.project, "left"), c.left)
		}
		a.program("terraform", `case $1 in show) cat "$3";; plan) cp left "$PLANFILE" 2>/dev/null; echo "Error: dial localhost" >&2; exit 7;; esac`)
		output, err := a.execute(a.variables("prod"), "plangate-workflow", "terraform", "plan")
		explanation, hasError := strings.CutPrefix(output, "Error: dial localhost\n")
		isRight := strings.Contains(explanation, "`acme/infra/prod`") == c.explained && (explanation != "") == c.explained
		if err == nil || err.Error() != "exit status 7" || !hasError || !isRight {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
	}
}
