package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var shippedConfigurations = []string{"repos-conftest.yaml", "repos-custom.yaml", "repos-terragrunt.yaml"}

// applies reports whether the first step of the apply stage lets the rest run.
func (a *atlantis) applies(dir string) bool {
	var step struct{ Run string }
	if err := a.config.Workflows[a.config.Repos[0].Workflow].Apply.Steps[0].Decode(&step); err != nil {
		a.t.Fatal(err)
	}
	output, err := a.execute(append(a.variables(dir), "ATLANTIS_PR_APPROVED=true"), "sh", "-c", step.Run)
	a.comment = output
	return err == nil
}

func (a *atlantis) expectApply(what string, want bool, parts ...string) {
	a.t.Helper()
	if a.applies("prod") != want {
		a.t.Errorf("%s: want applied = %v\n%s", what, want, a.comment)
	}
	for _, part := range parts {
		if !strings.Contains(a.comment, part) {
			a.t.Errorf("%s: the comment lacks %q:\n%s", what, part, a.comment)
		}
	}
}

func TestOnlyACheckedPlanIsApplied(t *testing.T) {
	for _, file := range shippedConfigurations {
		t.Run(file, func(t *testing.T) {
			a := newAtlantis(t, file)
			a.expectApply("no plan", false, "no plan at $PLANFILE")
			a.show("examples/split-state/plan.json")
			write(t, filepath.Join(a.project, "team::app-default.json"), read(t, a.planFile()))
			a.expectApply("a plan whose JSON was only written", false, "comment `atlantis plan -p acme/infra/lab`")

			if a.blocks("prod") || !strings.Contains(a.comment, "Checked by plangate ") || strings.Contains(a.comment, "guard") {
				t.Error(a.comment)
			}
			a.expectApply("a checked plan", true)
			later := time.Now().Add(time.Hour)
			if err := os.Chtimes(a.planFile(), later, later); err != nil {
				t.Fatal(err)
			}
			a.expectApply("the same plan, back from a store", true)
			if a.applies("other") {
				t.Error("one project's record serves another")
			}

			a.show("examples/same-state/plan.json")
			a.expectApply("a plan that was made again", false)
			if !a.blocks("prod") {
				t.Error(a.comment)
			}
			a.expectApply("a failure that an owner approved", true)

			records, _ := filepath.Glob(filepath.Join(a.data, "plangate/*"))
			if len(records) != 1 {
				t.Errorf("the records beside the checkouts are %v", records)
			}
		})
	}
}

func TestAPolicyCheckNamesPlangateInAnyFormatThatHasRoom(t *testing.T) {
	a := newAtlantis(t, "repos-conftest.yaml")
	a.show("examples/split-state/plan.json")
	for _, flag := range []string{"--quiet", "-ojson", "-otable", "-otap", "-ogithub", "-omarkdown", "-oazuredevops"} {
		if a.blocks("prod", flag) || strings.Count(a.comment, "Checked by plangate ") != 1 {
			t.Errorf("%s: %s", flag, a.comment)
		}
	}
}

func TestACheckWhoseResultAtlantisDropsLeavesNoRecord(t *testing.T) {
	a := newAtlantis(t, "repos-custom.yaml")
	a.show("examples/same-state/plan.json")
	const show = `cp "$PLANFILE" "$SHOWFILE"; `
	for what, script := range map[string]string{
		"a step that exits non-zero": show + `plangate test -p $ETC/policy "$SHOWFILE"`,
		"a step of the plan stage":   show + `ATLANTIS_PR_APPROVED=false plangate test -o atlantis "$SHOWFILE"`,
		"a hook":                     show + `COMMAND_NAME=plan PLANFILE= plangate test -o atlantis "$SHOWFILE"`,
		"JSON from before the plan":  show + `touch -t 202001010000 "$SHOWFILE"; plangate test -o atlantis "$SHOWFILE"`,
		"a check of other files":     `echo {} >other.json; plangate test -o atlantis --no-plan other.json`,
	} {
		if output, _ := a.execute(append(a.variables("prod"), "ETC="+a.etc), "sh", "-c", script); !strings.Contains(output, "FAIL") {
			t.Errorf("%s: %s", what, output)
		}
		a.expectApply(what, false)
	}
}

func TestTheGuardGivesWayOnlyToTheOperator(t *testing.T) {
	a := newAtlantis(t, "repos-conftest.yaml")
	a.show("examples/same-state/plan.json")
	settings := func(content string) { write(t, filepath.Join(a.etc, "settings.yaml"), []byte(content)) }

	settings("advisory: [acme/infra/other]\ncontact: '#help'")
	a.expectApply("another advisory workspace", false, "ask `#help` about the workspace `acme/infra/prod`")
	settings("advisory: [acme/infra/prod]")
	a.expectApply("an advisory workspace", true, "unchecked-run", "advisory")
	write(t, filepath.Join(a.etc, "policy/own.rego"), []byte("package own\n\ndeny contains \"mine\""))
	a.expectApply("an advisory workspace with Rego of its own", false)
	settings(fmt.Sprintf("overrides: [{workspace: acme/infra/prod, until: %s, reason: r, owner: sre}]", time.Now().Add(time.Hour).Format(time.RFC3339)))
	a.expectApply("an override", true, "Allowed by the override of `sre`")

	settings("{}")
	for id, isLeftOut := range map[string]bool{"github.com/acme/infra": true, "/acme/": true, "github.com/acme/other": false} {
		t.Setenv("ATLANTIS_REPO_CONFIG_JSON", `{"repos": [{"id": "`+id+`", "policy_check": false}]}`)
		a.expectApply("policy_check: false for "+id, isLeftOut)
	}
	t.Setenv("ATLANTIS_REPO_CONFIG_JSON", `{"repos": [{"id": "/.*/", "policy_check": false}, {"id": "github.com/acme/infra", "policy_check": true}]}`)
	if output, err := a.execute(append(a.variables("prod"), "PULL_URL="), "plangate", "guard"); err == nil {
		t.Errorf("a repository whose host is not known counts as left out: %s", output)
	}
	t.Setenv("ATLANTIS_ENABLE_POLICY_CHECKS", "false")
	a.expectApply("a server without policy checks", true)
}

// Atlantis tells a step nothing of its flags.
func TestAStepReadsTheFlagsOfTheServerThatStartedIt(t *testing.T) {
	if _, err := os.Stat("/proc/self/cmdline"); err != nil {
		t.Skip("this system has no /proc")
	}
	a := newAtlantis(t, "repos-conftest.yaml")
	a.program("atlantis", `cd "$PROJECT" && sh -c "$STEP"; exit $?`)
	write(t, filepath.Join(a.project, "off.yaml"), []byte("repos: [{id: /.*/, policy_check: false}]"))
	a.show("examples/split-state/plan.json")
	step := func(env []string, script string, flags ...string) (string, error) {
		return a.execute(append(env, "PROJECT="+a.project, "STEP="+script), "atlantis", append([]string{"server"}, flags...)...)
	}
	if output, err := step(a.variables("prod"), "plangate guard", "--repo-config", "off.yaml"); err != nil {
		t.Errorf("the repository is left out: %v\n%s", err, output)
	}

	shared := t.TempDir()
	plan := filepath.Join(shared, "repos/acme/infra/7/default/prod/default.tfplan")
	show := filepath.Join(a.project, "default.json")
	write(t, plan, []byte("a plan"))
	write(t, show, read(t, a.planFile()))
	if output, err := step(os.Environ(), "conftest0.66.0 test -p "+a.etc+"/policy "+show, "--share-plan-dir="+shared); err != nil {
		t.Fatal(err, output)
	}
	if output, err := step(append(a.variables("prod"), "PLANFILE="+plan, "SHOWFILE="+show), "plangate guard"); err != nil {
		t.Errorf("the plan in the shared directory was checked: %v\n%s", err, output)
	}
}

// The clone's remote would name a fork.
func TestAWorkflowWithoutVariablesIsNamedByItsCheckout(t *testing.T) {
	a := newAtlantis(t, "repos-conftest.yaml")
	a.show("examples/same-state/plan.json")
	show := filepath.Join(a.project, "team::app-default.json")
	write(t, show, read(t, a.planFile()))
	write(t, filepath.Join(a.etc, "settings.yaml"), []byte("waivers: [{rule: same-state-cluster, workspace: acme/infra/prod, terraform_workspace: default, reason: r, owner: o}]"))
	env := append(os.Environ(), "ATLANTIS_DATA_DIR="+a.data, "PLANGATE_SETTINGS="+filepath.Join(a.etc, "settings.yaml"))
	if output, err := a.execute(env, "conftest0.66.0", "test", "-p", filepath.Join(a.etc, "policy"), show, "--no-color"); err != nil {
		t.Error(err, output)
	}
}

func TestALinkDoesNotLendItsWaiver(t *testing.T) {
	for _, file := range shippedConfigurations {
		a := newAtlantis(t, file)
		a.show("examples/same-state/plan.json")
		write(t, filepath.Join(a.etc, "settings.yaml"), []byte("waivers: [{rule: same-state-cluster, workspace: acme/infra/lab, reason: r, owner: o}]"))
		a.project = filepath.Join(a.checkout, "lab")
		if err := os.Symlink("prod", a.project); err != nil {
			t.Fatal(err)
		}
		if !a.blocks("lab") || !strings.Contains(a.comment, "`acme/infra/prod`") {
			t.Errorf("%s: %s", file, a.comment)
		}
	}
}
