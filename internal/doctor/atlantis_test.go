package doctor_test

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/atlantis"
	"github.com/plangate/plangate/internal/doctor"
)

const (
	policies = "\npolicies: {policy_sets: [{name: a, path: /a, source: local}]}"
	guarded  = "apply: {steps: [{run: plangate guard}, apply]}"
	// sound has a guarded default workflow, and another that neither checks nor guards.
	sound = policies + "\nworkflows: {default: {" + guarded + "}, bare: {policy_check: {steps: []}}}"
)

func stage(name, steps string) string {
	others := guarded + ", "
	if name == "apply" {
		others = ""
	}
	return policies + "\nworkflows: {default: {" + others + name + ": {steps: [" + steps + "]}}}"
}

func TestEachEntryIsJudgedAsAtlantisResolvesIt(t *testing.T) {
	const custom = "repos: [{id: /.*/, custom_policy_check: true}]"
	for content, want := range map[string]struct {
		// rows has the last three cells of each, and fault a part of the first fault.
		rows, fault string
	}{
		sound: {"runs/no/guarded", ""},
		"":    {"does not run/no/not guarded", "no policy set"},
		"policies: {policy_sets: [{name: a, path: /a, source: github}]}": {"does not run/no/not guarded", "no policy set"},

		// The last entry that sets a key wins, and one that does not set it leaves it.
		"repos: [{id: /.*/, policy_check: false}]" + sound:                                       {"left out/-/-", "policy_check: false"},
		"repos: [{id: /.*/}, {id: h/a/b, policy_check: false}]" + sound:                          {"runs/no/guarded left out/-/-", ""},
		"repos: [{id: /.*/, policy_check: false}, {id: h/a/b}]" + sound:                          {"left out/-/- left out/-/-", "policy_check: false"},
		"repos: [{id: /.*/, policy_check: false}, {id: '/^h.a.+/', policy_check: true}]" + sound: {"left out/-/- runs/no/guarded", ""},
		"repos: [{id: h/a/b, policy_check: true}, {id: /.*/, policy_check: false}]" + sound:      {"left out/-/- left out/-/-", "policy_check: false"},
		"repos: [{id: '/h.com/(one|two)/.*/'}, {id: /two/, workflow: bare}]" + sound: {
			"runs/no/guarded does not run/no/not guarded does not run/no/not guarded runs/no/guarded", "no step is `policy_check`",
		},
		"repos: [{id: /.*/, allowed_overrides: [policy_check]}, {id: /.*/, allowed_overrides: []}]" + sound: {"runs/no/guarded", ""},

		"repos: [{id: /.*/, allowed_overrides: [policy_check]}]" + sound:                                           {"runs/yes/guarded", "switch the check off"},
		"repos: [{id: /.*/, allowed_overrides: [custom_policy_check]}]" + sound:                                    {"runs/yes/guarded", "switch the check off"},
		"repos: [{id: /.*/, allowed_overrides: [workflow]}]" + sound:                                               {"runs/yes/not guarded", "pick the workflow `bare`"},
		"repos: [{id: /.*/, allowed_overrides: [workflow], allowed_workflows: [default]}]" + sound:                 {"runs/no/guarded", ""},
		"repos: [{id: /.*/, allow_custom_workflows: true}]" + sound:                                                {"runs/no/guarded", ""},
		"repos: [{id: /.*/, allowed_overrides: [workflow], allow_custom_workflows: true}]" + stage("plan", "plan"): {"runs/yes/guarded", "define a workflow"},

		stage("policy_check", "show, {run: conftest test $SHOWFILE}"):                            {"does not run/no/guarded", "no step is `policy_check`"},
		stage("policy_check", "policy_check"):                                                    {"does not run/no/guarded", "nothing writes"},
		stage("policy_check", "show, {policy_check: {extra_args: ['--skip-builtins-for /a/']}}"): {"does not run/no/guarded", "leaves out the built-in"},
		custom + sound: {"does not run/no/guarded", "no step prints"},
		custom + stage("policy_check", "show, {run: plangate test -o atlantis $SHOWFILE}"):                                   {"runs/no/guarded", ""},
		custom + stage("policy_check", "show, {run: plangate test $SHOWFILE}"):                                               {"does not run/no/guarded", "no step prints"},
		custom + stage("policy_check", "{run: echo hi}, {run: plangate-workflow terraform check}"):                           {"does not run/no/guarded", "may print"},
		custom + stage("policy_check", "{run: {command: echo hi, output: hide}}, {run: plangate-workflow terragrunt check}"): {"runs/no/guarded", ""},

		stage("apply", "{run: {command: /bin/plangate guard && terragrunt apply}}"): {"runs/no/guarded", ""},
		stage("apply", "{run: echo hi}, {run: plangate guard}, apply"):              {"runs/no/guarded", ""},
		stage("apply", "apply, {run: plangate guard}"):                              {"runs/no/not guarded", "never checked"},
		stage("apply", "{run: terragrunt apply}, {run: plangate guard}"):            {"runs/no/not guarded", "never checked"},
		stage("apply", "{run: plangate guard || true}, apply"):                      {"runs/no/not guarded", "never checked"},
		stage("apply", "{run: plangate guard; terraform apply}"):                    {"runs/no/not guarded", "never checked"},
		stage("apply", "{run: echo plangate guard}, apply"):                         {"runs/no/not guarded", "never checked"},

		"external_stores: {plan_store: {type: s3}}" + sound:                                                    {"runs/no/guarded", ""},
		"external_stores: {plan_store: {type: s3}}" + stage("plan", "{run: plangate-workflow terraform plan}"): {"runs/no/guarded", "external store"},
	} {
		config, err := atlantis.ParseConfig("repos.yaml", []byte(content))
		if err != nil {
			t.Fatal(content, err)
		}
		d := doctor.Atlantis(config)
		var rows []string
		for _, row := range d.Table[1:] {
			rows = append(rows, strings.Join(row[2:], "/"))
		}
		fault := ""
		for _, problem := range d.Problems {
			if problem.IsFault && fault == "" {
				fault = problem.Message
			}
		}
		isRight := strings.Contains(fault, want.fault) && (fault == "") == (want.fault == "")
		if got := strings.Join(rows, " "); got != want.rows || !isRight || d.GatesAny != strings.Contains(want.rows, "runs") {
			t.Errorf("%s\ngives %s, %q", content, got, fault)
		}
	}
}

func TestTheShippedConfigurationsHaveNothingToChange(t *testing.T) {
	for _, name := range []string{"conftest", "custom", "terragrunt"} {
		config, err := atlantis.LoadConfig("../../deploy/atlantis/repos-" + name + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		if problems := doctor.Atlantis(config).Problems; len(problems) > 0 {
			t.Errorf("%s: %+v", name, problems)
		}
	}
}

func TestTheSuggestedChangesSwitchTheGateOn(t *testing.T) {
	content := "repos: [{id: /.*/}]\n"
	config, _ := atlantis.ParseConfig("repos.yaml", []byte(content))
	for _, problem := range doctor.Atlantis(config).Problems {
		content += problem.Snippet + "\n"
	}
	config, err := atlantis.ParseConfig("repos.yaml", []byte(content))
	if err != nil || len(doctor.Atlantis(config).Problems) > 0 {
		t.Errorf("%v\n%s", err, content)
	}
}
