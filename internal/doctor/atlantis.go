package doctor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plangate/plangate/internal/atlantis"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// AtlantisDiagnosis is the diagnosis of a repos.yaml.
type AtlantisDiagnosis struct {
	Diagnosis
	// GatesAny is set if the check runs in some repository.
	GatesAny bool
	// Unguarded lists the workflows that apply a plan whose check did not run.
	Unguarded []string

	config *atlantis.Config
}

// Atlantis examines each entry of a repos.yaml, together with the others that match the same repositories.
func Atlantis(config *atlantis.Config) *AtlantisDiagnosis {
	d := &AtlantisDiagnosis{config: config}
	d.Title = "Atlantis: " + config.Name
	d.Table = []text.Row{{"ENTRY", "WORKFLOW", "CHECK", "A PULL REQUEST CAN SKIP IT", "APPLY"}}
	isUnlisted := true
	for _, entry := range config.Entries {
		isUnlisted = isUnlisted && !entry.Matches(atlantis.Unlisted)
		for _, id := range entry.SampleIDs() {
			d.examine(entry.ID, config.Resolve(id))
		}
	}
	if isUnlisted {
		d.examine("any other repository", config.Resolve(atlantis.Unlisted))
	}
	// Leaving some repositories out is the operator's choice. Leaving all out is no gate.
	for i := range d.Problems {
		d.Problems[i].IsFault = d.Problems[i].IsFault || !d.GatesAny
	}
	d.noteWhatTheFileCannotShow()
	return d
}

// GuardNotices says, from within a policy check, which of the server's workflows lack the guard.
func GuardNotices() []string {
	var config *atlantis.Config
	if server, err := atlantis.Running(); err == nil {
		config, _ = server.Config()
	}
	if config == nil {
		return nil
	}
	unguarded := Atlantis(config).Unguarded
	if len(unguarded) == 0 {
		return nil
	}
	return []string{"This server can apply a plan that was never checked, since `plangate guard` is missing from the " +
		"`apply` steps of " + someOf(unguarded) +
		". Its operator can see the change with `plangate doctor --atlantis-repos`."}
}

func (d *AtlantisDiagnosis) at(line int) string {
	return finding.Position{File: d.config.Name, Line: line}.String()
}

func (d *AtlantisDiagnosis) examine(entry string, repo atlantis.Repo) {
	row := slices.Concat(text.Row{entry, repo.Workflow.Value}, d.verdicts(repo))
	if !slices.ContainsFunc(d.Table, func(other text.Row) bool { return slices.Equal(row, other) }) {
		d.Table = append(d.Table, row)
	}
}

// verdicts notes a repository's problems, and returns its cells in the table.
func (d *AtlantisDiagnosis) verdicts(repo atlantis.Repo) text.Row {
	if !repo.PolicyCheck.Value {
		d.add(Problem{
			Where:   d.at(repo.PolicyCheck.Line),
			Message: "`policy_check: false` leaves this entry's repositories unchecked",
			Change:  "Remove it, unless they are meant to have no gate.",
		})
		return text.Row{"left out", "-", "-"}
	}
	missing := d.checkProblems(repo, repo.Workflow.Value)
	d.add(missing...)
	d.GatesAny = d.GatesAny || len(missing) == 0

	ways := d.waysAround(repo)
	d.add(ways...)

	isGuarded := true
	for _, name := range slices.Insert(d.config.Alternatives(repo), 0, repo.Workflow.Value) {
		isGuarded = d.guards(name) && isGuarded
		d.add(d.planStoreProblems(name)...)
	}
	return text.Row{
		either(len(missing) == 0, "runs", "does not run"),
		either(len(ways) > 0, "yes", "no"),
		either(isGuarded, "guarded", "not guarded"),
	}
}

func either(condition bool, ifTrue, ifFalse string) string {
	if condition {
		return ifTrue
	}
	return ifFalse
}

// waysAround lists what a pull request's atlantis.yaml can do to the check.
func (d *AtlantisDiagnosis) waysAround(repo atlantis.Repo) []Problem {
	var ways []Problem
	add := func(line int, message, change string) {
		ways = append(ways, Problem{IsFault: true, Where: d.at(line), Message: message, Change: change})
	}
	for _, key := range []string{"policy_check", "custom_policy_check"} {
		if repo.MayOverride(key) {
			add(repo.AllowedOverrides.Line, "a pull request can switch the check off with `"+key+"`",
				"Take `"+key+"` out of `allowed_overrides`.")
		}
	}
	if repo.MayOverride("workflow") && repo.AllowCustomWorkflows.Value {
		add(repo.AllowCustomWorkflows.Line, "a pull request can define a workflow with no check and no guard",
			"Set `allow_custom_workflows: false`, and move the repositories' workflows into this file.")
	}
	for _, name := range d.config.Alternatives(repo) {
		if missing := d.checkProblems(repo, name); len(missing) > 0 && len(d.config.LocalSets()) > 0 {
			add(cmp.Or(repo.AllowedWorkflows.Line, repo.AllowedOverrides.Line),
				"a pull request can pick the workflow "+text.Span(name)+", in which the check does not run",
				"List only workflows that run it in `allowed_workflows`, or correct this one. "+missing[0].Change)
		}
	}
	return ways
}

// guards reports whether nothing in the workflow applies before the guard has passed.
func (d *AtlantisDiagnosis) guards(name string) bool {
	steps := d.config.Workflow(name).Apply.Steps
	guard := slices.IndexFunc(steps, atlantis.Step.IsGuard)
	isFirst := guard >= 0 && !slices.ContainsFunc(steps[:guard], applies)
	if isFirst || len(steps) == 0 {
		return true
	}
	if !slices.Contains(d.Unguarded, name) {
		d.Unguarded = append(d.Unguarded, name)
	}
	problem := Problem{
		IsFault: true,
		Where:   d.at(steps[0].Line),
		Message: "the workflow " + text.Span(name) + " applies a plan that was never checked, " +
			"when another project of the pull request fails to plan or is locked",
		Change:  "Make this the first of its `apply` steps:",
		Snippet: "- run: plangate guard",
	}
	if steps[0].Line == 0 {
		problem.Change = "Give it an `apply` stage, and leave its other stages as they are:"
		problem.Snippet = fmt.Sprintf("workflows:\n  %s:\n    apply:\n      steps: [{run: plangate guard}, apply]", name)
	}
	d.add(problem)
	return false
}

func applies(step atlantis.Step) bool {
	hasApply := func(command atlantis.Command) bool { return slices.Contains(command, "apply") }
	return step.Name == "apply" || slices.ContainsFunc(step.Commands(), hasApply)
}

// planStoreProblems finds a plan that the store never gets, so that Atlantis cannot apply it.
func (d *AtlantisDiagnosis) planStoreProblems(name string) []Problem {
	plan := d.config.Workflow(name).Plan
	ours := slices.IndexFunc(plan.Steps, func(step atlantis.Step) bool { return runsScript(step, "plan") })
	if d.config.ExternalStores.PlanStore.Type == "" || ours < 0 {
		return nil
	}
	return []Problem{{
		IsFault: true,
		Where:   d.at(plan.Steps[ours].Line),
		Message: "only Atlantis's own `plan` step saves a plan to the external store",
		Change:  "Put `- plan` in the place of this step.",
	}}
}

func (d *AtlantisDiagnosis) noteWhatTheFileCannotShow() {
	if version := d.config.Policies.ConftestVersion; version != "" && version != ImageConftestVersion {
		d.add(Problem{
			Where:   d.config.Name,
			Message: "Atlantis runs " + text.Span("conftest"+version) + ", which plangate's image makes plangate",
			Change:  "Without the image's entry point, link that name to plangate on the server's PATH.",
		})
	}
	if d.config.ExternalStores.PlanStore.Type != "" {
		d.add(Problem{
			Where:   d.config.Name,
			Message: "a plan in the external store may outlive the record of its check, and must then be made again",
			Change:  "Set " + atlantis.RecordsVariable + " to a folder on a volume that lasts, and that every server shares.",
		})
	}
}
