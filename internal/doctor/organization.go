package doctor

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/plangate/plangate/internal/audit"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/text"
)

var changes = map[audit.Enforcement]string{
	audit.NoTask: "Attach it as mandatory at pre_plan and post_plan. In the registration module, " +
		"add them to `workspace_levels` or `project_levels`, or set `global = true`.",
	audit.WrongStages: "Attach it at pre_plan and post_plan.",
	audit.OneStage: "Attach it at both. Only pre_plan can explain a plan that fails, " +
		"and only post_plan checks the plan of a pull request.",
	audit.Advisory: "Make it mandatory when their teams are ready. In the registration module, " +
		"set `enforcement_level`, `project_levels` or `workspace_levels`.",
	audit.LocalExecution: "Move them to remote or agent execution, or run `plangate test` in their pipeline.",
	audit.OldTerraform:   "Upgrade their Terraform version.",
}

const leaveAdvisory = "Take them out of `advisory` when their teams are ready."

// Organization says in which workspaces the run task would not stop a harmful run.
func Organization(name string, coverage audit.Coverage, s *settings.Settings) Diagnosis {
	d := Diagnosis{Title: "Organization: " + name, Table: []text.Row{{"RUN TASK", "WORKSPACES"}}}
	task := coverage.Task
	switch {
	case !task.Exists:
		change := "Register it with the module in deploy/terraform."
		if len(task.Others) > 0 {
			change += " If it has another name, pass that as --task. The organization has " + someOf(task.Others) + "."
		}
		d.add(Problem{IsFault: true, Where: name, Message: "there is no run task " + text.Span(task.Name), Change: change})
	case !task.Enabled:
		d.add(Problem{
			IsFault: true,
			Where:   name,
			Message: "the run task " + text.Span(task.Name) + " is disabled, so no workspace calls it",
			Change:  "Enable it in the organization's settings, or apply the registration module again.",
		})
	}
	var excused []string
	for _, enforcement := range audit.Enforcements {
		names := coverage.Workspaces[enforcement]
		if len(names) == 0 {
			continue
		}
		d.Table = append(d.Table, text.Row{string(enforcement), strconv.Itoa(len(names))})
		if change, ok := changes[enforcement]; ok {
			d.add(about(names, enforcement.Meaning(), change, !enforcement.Stops()))
		}
		if enforcement.Stops() {
			excused = append(excused, slices.DeleteFunc(slices.Clone(names), func(n string) bool { return !s.IsAdvisory(n) })...)
		}
	}
	if len(excused) > 0 {
		d.add(about(excused, audit.AdvisoryMeaning, leaveAdvisory, true))
	}
	return d
}

func about(workspaces []string, meaning, change string, isFault bool) Problem {
	return Problem{
		IsFault: isFault,
		Where:   text.Count(len(workspaces), "workspace"),
		Message: fmt.Sprintf("%s: %s", meaning, text.Some(workspaces, len(workspaces), text.Line)),
		Change:  change,
	}
}
