package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/plangate/plangate/internal/hcp"
	"github.com/plangate/plangate/internal/text"
)

// settings is what is attached to a workspace.
type settings struct {
	variables []*tfe.Variable
	sets      []*tfe.VariableSet
	tasks     []*tfe.WorkspaceRunTask
	sshKey    *tfe.SSHKey
}

// settingsOf returns nothing for a workspace that does not exist yet.
func (p *Pair) settingsOf(ctx context.Context, workspace *tfe.Workspace) (s settings, err error) {
	if workspace == nil {
		return s, nil
	}
	s.sshKey = workspace.SSHKey
	s.variables, err = hcp.All(func(page tfe.ListOptions) ([]*tfe.Variable, *tfe.Pagination, error) {
		list, err := p.client.Variables.List(ctx, workspace.ID, &tfe.VariableListOptions{ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return list.Items, list.Pagination, nil
	})
	if err != nil {
		return s, failed("list the variables of "+workspace.Name, err)
	}
	s.sets, err = hcp.All(func(page tfe.ListOptions) ([]*tfe.VariableSet, *tfe.Pagination, error) {
		options := &tfe.VariableSetListOptions{ListOptions: page, Include: string(tfe.VariableSetVars)}
		list, err := p.client.VariableSets.ListForWorkspace(ctx, workspace.ID, options)
		if err != nil {
			return nil, nil, err
		}
		return list.Items, list.Pagination, nil
	})
	if err != nil {
		return s, failed("list the variable sets of "+workspace.Name, err)
	}
	s.tasks, err = hcp.All(func(page tfe.ListOptions) ([]*tfe.WorkspaceRunTask, *tfe.Pagination, error) {
		list, err := p.client.WorkspaceRunTasks.List(ctx, workspace.ID, &tfe.WorkspaceRunTaskListOptions{ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return list.Items, list.Pagination, nil
	})
	// A server without run tasks does not have this list.
	if err != nil && !errors.Is(err, tfe.ErrResourceNotFound) {
		return s, failed("list the run tasks of "+workspace.Name, err)
	}
	return s, nil
}

// usesDynamicCredentials reports whether runs get their credentials by a token that names the workspace.
func (s settings) usesDynamicCredentials() bool {
	variables := slices.Clone(s.variables)
	for _, set := range s.sets {
		for _, variable := range set.Variables {
			variables = append(variables, &tfe.Variable{Key: variable.Key})
		}
	}
	return slices.ContainsFunc(variables, func(v *tfe.Variable) bool {
		isSwitch := strings.Contains(v.Key, "_PROVIDER_AUTH") || strings.Contains(v.Key, "_WORKLOAD_IDENTITY_AUDIENCE")
		return isSwitch && strings.HasPrefix(v.Key, "TFC_")
	})
}

// missingVariables returns the old workspace's variables that the new one needs and lacks:
// those that can be copied, and a task for each that cannot be read back.
func missingVariables(old, present []*tfe.Variable, root newRoot) (plain []*tfe.Variable, secrets []string) {
	for _, variable := range old {
		input, isInput := strings.CutPrefix(variable.Key, "TF_VAR_")
		isInput = isInput || variable.Category == tfe.CategoryTerraform
		isPresent := slices.ContainsFunc(present, func(other *tfe.Variable) bool {
			return other.Key == variable.Key && other.Category == variable.Category
		})
		switch {
		case isPresent || (isInput && !slices.Contains(root.variables, input)):
		case variable.Sensitive:
			secrets = append(secrets, fmt.Sprintf("set its sensitive %s variable %s, to an empty value if it is not needed",
				variable.Category, text.Span(variable.Key)))
		default:
			plain = append(plain, variable)
		}
	}
	return plain, secrets
}

// copySteps gives the new workspace what the old one has and it lacks. Run tasks come
// first, so that it never has credentials without them.
func (p *Pair) copySteps(variables []*tfe.Variable, old, present settings) (steps []step) {
	for _, task := range old.tasks {
		isSame := func(other *tfe.WorkspaceRunTask) bool { return other.RunTask.ID == task.RunTask.ID }
		if !slices.ContainsFunc(present.tasks, isSame) {
			steps = append(steps, p.attachTask(task))
		}
	}
	for _, variable := range variables {
		what := fmt.Sprintf("copy the %s variable %s", variable.Category, text.Span(variable.Key))
		steps = append(steps, step{what, func(ctx context.Context) error {
			_, err := p.client.Variables.Create(ctx, p.new.ID, tfe.VariableCreateOptions{
				Key: &variable.Key, Value: &variable.Value, Description: &variable.Description,
				Category: &variable.Category, HCL: &variable.HCL,
			})
			return err
		}})
	}
	for _, set := range old.sets {
		// A set that is global, or is the project's, applies to the new workspace by itself.
		isAttached := slices.ContainsFunc(set.Workspaces, func(w *tfe.Workspace) bool { return w.ID == p.old.ID })
		isPresent := slices.ContainsFunc(present.sets, func(other *tfe.VariableSet) bool { return other.ID == set.ID })
		if set.Global || !isAttached || isPresent {
			continue
		}
		steps = append(steps, step{"apply the variable set " + text.Span(set.Name), func(ctx context.Context) error {
			options := &tfe.VariableSetApplyToWorkspacesOptions{Workspaces: []*tfe.Workspace{{ID: p.new.ID}}}
			return p.client.VariableSets.ApplyToWorkspaces(ctx, set.ID, options)
		}})
	}
	if old.sshKey != nil && present.sshKey == nil {
		steps = append(steps, step{"give it the same SSH key for modules", func(ctx context.Context) error {
			options := tfe.WorkspaceAssignSSHKeyOptions{SSHKeyID: &old.sshKey.ID}
			_, err := p.client.Workspaces.AssignSSHKey(ctx, p.new.ID, options)
			return err
		}})
	}
	return steps
}

func (p *Pair) attachTask(task *tfe.WorkspaceRunTask) step {
	options := tfe.WorkspaceRunTaskCreateOptions{
		EnforcementLevel: task.EnforcementLevel, RunTask: &tfe.RunTask{ID: task.RunTask.ID}, Stages: &task.Stages,
	}
	if len(task.Stages) == 0 {
		options.Stages = nil
		options.Stage = &task.Stage //nolint:staticcheck // Older releases of Terraform Enterprise have only this.
	}
	what := fmt.Sprintf("attach the run task %s as %s", text.Span(task.RunTask.ID), task.EnforcementLevel)
	return step{what, func(ctx context.Context) error {
		_, err := p.client.WorkspaceRunTasks.Create(ctx, p.new.ID, options)
		return err
	}}
}
