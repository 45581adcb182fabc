package migrate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/migrate/local"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/remote"
	"github.com/plangate/plangate/internal/migrate/transfer"
	"github.com/plangate/plangate/internal/text"
)

// group is the environments of a root that share a backend.
type group struct {
	root      manifest.Root
	described []manifest.Environment
	// declared is what the old root's files and flags say of the backend. It is empty for a unit.
	declared   backend.Config
	isSelected bool
	// isFromPipeline is set where no file of the repository completes the backend.
	isFromPipeline bool

	// old is set once an ordinary backend is open, and organization once HCP Terraform is reached.
	old          *local.Backend
	organization *remote.Organization
	// new holds the new root's backends by the name of their environment.
	new map[string]*local.Backend
	err error
}

func (g *group) isOpen() bool { return g.old != nil || g.organization != nil }

// findEnvironments opens the backends that the user's choice may be in, and lists their workspaces.
func (m *migration) findEnvironments(ctx context.Context) error {
	if err := m.checkVarFiles(); err != nil {
		return err
	}
	for _, root := range m.session.Manifest.Roots {
		groups, err := m.groupsOf(ctx, root)
		if err != nil {
			return err
		}
		for _, g := range m.openGroups(ctx, groups) {
			m.environments = append(m.environments, m.environmentsIn(ctx, g)...)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return m.choose(ctx)
}

func (m *migration) checkVarFiles() error {
	for _, given := range m.VarFiles {
		for _, root := range m.session.Manifest.Roots {
			name := m.locate(root.Old, given)
			if !filepath.IsAbs(name) {
				name = filepath.Join(m.session.Repo.Top, name)
			}
			if _, err := os.Stat(name); err != nil {
				return fmt.Errorf("the var file %s is neither in %s nor in the working directory", given, root.Old)
			}
		}
	}
	return nil
}

// withFlags returns an environment with the values of --backend-config and --new-backend-config after its own.
func (m *migration) withFlags(root manifest.Root, d manifest.Environment) manifest.Environment {
	located := func(dir string, flags []string) (all []string) {
		for _, flag := range flags {
			if backend.IsFile(flag) {
				flag = m.locate(dir, flag)
			}
			all = append(all, flag)
		}
		return all
	}
	d.Old.BackendConfig = slices.Concat(d.Old.BackendConfig, located(root.Old, m.Backend))
	d.New.BackendConfig = slices.Concat(d.New.BackendConfig, located(root.New, m.NewBackend))
	return d
}

func (m *migration) groupsOf(ctx context.Context, root manifest.Root) ([]*group, error) {
	described := root.Environments
	if len(described) == 0 {
		described = []manifest.Environment{{}}
	}
	var groups []*group
	for _, d := range described {
		inRepository := d.Old
		d = m.withFlags(root, d)
		index := slices.IndexFunc(groups, func(g *group) bool {
			return !g.declared.UsesVariables && slices.Equal(g.described[0].Old.BackendConfig, d.Old.BackendConfig)
		})
		if index >= 0 {
			groups[index].described = append(groups[index].described, d)
			continue
		}
		g := &group{root: root, described: []manifest.Environment{d}, new: map[string]*local.Backend{}, isSelected: true}
		if !root.Terragrunt {
			withoutFlags, _ := m.session.Declared(ctx, root.Old, inRepository)
			g.isFromPipeline = withoutFlags.IsPartial()
			g.declared, g.err = m.session.Declared(ctx, root.Old, d.Old)
		}
		groups = append(groups, g)
	}
	return groups, m.markSelected(ctx, root, groups)
}

// markSelected finds the backend that the user initialised the old root for.
func (m *migration) markSelected(ctx context.Context, root manifest.Root, groups []*group) error {
	initialised, saved := m.session.Initialised(root.Old)
	if !m.Selected || root.Terragrunt || (saved == nil && len(groups) == 1) {
		return nil
	}
	var known []string
	for _, g := range groups {
		g.isSelected = m.session.IsInitialisedFor(ctx, root.Old, g.described[0].Old)
		if g.declared.UsesVariables && len(groups) > 1 {
			g.isSelected = slices.ContainsFunc(m.VarFiles, func(given string) bool {
				return slices.Contains(g.described[0].Old.VarFiles, m.locate(root.Old, given))
			})
		}
		known = append(known, g.declared.Place(backend.DefaultWorkspace))
	}
	switch {
	case slices.ContainsFunc(groups, func(g *group) bool { return g.isSelected }):
		return nil
	case saved == nil:
		return fmt.Errorf("%s has several backends, and is initialised for none; run init there, "+
			"or run `plangate migrate` with --environment NAME", root.Old)
	}
	return fmt.Errorf("%s is initialised for %s, and the patch was written for %s; initialise it for that, "+
		"or run split again for this backend", root.Old,
		text.Span(initialised.Place(backend.DefaultWorkspace)), text.Some(known, len(known), text.Span))
}

// mayHoldChoice is false for a backend that need not be opened, which the user may have no credentials for.
func (m *migration) mayHoldChoice(g *group) bool {
	if m.Selected || m.Environment == "" {
		return g.isSelected
	}
	isKnownIn := func(root manifest.Root, described []manifest.Environment) bool {
		e := &environment{root: root}
		m.setName(e, described, true)
		return e.name == m.Environment || slices.Contains(e.aliases, m.Environment)
	}
	for _, root := range m.session.Manifest.Roots {
		isKnown := isKnownIn(root, root.Environments) || slices.ContainsFunc(root.Environments,
			func(d manifest.Environment) bool { return isKnownIn(root, []manifest.Environment{d}) })
		if isKnown {
			return isKnownIn(g.root, g.described)
		}
	}
	// Only the backends know the names of their workspaces.
	return true
}

// openGroups returns the groups, with those that lead to the same states as one.
func (m *migration) openGroups(ctx context.Context, groups []*group) (distinct []*group) {
	for _, g := range groups {
		if g.err == nil && m.mayHoldChoice(g) {
			g.err = m.openGroup(ctx, g)
		}
		index := slices.IndexFunc(distinct, func(other *group) bool {
			return other.isOpen() && g.isOpen() && other.key() == g.key()
		})
		if index < 0 {
			distinct = append(distinct, g)
			continue
		}
		distinct[index].described = append(distinct[index].described, g.described...)
	}
	return distinct
}

// key is the same for two open backends that have the same states.
func (g *group) key() string {
	if g.old != nil {
		return g.old.Place(backend.DefaultWorkspace)
	}
	return g.organization.Place(remote.NamingOf(g.declared).String())
}

func (m *migration) openGroup(ctx context.Context, g *group) (err error) {
	if g.declared.IsHCP() {
		g.organization, err = remote.Connect(g.declared)
		return err
	}
	inputs := g.described[0].Old
	inputs.VarFiles = m.candidates(&environment{root: g.root, own: g.described[:1]})[0].Old
	m.say(g.root.Old, "initialising the backend"+withFiles(inputs.BackendConfig))
	g.old, err = m.session.OpenBackend(ctx, g.root, inputs, nil)
	if err == nil && g.isFromPipeline {
		m.unseen = append(m.unseen, fmt.Sprintf("The backend of %s is completed outside the repository, so only %s was "+
			"looked at. Run this again for any other, with --backend-config and --new-backend-config.",
			g.root.Old, text.Span(g.key())))
	}
	return err
}

// withFiles names no KEY=VALUE, which may be a secret.
func withFiles(flags []string) string {
	files := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return !backend.IsFile(flag) })
	if len(files) == 0 {
		return ""
	}
	return " with " + names(files)
}

// environmentsIn returns one environment for each workspace, or one for all of a backend that is not open.
func (m *migration) environmentsIn(ctx context.Context, g *group) (all []*environment) {
	var workspaces []string
	switch {
	case g.old != nil:
		workspaces, g.err = g.old.Workspaces(ctx)
	case g.organization != nil:
		workspaces, g.err = g.organization.Workspaces(ctx, remote.NamingOf(g.declared))
	}
	if g.err != nil || len(workspaces) == 0 {
		e := &environment{root: g.root, err: g.err, isSelected: g.isSelected}
		if g.err == nil && g.isOpen() {
			e.err = fmt.Errorf("no workspace of %s matches the configuration, or the token may see none", g.root.Old)
		}
		m.setName(e, g.described, true)
		return []*environment{e}
	}
	own, spare := pair(workspaces, g.described)
	hasOwnBackend := len(g.described) == 1 && len(g.described[0].Old.BackendConfig) > 0
	for _, workspace := range workspaces {
		e := &environment{root: g.root, workspace: workspace, own: own[workspace], spare: spare}
		if hasOwnBackend {
			e.own = g.described
			e.spare = nil
		}
		if g.old != nil {
			m.inBackend(g, e)
		} else {
			m.onServer(g, e)
		}
		named := e.own
		if len(named) == 0 && (len(workspaces) == 1 || workspace == backend.DefaultWorkspace) {
			named = e.spare
		}
		m.setName(e, named, len(workspaces) == 1)
		all = append(all, e)
	}
	return all
}

// newInputs returns the new root's flags in an environment.
func (m *migration) newInputs(g *group, e *environment) manifest.Environment {
	d := slices.Concat(e.own, g.described)[0]
	d.New.VarFiles = m.candidates(e)[0].New
	return d
}

func (m *migration) inBackend(g *group, e *environment) {
	e.place = g.old.Place(e.workspace)
	e.oldStore = g.old.Side(e.workspace).Store
	e.isSelected = g.isSelected && (g.root.Terragrunt || e.workspace == m.session.SelectedWorkspace(g.root.Old))
	e.connect = func(ctx context.Context, t *transfer.Transfer) (err error) {
		d := m.newInputs(g, e)
		if g.new[d.Name] == nil {
			if g.new[d.Name], err = m.session.OpenBackend(ctx, g.root, d.New, g.old); err != nil {
				return err
			}
		}
		t.Old = g.old.Side(e.workspace)
		t.New = g.new[d.Name].Side(e.workspace)
		t.Planner = &local.Planner{
			Session: m.session, Root: g.root, OldWorkspace: e.workspace, NewWorkspace: e.workspace, Cluster: g.old.Config,
			SetsStateVariable: g.isFromPipeline,
		}
		return nil
	}
}

func (m *migration) onServer(g *group, e *environment) {
	naming := remote.NamingOf(g.declared)
	name := e.workspace
	short := naming.Local(name)
	e.place = g.organization.Place(name)
	e.isOnServer = true
	e.isSelected = g.isSelected && (naming.IsSingle() || short == m.session.SelectedWorkspace(g.root.Old))
	e.aliases = append(e.aliases, short)
	e.connect = func(ctx context.Context, t *transfer.Transfer) error {
		declared, err := m.session.Declared(ctx, g.root.New, m.newInputs(g, e).New)
		if err != nil {
			return err
		}
		p := &remote.Pair{
			Organization: g.organization, Root: g.root, OldName: name, NewNaming: remote.NamingOf(declared),
			Code: m.session, LockTimeout: m.LockTimeout, Say: t.Say,
		}
		p.NewName = p.NewNaming.For(short + g.root.WorkspaceSuffix)
		if t.Old, t.New, err = p.Open(ctx); err != nil {
			return err
		}
		t.Workspaces = p
		t.Planner = p
		if !p.PlansRemotely() {
			t.Planner = &local.Planner{
				Session: m.session, Root: g.root, Cluster: g.declared,
				OldWorkspace: short, NewWorkspace: p.NewNaming.Local(p.NewName),
			}
		}
		return nil
	}
}
