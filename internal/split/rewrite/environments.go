package rewrite

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	stateBackend "github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// environment is one way in which the team runs the root. Its name is empty if the repository shows none.
type environment struct {
	name string
	// layers are the var files that it shares with the others, and varFiles its own.
	layers, varFiles []string
	backendFiles     []*backendFile
	// scriptFiles stand among the backend files, and hold none of its arguments.
	scriptFiles []string
	// missing names the arguments of its backend that only its pipeline gives.
	missing  []string
	pipeline Pipeline
	// stateFile is a var file that only the new root has, where no twin can say where the old state is.
	stateFile string
}

// backendFile is a file for -backend-config.
type backendFile struct {
	relocation
	name, twin string
	// isForInit is false for a file that cannot be read, and for one with none of the backend's arguments.
	isForInit bool
	// isForScript is set for the latter, such as one in which a wrapper script finds the account.
	isForScript bool
	hasSecrets  bool
}

// Pipeline is what the commands of some environments need in the new root, where the repository
// does not show all of its backend.
type Pipeline struct {
	// Environments need the same. A root that shows none has no name here.
	Environments []string
	// Location is the backend's argument that must get another value. It is empty if the patch gives it one.
	Location string
	// Value is that of State.Variable, with ... for each part that only the pipeline knows.
	Value string
}

func (e *environment) setting(name string) (value string) {
	for _, file := range e.backendFiles {
		value = cmp.Or(file.old[name], value)
	}
	return value
}

// over returns the environment's files laid over a base.
func (e *environment) over(base relocation) relocation {
	for _, file := range e.backendFiles {
		base = base.with(file.relocation)
	}
	return base
}

func (w *writer) readEnvironments() error {
	b := w.backend
	found, err := w.repository.At(w.Old).Environments()
	if err != nil {
		return err
	}
	layers, found := separateLayers(found)
	differs := func(e repo.Environment) bool { return !slices.Equal(e.BackendFiles, found[0].BackendFiles) }
	hasSeveralBackends := slices.ContainsFunc(found, differs)
	if hasSeveralBackends {
		if err := w.dropFlagsOf(found); err != nil {
			return err
		}
	}
	w.State.IsFrozen = len(b.given.flags) > 0 && !hasSeveralBackends
	files := map[string]*backendFile{}
	for _, shown := range found {
		e := &environment{name: shown.Name, layers: layers, varFiles: shown.VarFiles}
		b.environments = append(b.environments, e)
		b.files = append(b.files, shown.BackendFiles...)
		// The flags say all that there is to say of a single backend, and a cloud block takes no file.
		if w.State.IsFrozen || b.Node == nil || w.State.Backend == "cloud" {
			continue
		}
		for _, name := range shown.BackendFiles {
			if files[name] == nil {
				files[name] = w.readBackendFile(name)
			}
			e.add(files[name])
		}
	}
	return nil
}

// add leaves out a file that cannot be read, so that the environment counts as the pipeline's. A plain
// copy could name the old state, in which the new root would delete the cluster.
func (e *environment) add(file *backendFile) {
	switch {
	case file.isForInit:
		e.backendFiles = append(e.backendFiles, file)
	case file.isForScript:
		e.scriptFiles = append(e.scriptFiles, file.name)
	}
}

// separateLayers returns the var files that all environments build on, and at least one environment.
func separateLayers(all []repo.Environment) (layers []string, environments []repo.Environment) {
	users := map[string]int{}
	for _, e := range all {
		for _, file := range e.BackendFiles {
			users[file]++
		}
	}
	isOwn := func(file string) bool { return users[file] < len(all) }
	for _, e := range all {
		if e.IsLayer && !slices.ContainsFunc(e.BackendFiles, isOwn) {
			layers = append(layers, e.VarFiles...)
		} else {
			environments = append(environments, e)
		}
	}
	switch {
	case len(all) == 0:
		return nil, []repo.Environment{{}}
	case len(environments) == 0:
		return layers, []repo.Environment{{Name: "default", BackendFiles: all[0].BackendFiles}}
	}
	return layers, environments
}

// dropFlagsOf keeps the backend of one environment, given by a flag, from being written for them all.
func (w *writer) dropFlagsOf(environments []repo.Environment) (err error) {
	b := w.backend
	others := slices.DeleteFunc(slices.Clone(w.options.Backend), func(flag string) bool {
		isItsFile := func(e repo.Environment) bool { return slices.Contains(e.BackendFiles, w.repo.FromTop(flag)) }
		return slices.ContainsFunc(environments, isItsFile)
	})
	if b.given, err = w.readFlags(others, stateBackend.Private); err != nil {
		return err
	}
	for _, name := range append(slices.Clone(w.knownBackend().Given), w.knownBackend().Location) {
		if b.chosen.settings[name] != "" {
			return fmt.Errorf("--new-backend-config would give the environments of %s one %s; leave it out, "+
				"and edit the new backend files if you want other places", w.Old, text.Span(name))
		}
	}
	return nil
}

func (w *writer) readBackendFile(name string) *backendFile {
	read, err := w.readFlags([]string{filepath.Join(w.repo.Top, name)}, stateBackend.Private)
	known := slices.Concat(w.knownBackend().Safe, w.knownBackend().Secret)
	isArgument := func(setting string) bool {
		return slices.Contains(known, setting) || strings.HasPrefix(setting, inWorkspaces)
	}
	names := slices.AppendSeq(slices.Clone(read.withheld), maps.Keys(read.settings))
	if err != nil {
		w.State.UnreadFiles = append(w.State.UnreadFiles, name)
		return &backendFile{name: name}
	}
	if !slices.ContainsFunc(names, isArgument) {
		return &backendFile{name: name, isForScript: true}
	}
	w.withhold(read.withheld)
	return &backendFile{
		relocation: relocation{old: read.settings},
		name:       name,
		isForInit:  true,
		hasSecrets: len(read.withheld) > 0,
	}
}

// findPipelines notes the environments whose state cannot be found from the repository alone.
func (w *writer) findPipelines() {
	known := w.knownBackend()
	required := known.Required
	location := known.Location
	switch {
	case w.State.Backend == "cloud":
		required = []string{"organization"}
	case w.State.Backend == "remote":
		required = []string{"organization", "workspaces"}
		location = "workspaces"
	case len(known.Given) > 0:
		location = known.Given[0]
	}
	for _, e := range w.backend.environments {
		reading := e.over(w.backend.relocation).reading
		e.missing = slices.DeleteFunc(slices.Clone(required), func(name string) bool { return reading[name] != "" })
		if reading[location] == "" {
			e.pipeline.Location = location
		}
	}
}

// listPipelines gives the environments that need the same one entry.
func (w *writer) listPipelines() {
	for _, e := range w.backend.environments {
		if len(e.missing) == 0 {
			continue
		}
		isSame := func(p Pipeline) bool { return p.Location == e.pipeline.Location && p.Value == e.pipeline.Value }
		i := slices.IndexFunc(w.State.Pipelines, isSame)
		if i < 0 {
			i = len(w.State.Pipelines)
			w.State.Pipelines = append(w.State.Pipelines, e.pipeline)
		}
		if e.name != "" {
			w.State.Pipelines[i].Environments = append(w.State.Pipelines[i].Environments, e.name)
		}
	}
}

// writeBackendFiles gives each backend file its twin. One outside the root needs none if nothing in it changes.
func (w *writer) writeBackendFiles() error {
	files := slices.Clone(w.backend.unused)
	for _, e := range w.backend.environments {
		files = append(files, e.backendFiles...)
		for _, name := range e.scriptFiles {
			if !tree.Holds(w.Old, name) {
				continue
			}
			if err := w.copyOrMove(name, w.inNew(name), false); err != nil {
				return err
			}
		}
	}
	for _, file := range files {
		if err := w.writeBackendFile(file); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) writeBackendFile(file *backendFile) error {
	switch {
	case file.twin != "":
		return nil
	case tree.Holds(w.Old, file.name):
		file.twin = w.inNew(file.name)
	case len(file.changed) == 0:
		file.twin = file.name
		return nil
	default:
		stem, endings, _ := strings.Cut(path.Base(file.name), ".")
		stem = hcledit.Unique(path.Join(path.Dir(file.name), suffixName(stem)), func(stem string) bool {
			return w.repo.Exists(stem + "." + endings)
		})
		file.twin = stem + "." + endings
	}
	isPrivate := w.repo.Private(file.name)
	hasNestedChange := cmp.Or(file.changed[workspaceName], file.changed[workspacePrefix]) != ""
	switch {
	case isPrivate && hasNestedChange:
		return fmt.Errorf("%s names a workspace, but git ignores or filters it; pass it with --backend-config", file.name)
	case isPrivate || file.hasSecrets:
		w.Copies[file.twin] = manifest.Copy{From: file.name, To: file.twin, Set: file.changed}
		return nil
	}
	return w.writeEditedTwin(file)
}

func (w *writer) writeEditedTwin(file *backendFile) error {
	content, err := w.repo.ReadFile(file.name)
	if err != nil {
		return err
	}
	if path.Ext(file.name) == ".json" {
		content, _, err = editJSON(file.name, content, func(string) bool { return true }, file.changed)
		w.Changes.Write(file.twin, content)
		return err
	}
	parsed, err := hcledit.Parse(file.name, content)
	if err != nil {
		return err
	}
	editor := parsed.Edit()
	replaceSettings(editor, parsed.Body, file.changed)
	w.Changes.Write(file.twin, editor.Bytes())
	return nil
}

// listEnvironments tells migrate, and the README, the flags of each environment in both roots.
func (w *writer) listEnvironments() {
	b := w.backend
	for _, e := range b.environments {
		listed := manifest.Environment{Name: cmp.Or(e.name, "default")}
		for _, file := range e.backendFiles {
			listed.Old.BackendConfig = append(listed.Old.BackendConfig, file.name)
			listed.New.BackendConfig = append(listed.New.BackendConfig, file.twin)
		}
		listed.Old.BackendConfig = append(listed.Old.BackendConfig, b.given.flags...)
		listed.New.BackendConfig = append(listed.New.BackendConfig, b.chosen.flags...)
		listed.Old.VarFiles = slices.Concat(e.layers, e.varFiles)
		for _, name := range listed.Old.VarFiles {
			if tree.Holds(w.Old, name) {
				name = w.inNew(name)
			}
			listed.New.VarFiles = append(listed.New.VarFiles, name)
		}
		if e.stateFile != "" {
			listed.New.VarFiles = append(listed.New.VarFiles, e.stateFile)
		}
		if e.name != "" || len(b.given.flags)+len(b.chosen.flags) > 0 {
			w.Environments = append(w.Environments, listed)
		}
	}
}
