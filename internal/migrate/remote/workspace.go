package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/migrate/transfer"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// step is one change to the workspaces, other than to a state.
type step struct {
	what string
	do   func(ctx context.Context) error
}

// sourceName marks a workspace that migrate created.
const sourceName = "plangate migrate"

// unfinished is the description of a new workspace until it has all that the old one has.
// A run that is killed before then is so completed by the next, on any machine.
const unfinished = "plangate migrate has not finished setting this workspace up. Run it again."

// Preparations implements transfer.Workspaces.
func (p *Pair) Preparations(ctx context.Context) ([]string, error) {
	steps, byHand, err := p.survey(ctx)
	var lines []string
	for _, step := range steps {
		lines = append(lines, step.what)
	}
	for _, task := range byHand {
		lines = append(lines, "stop, so that you can "+task)
	}
	return lines, err
}

// Prepare implements transfer.Workspaces.
func (p *Pair) Prepare(ctx context.Context, varFiles transfer.VarFiles) error {
	steps, byHand, err := p.survey(ctx)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if err := step.do(ctx); err != nil {
			return failed(step.what, err)
		}
	}
	if len(byHand) > 0 {
		return fmt.Errorf("the workspace %s needs what only you can do. Run this again once you have:\n  %s",
			p.NewName, strings.Join(byHand, "\n  "))
	}
	if !p.PlansRemotely() || p.Root.Reader == "" {
		return nil
	}
	// This plan needs no state of its own, so it shows a missing variable or permission before any is written.
	p.Say("checking that %s can read the outputs of %s", p.NewName, p.OldName)
	_, err = p.speculate(ctx, transfer.NewHalf, varFiles, tfe.RunCreateOptions{TargetAddrs: []string{p.Root.Reader}})
	if err != nil && !errors.Is(err, transfer.ErrStopped) {
		return fmt.Errorf("the workspace %s cannot yet plan: %w\nGive it its variables, and let it read the outputs of %s, "+
			"by remote state sharing or a TFE_TOKEN. Then run this again", p.NewName, err, p.OldName)
	}
	return nil
}

// survey returns what is left to do for the new workspace, and what only a person can do for it.
// One that the team made is left as it is.
func (p *Pair) survey(ctx context.Context) (steps []step, byHand []string, err error) {
	if err := p.checkExisting(); err != nil {
		return nil, nil, err
	}
	isUnfinished := p.new == nil || p.new.Description == unfinished
	if !isUnfinished && p.new.SourceName != sourceName {
		return nil, nil, nil
	}
	root, err := p.readNewRoot(ctx)
	if err != nil {
		return nil, nil, err
	}
	old, err := p.settingsOf(ctx, p.old)
	if err != nil {
		return nil, nil, err
	}
	present, err := p.settingsOf(ctx, p.new)
	if err != nil {
		return nil, nil, err
	}
	variables, secrets := missingVariables(old.variables, present.variables, root)
	if p.PlansRemotely() {
		byHand = secrets
	}
	if !isUnfinished {
		return nil, byHand, nil
	}
	if p.PlansRemotely() && old.usesDynamicCredentials() {
		byHand = append(byHand, "let the workspace "+text.Span(p.NewName)+" use the roles of "+text.Span(p.OldName)+
			", whose trust or role binding may name only that one")
	}
	steps, err = p.creation(root)
	return slices.Concat(steps, p.copySteps(variables, old, present), p.finishingSteps()), byHand, err
}

// checkExisting refuses early a workspace whose plans could not be had.
func (p *Pair) checkExisting() error {
	if !p.PlansRemotely() {
		return nil
	}
	if _, err := uploadBase(p.old, p.Root.Old); err != nil || p.new == nil {
		return err
	}
	if p.new.ExecutionMode == "local" {
		return fmt.Errorf("the workspace %s executes locally, and %s does not; give them the same mode", p.NewName, p.OldName)
	}
	_, err := uploadBase(p.new, p.Root.New)
	return err
}

// newRoot is what the new root's own files say.
type newRoot struct {
	variables []string
	// leavesFolder is set if a path in them leads outside the root.
	leavesFolder bool
}

func (p *Pair) readNewRoot(ctx context.Context) (root newRoot, err error) {
	err = p.Code.WithCode(ctx, p.Root, transfer.NewHalf, nil, func(top string) error {
		entries, err := os.ReadDir(filepath.Join(top, p.Root.New))
		for _, entry := range entries {
			content, _ := os.ReadFile(filepath.Join(top, p.Root.New, entry.Name()))
			file, invalid := hcledit.Parse(entry.Name(), content)
			if !source.IsConfigFile(entry.Name()) || invalid != nil {
				continue
			}
			root.leavesFolder = root.leavesFolder || bytes.Contains(content, []byte("../"))
			for _, block := range hcledit.Blocks(file.Body, "variable") {
				root.variables = append(root.variables, block.Labels...)
			}
		}
		return err
	})
	return root, err
}

// creation returns the step that creates the new workspace, if it does not exist.
func (p *Pair) creation(root newRoot) ([]step, error) {
	if p.new != nil {
		return nil, nil
	}
	base, err := uploadBase(p.old, p.Root.Old)
	if err != nil && p.PlansRemotely() {
		return nil, err
	}
	working, isInside := tree.Within(cmp.Or(base, "."), p.Root.New)
	switch {
	case !isInside && root.leavesFolder:
		working = p.Root.New
	case !isInside:
		working = ""
	}
	options := p.optionsLikeOld(working)
	facts := []string{"version " + p.old.TerraformVersion, p.old.ExecutionMode + " execution"}
	if options.Project != nil {
		facts = append(facts, "the same project")
	}
	if options.AgentPoolID != nil {
		facts = append(facts, "the same agent pool")
	}
	if options.VCSRepo != nil {
		facts = append(facts, "the repository "+text.Span(p.old.VCSRepo.Identifier))
	}
	if working != "" {
		facts = append(facts, "the working directory "+text.Span(working))
	}
	what := fmt.Sprintf("create the workspace %s, with %s and auto-apply off",
		text.Span(p.NewName), strings.Join(facts, ", "))
	return []step{{what, func(ctx context.Context) (err error) {
		p.new, err = p.client.Workspaces.Create(ctx, p.Name, options)
		return err
	}}}, nil
}

func (p *Pair) optionsLikeOld(working string) tfe.WorkspaceCreateOptions {
	old := p.old
	options := tfe.WorkspaceCreateOptions{
		Name:               &p.NewName,
		Description:        new(unfinished),
		SourceName:         new(sourceName),
		TerraformVersion:   &old.TerraformVersion,
		ExecutionMode:      &old.ExecutionMode,
		WorkingDirectory:   &working,
		SpeculativeEnabled: &old.SpeculativeEnabled,
		AllowDestroyPlan:   &old.AllowDestroyPlan,
		AutoApply:          new(false),
		// Otherwise a workspace with a repository starts a run at once, with code that is not merged.
		QueueAllRuns: new(false),
		TagBindings:  p.NewNaming.bindings,
	}
	for _, tag := range p.NewNaming.tags {
		options.Tags = append(options.Tags, &tfe.Tag{Name: tag})
	}
	if old.Project != nil {
		options.Project = &tfe.Project{ID: old.Project.ID}
	}
	if old.ExecutionMode == "agent" && old.AgentPool != nil {
		options.AgentPoolID = &old.AgentPool.ID
	}
	if old.VCSRepo != nil {
		options.VCSRepo = &tfe.VCSRepoOptions{
			Identifier:        &old.VCSRepo.Identifier,
			Branch:            ifSet(old.VCSRepo.Branch),
			OAuthTokenID:      ifSet(old.VCSRepo.OAuthTokenID),
			GHAInstallationID: ifSet(old.VCSRepo.GHAInstallationID),
			TagsRegex:         ifSet(old.VCSRepo.TagsRegex),
			IngressSubmodules: &old.VCSRepo.IngressSubmodules,
		}
		options.FileTriggersEnabled = new(old.FileTriggersEnabled && old.VCSRepo.TagsRegex == "")
		options.TriggerPatterns = inNewRoot(old.TriggerPatterns, p.Root.Old, p.Root.New)
		if len(options.TriggerPatterns) == 0 {
			options.TriggerPrefixes = inNewRoot(old.TriggerPrefixes, p.Root.Old, p.Root.New)
		}
	}
	return options
}

func ifSet(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}

// inNewRoot returns the paths that start a run, with the new root in place of the old one.
func inNewRoot(triggers []string, oldDir, newDir string) (changed []string) {
	for _, trigger := range triggers {
		name := strings.TrimPrefix(trigger, "/")
		if rest, isInside := strings.CutPrefix(name, oldDir); isInside && tree.Holds(oldDir, name) {
			trigger = strings.TrimSuffix(trigger, name) + newDir + rest
		}
		changed = append(changed, trigger)
	}
	return changed
}

func (p *Pair) finishingSteps() []step {
	var steps []step
	if p.Root.Reader != "" && !p.old.GlobalRemoteState {
		what := "let " + text.Span(p.NewName) + " read the outputs of " + text.Span(p.OldName)
		steps = append(steps, step{what, func(ctx context.Context) error {
			consumers := tfe.WorkspaceAddRemoteStateConsumersOptions{Workspaces: []*tfe.Workspace{{ID: p.new.ID}}}
			err := p.client.Workspaces.AddRemoteStateConsumers(ctx, p.old.ID, consumers)
			// Some servers share a state only with the whole organization, which is not for migrate to
			// decide. The first plan in the new workspace shows whether it can read the state.
			if errors.Is(err, tfe.ErrResourceNotFound) {
				p.Say("this server can share a state only with the whole organization, which is left to you")
				return nil
			}
			return err
		}})
	}
	return append(steps, step{"describe it as the workloads of " + text.Span(p.OldName), func(ctx context.Context) error {
		options := tfe.WorkspaceUpdateOptions{Description: new("The workloads on the cluster of " + p.OldName + ".")}
		_, err := p.client.Workspaces.UpdateByID(ctx, p.new.ID, options)
		return err
	}})
}
