package rewrite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	stateBackend "github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/text"
)

// State describes where the two roots keep their states.
type State struct {
	// Backend is the backend's type, or "cloud".
	Backend string
	// Location says in words where the new state is.
	Location string
	// WorkspaceSuffix follows the old workspace's name in the new one's.
	WorkspaceSuffix string
	// IsFrozen is set when the values of --backend-config were written into the new root.
	IsFrozen bool
	// Withheld names the arguments that may be secret, and so were not written.
	Withheld []string
	// Variable names the new root's variable that says where the old state is. It is
	// empty where the code itself says so.
	Variable string
	// Table takes its place where a local lists the old states by the value of the variable Selector.
	Table, Selector string
	// Pipelines says what must be added to the commands of the environments whose backend
	// the repository does not show in full.
	Pipelines []Pipeline
	// UnreadFiles are the backend files that get no twin, since they could not be read.
	UnreadFiles []string
}

// backend is the old root's backend, and what differs in the new one.
type backend struct {
	// Declaration has no Node for a root with no backend.
	model.Declaration
	// relocation is that of the block.
	relocation
	// given are the settings of --backend-config, and chosen those of --new-backend-config.
	given, chosen flagSettings
	// environments has at least one entry.
	environments []*environment
	// files lists the backend files that the repository shows, used or not.
	files []string
	// unused holds those that get a twin although no environment gives them to init, such as samples.
	unused []*backendFile
	// oldWorkspace replaces terraform.workspace in the new root, where the two differ.
	oldWorkspace string
}

func (w *writer) knownBackend() catalog.Backend { return catalog.Backends()[w.State.Backend] }

func (w *writer) readBackend() error {
	b := w.backend
	w.State.Backend = "local"
	if n := w.Root.Node("backend"); n != nil {
		// An override file comes last, and replaces the whole block.
		b.Declaration = n.Declarations[len(n.Declarations)-1]
		w.State.Backend = cmp.Or(strings.Join(b.Block().Labels, ""), "cloud")
	}
	for _, step := range []func() error{w.checkNotEncrypted, w.readBackendFlags, w.readEnvironments} {
		if err := step(); err != nil {
			return err
		}
	}
	err := w.relocateAll()
	if err != nil && b.Node != nil {
		return fmt.Errorf("%s: %w", hcledit.Position(b.Node.Range()), err)
	}
	return err
}

func (w *writer) checkNotEncrypted() error {
	for _, terraform := range w.Root.Config().Syntax().Named("terraform") {
		if found := hcledit.Blocks(terraform.Block().Body, "encryption"); len(found) > 0 {
			return fmt.Errorf("%s: the state is encrypted, and only you can give the new root its keys; "+
				"use --method import and move the code by hand", hcledit.Position(found[0].Range()))
		}
	}
	return nil
}

func (w *writer) readBackendFlags() (err error) {
	b := w.backend
	if b.Node == nil && len(w.options.Backend)+len(w.options.NewBackend) > 0 {
		return errors.New("the root module has no backend block for --backend-config or --new-backend-config to complete")
	}
	if b.given, err = w.readFlags(w.options.Backend, stateBackend.Private); err != nil {
		return fmt.Errorf("--backend-config: %w", err)
	}
	// This flag is given only to have its values written.
	if b.chosen, err = w.readFlags(w.options.NewBackend, stateBackend.Public); err != nil {
		return fmt.Errorf("--new-backend-config: %w", err)
	}
	w.withhold(b.given.withheld, b.chosen.withheld)
	return nil
}

func (w *writer) withhold(lists ...[]string) {
	w.State.Withheld = slices.Concat(append(lists, w.State.Withheld)...)
	slices.Sort(w.State.Withheld)
	w.State.Withheld = slices.Compact(w.State.Withheld)
}

// relocateAll works out the new place of each part of the backend's configuration.
func (w *writer) relocateAll() (err error) {
	b := w.backend
	if _, isKnown := catalog.Backends()[w.State.Backend]; !isKnown && len(b.chosen.settings) == 0 {
		return fmt.Errorf("plangate does not know the %s backend; say where the new state goes with "+
			"--new-backend-config KEY=VALUE", text.Span(w.State.Backend))
	}
	settings := w.blockSettings()
	maps.Copy(settings, b.given.settings)
	if b.relocation, err = w.relocate(settings, w.defaultsInUse(settings)); err != nil {
		return err
	}
	frozen := maps.Clone(b.given.settings)
	maps.Copy(frozen, b.changed)
	maps.Copy(frozen, b.chosen.settings)
	b.changed = frozen
	for _, e := range b.environments {
		for _, file := range e.backendFiles {
			if file.relocation, err = w.relocate(file.old, nil); err != nil {
				return err
			}
		}
	}
	w.State.Location = w.describeLocation()
	w.findPipelines()
	return nil
}

func (w *writer) blockSettings() Settings {
	b := w.backend
	if b.Node == nil {
		return Settings{}
	}
	settings := settingsIn(b.File, b.Block().Body)
	for _, block := range b.Block().Body.Blocks {
		inner := settingsIn(b.File, block.Body)
		switch {
		case block.Type == "workspaces":
			settings.addWorkspaces(inner)
		case block.Type == "exec" && w.root.OpenTofu:
			// In remote state, OpenTofu takes this block as a list, and Terraform as an object.
			settings[block.Type] = "[" + inner.object() + "]"
		default:
			settings[block.Type] = inner.object()
		}
	}
	return settings
}

// writeBackend gives the new root, and each of its environments, a state of its own.
func (w *writer) writeBackend() error {
	b := w.backend
	if b.Node == nil {
		return nil
	}
	editor := w.edit(half{w.Root, graph.New}, b.File)
	for _, name := range slices.Sorted(maps.Keys(replaceSettings(editor.Editor, b.Block().Body, b.changed))) {
		editor.Add(b.Block(), b.changed.definition(name))
	}
	for _, workspaces := range hcledit.Blocks(b.Block().Body, "workspaces") {
		suffixTags(editor, workspaces.Body.Attributes["tags"])
	}
	return w.writeBackendFiles()
}

// suffixTags keeps each root from listing the other's workspaces as its own.
func suffixTags(editor *editor, attribute *hclsyntax.Attribute) {
	if attribute == nil {
		return
	}
	tags, _ := hcl.ExprList(attribute.Expr)
	pairs, _ := hcl.ExprMap(attribute.Expr)
	for _, pair := range pairs {
		tags = append(tags, pair.Value)
	}
	for _, tag := range tags {
		editor.Replace(tag.Range(), withEnding(editor.Text(tag.Range()), suffixName))
	}
}
