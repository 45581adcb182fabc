package rewrite

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// relocation is what becomes of a part of a backend's configuration: its block, or one file.
type relocation struct {
	// old is the part as it is written, and changed what differs in the new backend.
	old, changed Settings
	// reading is what the new root's data source needs to find the old state.
	reading Settings
}

// with returns the configuration in which a later part overrides this one.
func (r relocation) with(later relocation) relocation {
	merged := relocation{old: maps.Clone(r.old), changed: maps.Clone(r.changed), reading: maps.Clone(r.reading)}
	maps.DeleteFunc(merged.changed, func(name, _ string) bool { return later.old[name] != "" })
	maps.Copy(merged.old, later.old)
	maps.Copy(merged.changed, later.changed)
	maps.Copy(merged.reading, later.reading)
	return merged
}

var localDefaults = Settings{"path": `"terraform.tfstate"`, "workspace_dir": `"terraform.tfstate.d"`}

// defaultsInUse returns the arguments that place a state although some environment does not set them.
func (w *writer) defaultsInUse(block Settings) Settings {
	known := w.knownBackend()
	if w.State.Backend == "local" {
		return localDefaults
	}
	isOptional := known.Location != "" && !slices.Contains(known.Required, known.Location)
	lacksIt := func(e *environment) bool { return cmp.Or(block[known.Location], e.setting(known.Location)) == "" }
	if isOptional && slices.ContainsFunc(w.backend.environments, lacksIt) {
		return Settings{known.Location: hcledit.Quote(known.Default)}
	}
	return nil
}

func (w *writer) relocate(settings, defaults Settings) (relocation, error) {
	r := relocation{old: Settings{}, changed: Settings{}, reading: maps.Clone(settings)}
	maps.Copy(r.old, defaults)
	maps.Copy(r.old, settings)
	var err error
	switch w.State.Backend {
	case "local":
		err = w.relocateLocal(r)
	case "cloud", "remote":
		w.relocateWorkspaces(r)
	default:
		err = w.relocateKey(r)
	}
	for name, value := range w.backend.chosen.settings {
		if r.old[name] != "" {
			r.changed[name] = value
		}
	}
	return r, err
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

func suffixName(name string) string { return name + "-" + Suffix }

func (w *writer) suffixLocation(location string) string {
	return withSuffix(location, cmp.Or(w.knownBackend().Separator, "-"))
}

// relocateLocal leaves a path inside the root as it is, since it then leads into the new one.
func (w *writer) relocateLocal(r relocation) error {
	for name := range localDefaults {
		location, isConstant := r.old.pattern(name)
		switch inRepository := path.Join(w.Old, location); {
		case r.old[name] == "":
		case strings.HasPrefix(location, "*"):
			return fmt.Errorf("the backend's %s could lead anywhere; start it with a folder, such as ./", name)
		case path.IsAbs(location):
			r.changed[name] = withEnding(r.old[name], w.suffixLocation)
		case !isConstant:
			back := hcledit.Escape(tree.Relative(w.New, w.Old))
			r.reading[name] = `"` + back + "/" + strings.TrimPrefix(r.old[name], `"`)
			if !tree.Holds(w.Old, inRepository) {
				r.changed[name] = withEnding(r.reading[name], w.suffixLocation)
			}
		default:
			r.reading[name] = hcledit.Quote(tree.Relative(w.New, inRepository))
			if !tree.Holds(w.Old, inRepository) {
				r.changed[name] = hcledit.Quote(tree.Relative(w.New, w.suffixLocation(inRepository)))
			}
		}
	}
	return nil
}

func (w *writer) relocateKey(r relocation) error {
	known := w.knownBackend()
	if location := r.old[known.Location]; location != "" {
		r.changed[known.Location] = withEnding(location, w.suffixLocation)
	}
	for _, name := range known.Given {
		if r.old[name] == "" || w.backend.chosen.settings[name] != "" {
			continue
		}
		address := r.old.constant(name)
		if !known.StateName.Match(address) {
			return fmt.Errorf("the new state's place cannot be derived in the %s backend; "+
				"pass --new-backend-config %s=VALUE", w.State.Backend, name)
		}
		r.changed[name] = hcledit.Quote(known.StateName.Replace(address, suffixName))
	}
	return nil
}

// relocateWorkspaces handles HCP Terraform, where each state is a workspace with a name of its own.
func (w *writer) relocateWorkspaces(r relocation) {
	b := w.backend
	maps.DeleteFunc(r.reading, func(name, _ string) bool { return strings.HasPrefix(name, inWorkspaces) })
	b.oldWorkspace = cmp.Or(b.oldWorkspace, fmt.Sprintf("trimsuffix(terraform.workspace, %q)", suffixName("")))
	oldName := r.old[workspaceName]
	switch prefix := r.old[workspacePrefix]; {
	case oldName != "":
		r.changed[workspaceName] = withEnding(oldName, suffixName)
	case prefix != "":
		// With the suffix after it, the old prefix would list the new workspaces as its own.
		r.changed[workspacePrefix] = `"` + Suffix + "-" + insideQuotes(prefix) + `"`
		b.oldWorkspace = fmt.Sprintf("trimprefix(terraform.workspace, %q)", Suffix+"-")
		oldName = fmt.Sprintf(`"%s${trimprefix(terraform.workspace, %s)}"`, insideQuotes(prefix), r.changed[workspacePrefix])
	case w.State.Backend == "cloud":
		oldName = b.oldWorkspace
		w.State.WorkspaceSuffix = suffixName("")
	default:
		return
	}
	if w.State.Backend == "cloud" {
		r.reading["workspace"] = oldName
	} else {
		r.reading["workspaces"] = Settings{"name": oldName}.object()
	}
}

func (w *writer) describeLocation() string {
	b := w.backend
	known := w.knownBackend()
	// A file may override the block, so that only one with no files says it all.
	exact := func(name string) string {
		if slices.ContainsFunc(b.environments, func(e *environment) bool { return len(e.backendFiles) > 0 }) {
			return ""
		}
		return b.changed.constant(name)
	}
	argument := known.Location
	if len(known.Given) > 0 {
		argument = known.Given[0]
	}
	switch {
	case w.State.Backend == "local":
		return "a local file"
	case exact(workspaceName) != "":
		return "the workspace " + text.Span(exact(workspaceName))
	case exact(workspacePrefix) != "":
		return "workspaces with the prefix " + text.Span(exact(workspacePrefix))
	case w.State.WorkspaceSuffix != "":
		return "a workspace named after the old one, with " + text.Span(suffixName("")) + " after its name and tags"
	case w.State.Backend == "remote" || w.State.Backend == "cloud":
		return "a workspace named after the old one"
	case exact(argument) != "":
		return fmt.Sprintf("the same %s backend, with the %s %s", w.State.Backend, argument, text.Span(exact(argument)))
	case argument != "":
		return fmt.Sprintf("the same %s backend, with %s in its %s", w.State.Backend, text.Span(Suffix), argument)
	}
	return "the place that --new-backend-config gives"
}
