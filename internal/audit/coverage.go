package audit

import (
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/internal/hcp"
)

// Enforcement says whether the run task stops a workspace's runs, or else why not.
type Enforcement string

// The kinds of enforcement. Only the first two stop a harmful apply.
const (
	Mandatory Enforcement = "mandatory"
	// OneStage stops the apply, but lacks pre_plan or post_plan.
	OneStage    Enforcement = "one-stage"
	Advisory    Enforcement = "advisory"
	WrongStages Enforcement = "wrong-stages"
	NoTask      Enforcement = "no-task"
	Disabled    Enforcement = "disabled"
	// LocalExecution and OldTerraform skip every run task.
	LocalExecution Enforcement = "local"
	OldTerraform   Enforcement = "old-terraform"
)

// Enforcements lists them all, those that need a change first.
var Enforcements = []Enforcement{
	Disabled, NoTask, WrongStages, Advisory, LocalExecution, OldTerraform, OneStage, Mandatory,
}

// Stops reports whether a failure keeps the run from being applied.
func (e Enforcement) Stops() bool { return e == Mandatory || e == OneStage }

// Meaning completes "In this workspace, …".
func (e Enforcement) Meaning() string {
	return map[Enforcement]string{
		Mandatory:      "the run task is mandatory",
		OneStage:       "the run task is mandatory, but lacks pre_plan or post_plan",
		Advisory:       "the run task is only advisory",
		WrongStages:    "the run task is at no stage that has the plan and can stop it",
		NoTask:         "the run task is not attached",
		Disabled:       "the run task is disabled",
		LocalExecution: "runs execute locally, where no run task runs",
		OldTerraform:   "Terraform is older than 1.1.9, so run tasks are skipped",
	}[e]
}

// AdvisoryMeaning is the Meaning of a place in the settings' advisory list.
const AdvisoryMeaning = "the settings make the built-in rules advisory"

// Task is what an organization says of plangate's run task.
type Task struct {
	Name    string `json:"name"`
	Exists  bool   `json:"exists"`
	Enabled bool   `json:"enabled"`
	// Others are the names of the organization's tasks, if this one does not exist.
	Others []string `json:"others,omitempty"`
	// Unknown says why the tasks could not be read. Nothing else is known then.
	Unknown string `json:"unknown,omitempty"`

	global *tfe.GlobalRunTask
	// attached is keyed by the workspace's ID.
	attached map[string]*tfe.WorkspaceRunTask
}

// task reads the task with all its attachments, which saves a call for each workspace.
func (a api) task(ctx context.Context, organization, name string) (*Task, error) {
	include := []tfe.RunTaskIncludeOpt{tfe.RunTaskWorkspaceTasks}
	tasks, err := hcp.All(func(page tfe.ListOptions) ([]*tfe.RunTask, *tfe.Pagination, error) {
		listed, err := a.client.RunTasks.List(ctx, organization, &tfe.RunTaskListOptions{ListOptions: page, Include: include})
		if err != nil {
			return nil, nil, err
		}
		return listed.Items, listed.Pagination, nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the run tasks of %s: %w; the token needs to be able to manage run tasks",
			organization, hcp.WithoutURL(err))
	}
	missing := &Task{Name: name}
	for _, task := range tasks {
		if task.Name == name {
			return newTask(task), nil
		}
		missing.Others = append(missing.Others, task.Name)
	}
	return missing, nil
}

func newTask(listed *tfe.RunTask) *Task {
	t := &Task{
		Name: listed.Name, Exists: true, Enabled: listed.Enabled,
		global: listed.Global, attached: map[string]*tfe.WorkspaceRunTask{},
	}
	for _, attachment := range listed.WorkspaceRunTasks {
		if attachment != nil && attachment.Workspace != nil {
			t.attached[attachment.Workspace.ID] = attachment
		}
	}
	return t
}

var firstWithRunTasks = version.Must(version.NewVersion("1.1.9"))

// enforcementIn is empty if the tasks could not be read.
func (t *Task) enforcementIn(w *tfe.Workspace) Enforcement {
	stages, mandatory := t.stagesIn(w)
	// A constraint, such as ~> 1.9, is no version.
	terraform, err := version.NewVersion(w.TerraformVersion)
	switch {
	case t.Unknown != "":
		return ""
	case w.ExecutionMode == "local":
		return LocalExecution
	case len(stages) == 0:
		return NoTask
	case !t.Enabled:
		return Disabled
	case err == nil && terraform.LessThan(firstWithRunTasks):
		return OldTerraform
	case !slices.ContainsFunc(stages, canStopAPlan):
		return WrongStages
	case !slices.ContainsFunc(mandatory, canStopAPlan):
		return Advisory
	case !slices.Contains(stages, tfe.PrePlan) || !slices.Contains(stages, tfe.PostPlan):
		return OneStage
	}
	return Mandatory
}

func canStopAPlan(stage tfe.Stage) bool { return stage == tfe.PostPlan || stage == tfe.PreApply }

// stagesIn joins the organization's settings with the workspace's, of which the strictest wins.
func (t *Task) stagesIn(w *tfe.Workspace) (all, mandatory []tfe.Stage) {
	add := func(level tfe.TaskEnforcementLevel, stages []tfe.Stage) {
		all = append(all, stages...)
		if level == tfe.Mandatory {
			mandatory = append(mandatory, stages...)
		}
	}
	if t.global != nil && t.global.Enabled {
		add(t.global.EnforcementLevel, t.global.Stages)
	}
	switch own := t.attached[w.ID]; {
	case own == nil:
	case len(own.Stages) > 0:
		add(own.EnforcementLevel, own.Stages)
	default:
		add(own.EnforcementLevel, []tfe.Stage{own.Stage}) //nolint:staticcheck // Older releases have one stage.
	}
	return all, mandatory
}

// Gap is the workspaces in which the gate is not fully on, for one reason.
type Gap struct {
	// Key is an Enforcement, or "settings" for the advisory list.
	Key, Meaning string
	Workspaces   []string
}

// GapKeys returns the keys of the gaps that a workspace is in.
func (o Origin) GapKeys() []string {
	var keys []string
	if o.Enforcement != "" && o.Enforcement != Mandatory {
		keys = append(keys, string(o.Enforcement))
	}
	if o.Advisory {
		keys = append(keys, inSettings)
	}
	return keys
}

const inSettings = "settings"

// Gaps leaves out the reasons that apply to no workspace.
func (r *Report) Gaps() []Gap {
	var gaps []Gap
	for _, e := range Enforcements {
		gaps = append(gaps, Gap{Key: string(e), Meaning: e.Meaning()})
	}
	gaps = append(gaps, Gap{Key: inSettings, Meaning: AdvisoryMeaning})
	for e := range r.entries() {
		for i := range gaps {
			if slices.Contains(e.GapKeys(), gaps[i].Key) {
				gaps[i].Workspaces = append(gaps[i].Workspaces, e.name)
			}
		}
	}
	return slices.DeleteFunc(gaps, func(g Gap) bool { return len(g.Workspaces) == 0 })
}

// Coverage is where in an organization the run task is enforced.
type Coverage struct {
	Task *Task
	// Workspaces holds the names of those with each enforcement, sorted.
	Workspaces map[Enforcement][]string
}

// ReadCoverage reads no run and no plan, so it takes one call for each hundred workspaces.
func ReadCoverage(ctx context.Context, access hcp.Access, organization, task string) (Coverage, error) {
	c := Coverage{Workspaces: map[Enforcement][]string{}}
	client, err := connect(access)
	if err != nil {
		return c, err
	}
	workspaces, err := client.workspaces(ctx, organization, nil)
	if err != nil {
		return c, err
	}
	if c.Task, err = client.task(ctx, organization, task); err != nil {
		return c, err
	}
	for _, w := range workspaces {
		enforcement := c.Task.enforcementIn(w)
		c.Workspaces[enforcement] = append(c.Workspaces[enforcement], w.Name)
	}
	for _, names := range c.Workspaces {
		slices.Sort(names)
	}
	return c, nil
}
