package rewrite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	stateBackend "github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// State describes where the two roots keep their states.
type State struct {
	// Backend is the backend's type, or "cloud".
	Backend string
	// Location says in words where the new state is.
	Location string
	// IsRemote is set for HCP Terraform and Terraform Enterprise.
	IsRemote bool
	// OneWorkspace is set where the backend names its only workspace.
	OneWorkspace bool
	// WorkspaceSuffix follows the old workspace's name in the new one's.
	WorkspaceSuffix string
	// IsPartial is set when flags completed the backend.
	IsPartial bool
	// Withheld names the arguments from flags that may be secret, and so were not written.
	Withheld []string
}

// backend is the old root's backend, and the way in which the new root reads from it.
type backend struct {
	// block is nil for a root with no backend.
	block     *hclsyntax.Block
	blockFile *hcledit.File
	// settings are the old backend's, and changed those that differ in the new one.
	settings, changed Settings
	// chosen are the settings that --new-backend-config gives.
	chosen Settings
	// workspaces is the block of that name, and newWorkspaces what differs in it.
	workspaces    *hclsyntax.Block
	newWorkspaces Settings

	// data is the data source by which the new root reads the old one's outputs, and file holds it.
	data addr.Resource
	file string
	// arguments are the data source's, but for its config.
	arguments []string
	// oldWorkspace replaces terraform.workspace in the new root, where the two differ.
	oldWorkspace string
	isCloud      bool
	// nullable are the outputs that may be missing, and locals those with restored marks.
	nullable, locals []string
}

// findBackend takes the last backend or cloud block, since an override file comes last.
func (w *writer) findBackend() error {
	b := &backend{settings: Settings{}, changed: Settings{}, newWorkspaces: Settings{}}
	w.backend = b
	w.State = State{Backend: "local", IsPartial: len(w.options.Backend) > 0}
	for _, file := range w.Root.Files {
		for _, terraform := range hcledit.Blocks(file.Body, "terraform") {
			if found := hcledit.Blocks(terraform.Body, "encryption"); len(found) > 0 {
				return fmt.Errorf("%s: the state is encrypted, and only you can give the new root its keys; "+
					"use --method import and move the code by hand", hcledit.Position(found[0].Range()))
			}
			for _, block := range terraform.Body.Blocks {
				if block.Type == "backend" || block.Type == "cloud" {
					b.block = block
					b.blockFile = file
					w.State.Backend = cmp.Or(strings.Join(block.Labels, ""), "cloud")
				}
			}
		}
	}
	return nil
}

func (w *writer) deriveBackend() error {
	b := w.backend
	if err := w.readBackendFlags(); err != nil {
		return err
	}
	b.isCloud = w.State.Backend == "cloud"
	b.chooseNames(w.Root)
	w.Reader = b.data.String()

	var err error
	switch w.State.Backend {
	case "local":
		w.deriveLocal()
	case "cloud", "remote":
		err = w.deriveWorkspaces()
	default:
		err = w.deriveLocation()
	}
	maps.Copy(b.changed, b.chosen)
	if err != nil {
		return fmt.Errorf("%s: %w", hcledit.Position(b.block.Range()), err)
	}
	return nil
}

func (w *writer) readBackendFlags() error {
	given, err := w.readFlags(w.options.Backend, stateBackend.Private)
	if err != nil {
		return fmt.Errorf("--backend-config: %w", err)
	}
	// This flag is given only to have its values written.
	chosen, err := w.readFlags(w.options.NewBackend, stateBackend.Public)
	if err != nil {
		return fmt.Errorf("--new-backend-config: %w", err)
	}
	w.backend.readSettings(given.settings)
	w.backend.chosen = chosen.settings
	w.State.Withheld = slices.Compact(slices.Sorted(slices.Values(slices.Concat(given.withheld, chosen.withheld))))
	if len(given.flags)+len(chosen.flags) > 0 {
		w.Environments = []manifest.Environment{{
			Name: "default",
			Old:  manifest.Inputs{BackendConfig: given.flags},
			New:  manifest.Inputs{BackendConfig: chosen.flags},
		}}
	}
	return nil
}

func (b *backend) readSettings(given Settings) {
	if b.block != nil {
		b.settings = b.settingsIn(b.block)
		for _, block := range b.block.Body.Blocks {
			if block.Type == "workspaces" {
				b.workspaces = block
			} else {
				b.settings[block.Type] = b.settingsIn(block).object()
			}
		}
	}
	maps.Copy(b.settings, given)
	maps.Copy(b.changed, given)
}

func (b *backend) settingsIn(block *hclsyntax.Block) Settings {
	settings := Settings{}
	for name, attribute := range block.Body.Attributes {
		settings[name] = b.blockFile.Text(attribute.Expr.Range())
	}
	return settings
}

// chooseNames names the data source and its file, avoiding the names that the root has.
func (b *backend) chooseNames(root *graph.Module) {
	dataType := "terraform_remote_state"
	if b.isCloud {
		dataType = "tfe_outputs"
	}
	name := unique("cluster", func(name string) bool { return root.Node("data."+dataType+"."+name) != nil })
	b.data = addr.Resource{Mode: addr.Data, Type: dataType, Name: name}
	b.file = unique("cluster_state", func(stem string) bool {
		return slices.ContainsFunc(root.Files, func(f *hcledit.File) bool { return path.Base(f.Name) == stem+".tf" })
	}) + ".tf"
}

// withSuffix puts the suffix before a file's extension.
func withSuffix(location, separator string) string {
	location = strings.TrimSuffix(location, "/")
	if location == "" {
		return Suffix
	}
	extension := path.Ext(location)
	if !slices.Contains([]string{".tfstate", ".state", ".json", ".tf"}, extension) {
		extension = ""
	}
	return strings.TrimSuffix(location, extension) + separator + Suffix + extension
}

func (w *writer) deriveLocal() {
	b := w.backend
	b.arguments = []string{`backend = "local"`, "workspace = terraform.workspace"}
	defaults := map[string]string{"path": "terraform.tfstate", "workspace_dir": "terraform.tfstate.d"}
	for name, fallback := range defaults {
		location := cmp.Or(b.settings.constant(name), fallback)
		if path.IsAbs(location) {
			b.changed[name] = hcledit.Quote(withSuffix(location, "-"))
			continue
		}
		inRepository := path.Join(w.Old, location)
		b.settings[name] = hcledit.Quote(tree.Relative(w.New, inRepository))
		if !tree.Holds(w.Old, inRepository) {
			b.changed[name] = hcledit.Quote(tree.Relative(w.New, withSuffix(inRepository, "-")))
		}
	}
	w.State.Location = "a local file"
}

func (w *writer) deriveLocation() error {
	b := w.backend
	kind := w.State.Backend
	known, isKnown := catalog.Backends()[kind]
	b.arguments = []string{"backend = " + hcledit.Quote(kind), "workspace = terraform.workspace"}
	missing := slices.DeleteFunc(slices.Clone(known.Required), func(name string) bool { return b.settings[name] != "" })
	if len(missing) > 0 {
		return fmt.Errorf("the %s backend does not say where the state is; pass what you pass to init, "+
			"as --backend-config FILE or --backend-config %s=VALUE", kind, strings.Join(missing, "=VALUE --backend-config "))
	}
	for _, name := range known.Given {
		if b.settings[name] != "" && b.chosen[name] == "" {
			return fmt.Errorf("the new state's place cannot be derived in the %s backend; "+
				"pass --new-backend-config %s=VALUE", kind, name)
		}
	}
	w.State.Location = "the place that --new-backend-config gives"
	if !isKnown && len(b.chosen) == 0 {
		return fmt.Errorf("plangate does not know the %s backend; say where the new state goes with "+
			"--new-backend-config KEY=VALUE", text.Span(kind))
	}
	if known.Location == "" || b.chosen[known.Location] != "" {
		return nil
	}
	location := b.settings.constant(known.Location)
	if location == "" && b.settings[known.Location] != "" {
		return fmt.Errorf("the backend's %s is not a plain string; pass --new-backend-config %[1]s=VALUE", known.Location)
	}
	location = withSuffix(cmp.Or(location, known.Default), cmp.Or(known.Separator, "-"))
	b.changed[known.Location] = hcledit.Quote(location)
	w.State.Location = fmt.Sprintf("the same %s backend, with the %s %s", kind, known.Location, text.Span(location))
	return nil
}

// deriveWorkspaces handles HCP Terraform, where each state is a workspace with a name of its own.
func (w *writer) deriveWorkspaces() error {
	b := w.backend
	w.State.IsRemote = true
	if b.settings["organization"] == "" {
		return errors.New("the organization is not in the configuration; pass --backend-config organization=NAME")
	}
	workspaces := Settings{}
	if b.workspaces != nil {
		workspaces = b.settingsIn(b.workspaces)
	}
	name := workspaces.constant("name")
	prefix := workspaces.constant("prefix")
	b.oldWorkspace = fmt.Sprintf("trimsuffix(terraform.workspace, %q)", "-"+Suffix)
	oldName := b.oldWorkspace
	switch {
	case name != "":
		oldName = hcledit.Quote(name)
		b.newWorkspaces["name"] = hcledit.Quote(name + "-" + Suffix)
		w.State.OneWorkspace = true
		w.State.Location = "the workspace " + text.Span(name+"-"+Suffix)
	case prefix != "":
		// With the suffix after it, the old prefix would list the new workspaces as its own.
		newPrefix := Suffix + "-" + prefix
		b.newWorkspaces["prefix"] = hcledit.Quote(newPrefix)
		b.oldWorkspace = fmt.Sprintf("trimprefix(terraform.workspace, %q)", Suffix+"-")
		oldName = fmt.Sprintf(`"%s${trimprefix(terraform.workspace, %s)}"`,
			hcledit.Escape(prefix), hcledit.Quote(newPrefix))
		w.State.Location = "workspaces with the prefix " + text.Span(newPrefix)
	case b.isCloud:
		w.State.WorkspaceSuffix = "-" + Suffix
		w.State.Location = "a workspace named after the old one, with " + text.Span("-"+Suffix) + " after its name and tags"
	default:
		return errors.New("the remote backend has no workspaces block; add the one that you pass to init")
	}
	b.arguments = []string{`backend = "remote"`}
	b.settings["workspaces"] = Settings{"name": oldName}.object()
	if b.isCloud {
		b.arguments = []string{"organization = " + b.settings["organization"], "workspace = " + oldName}
	}
	return nil
}

// read returns the expression that has an output of the old root, with no sensitive mark.
func (b *backend) read(output string, isSensitive, mayBeNull bool) string {
	data := b.data.String()
	if !b.isCloud {
		if mayBeNull {
			b.nullable = append(b.nullable, output)
		}
		return data + ".outputs." + output
	}
	value := data + ".nonsensitive_values." + output
	if isSensitive {
		value = "nonsensitive(" + data + ".values." + output + ")"
	}
	if mayBeNull {
		return "try(" + value + ", null)"
	}
	return value
}

// writeBackend gives the new root its own state, and its data source for the old one.
func (w *writer) writeBackend() error {
	b := w.backend
	root := half{w.Root, graph.New}
	if b.block == nil && len(b.changed) > 0 {
		return errors.New("the root module has no backend block for --backend-config or --new-backend-config to complete")
	}
	if b.block != nil {
		editor := w.edit(root, b.blockFile)
		for _, name := range slices.Sorted(maps.Keys(b.changed)) {
			editor.Set(b.block, name, b.changed[name])
		}
		for name, value := range b.newWorkspaces {
			editor.Set(b.workspaces, name, value)
		}
		b.suffixTags(editor)
	}
	w.appendTo(root, b.dataBlock(), b.file)
	if len(b.locals) > 0 {
		const comment = "# An output loses its sensitive mark on the way here, so the cluster's root says what had one."
		w.appendTo(root, comment+"\nlocals {\n"+strings.Join(b.locals, "\n\n")+"\n}", b.file)
	}
	hostname := b.settings["hostname"]
	needsProvider := b.isCloud && hostname != "" && !w.providersOf(root).used["tfe"]
	if needsProvider {
		w.appendTo(root, "provider \"tfe\" {\nhostname = "+hostname+"\n}", b.file)
	}
	return nil
}

// suffixTags keeps each root from listing the other's workspaces as its own.
func (b *backend) suffixTags(editor *editor) {
	if b.workspaces == nil || b.workspaces.Body.Attributes["tags"] == nil {
		return
	}
	expr := b.workspaces.Body.Attributes["tags"].Expr
	tags, _ := hcl.ExprList(expr)
	pairs, _ := hcl.ExprMap(expr)
	for _, pair := range pairs {
		tags = append(tags, pair.Value)
	}
	for _, tag := range tags {
		editor.Replace(tag.Range(), hcledit.Quote(hcledit.Constant(tag)+"-"+Suffix))
	}
}

func (b *backend) dataBlock() string {
	parts := []string{strings.Join(b.arguments, "\n")}
	if !b.isCloud {
		parts = append(parts, "config = "+b.settings.object())
	}
	if len(b.nullable) > 0 {
		defaults := Settings{}
		for _, name := range b.nullable {
			defaults[name] = "null"
		}
		parts = append(parts, "# A state has no entry for an output that is null.\ndefaults = "+defaults.object())
	}
	return fmt.Sprintf("# The outputs of the root that holds the cluster. Apply that root first.\ndata %q %q {\n%s\n}",
		b.data.Type, b.data.Name, strings.Join(parts, "\n\n"))
}
