package doctor

import (
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/atlantis"
	"github.com/plangate/plangate/internal/text"
)

const policiesSnippet = `policies:
  owners: {teams: [YOUR-TEAM]}
  policy_sets:
    - {name: plangate, path: /etc/plangate/policy, source: local}`

// checkProblems says why a failure of the built-in rules would not stop an apply under the workflow.
func (d *AtlantisDiagnosis) checkProblems(repo atlantis.Repo, name string) []Problem {
	sets := d.config.LocalSets()
	if repo.CustomPolicyCheck.Value {
		sets = d.config.Policies.Sets
	}
	if len(sets) == 0 {
		return []Problem{{
			IsFault: true,
			Where:   d.config.Name,
			Message: "there is no policy set with `source: local`, so Atlantis has no check to run",
			Change:  "Add one. This folder of the image has no rules, and the built-in ones run with any:",
			Snippet: policiesSnippet,
		}}
	}
	workflow := d.config.Workflow(name)
	flaw := builtinFlaw(workflow, sets)
	if repo.CustomPolicyCheck.Value {
		flaw = customFlaw(workflow.PolicyCheck)
	}
	if flaw == nil {
		return nil
	}
	return []Problem{{
		IsFault: true,
		Where:   d.at(flaw.step.Line),
		Message: "in the workflow " + text.Span(name) + ", " + flaw.message,
		Change:  flaw.change,
	}}
}

// flaw is what is wrong with a policy_check stage, at one of its steps if it has any.
type flaw struct {
	step            atlantis.Step
	message, change string
}

func firstStep(stage atlantis.Stage) atlantis.Step {
	if len(stage.Steps) == 0 {
		return atlantis.Step{}
	}
	return stage.Steps[0]
}

// builtinFlaw examines a workflow in which plangate stands in for conftest.
func builtinFlaw(workflow atlantis.Workflow, sets []atlantis.PolicySet) *flaw {
	stage := workflow.PolicyCheck
	at := stage.Index("policy_check")
	if at < 0 {
		return &flaw{firstStep(stage), "no step is `policy_check`, and Atlantis takes the verdict of no other",
			"End its `policy_check` stage with `- policy_check`."}
	}
	check := stage.Steps[at]
	// A run step may write the JSON in any way.
	mayShow := func(step atlantis.Step) bool { return step.Name == "show" || step.Name == "run" }
	if !slices.ContainsFunc(slices.Concat(workflow.Plan.Steps, stage.Steps[:at]), mayShow) {
		return &flaw{check, "nothing writes the plan's JSON for the check", "Put `- show` before `- policy_check`."}
	}
	skipped := skippedFolders(check)
	hasBuiltins := func(set atlantis.PolicySet) bool { return !slices.Contains(skipped, path.Clean(set.Path)) }
	if !slices.ContainsFunc(sets, hasBuiltins) {
		return &flaw{check, "every policy set leaves out the built-in rules", "Take one out of `--skip-builtins-for`."}
	}
	return nil
}

func skippedFolders(step atlantis.Step) []string {
	var folders []string
	for _, command := range step.Commands() {
		for _, list := range command.Values("--skip-builtins-for") {
			for folder := range strings.SplitSeq(list, ",") {
				folders = append(folders, path.Clean(folder))
			}
		}
	}
	return folders
}

// customFlaw examines a custom policy check, where Atlantis judges what each step prints.
func customFlaw(stage atlantis.Stage) *flaw {
	const change = "Make `- run: plangate-workflow terraform check` the first step of its `policy_check` stage, " +
		"and plangate's policy set the first in `policy_sets`."
	at := slices.IndexFunc(stage.Steps, func(step atlantis.Step) bool {
		return isCustomCheck(step) && !step.IsHidden && len(skippedFolders(step)) == 0
	})
	if at < 0 {
		return &flaw{firstStep(stage), "no step prints plangate's verdict in the form that a custom check needs", change}
	}
	if earlier := slices.IndexFunc(stage.Steps[:at], mayPrint); earlier >= 0 {
		const message = "a step before plangate's may print, which gives the findings to another policy set"
		return &flaw{stage.Steps[earlier], message, "Give this step `output: hide`, or move it after plangate's."}
	}
	return nil
}

func isCustomCheck(step atlantis.Step) bool {
	speaksInText := func(command atlantis.Command) bool {
		isTest := command.Is("plangate", "test") || command.Is("conftest", "test")
		exitsZero := slices.Contains(command.Values("-o", "--output"), "atlantis") || slices.Contains(command, "--no-fail")
		return isTest && exitsZero && !slices.Contains(command, "--no-plan")
	}
	return runsScript(step, "check") || (step.Name == "run" && slices.ContainsFunc(step.Commands(), speaksInText))
}

func mayPrint(step atlantis.Step) bool {
	isRedirected := len(step.Commands()) == 1 && strings.Contains(step.Script, ">")
	isSilent := step.Name == "show" || step.Name == "env" || runsScript(step, "show")
	return !isSilent && !isRedirected && !step.IsHidden
}

// runsScript reports whether the step has the shipped script do an action.
func runsScript(step atlantis.Step, action string) bool {
	return slices.ContainsFunc(step.Commands(), func(command atlantis.Command) bool {
		return command.Is("plangate-workflow", "terraform", action) || command.Is("plangate-workflow", "terragrunt", action)
	})
}
