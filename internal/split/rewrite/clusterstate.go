package rewrite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	stateBackend "github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/tree"
)

// This file tells each environment of the new root where its cluster's state is.

// readingByEnvironment returns the settings with which every environment reads its old state.
// What places a state and comes from outside the code goes into a variable, so the backend stays partial.
func (w *writer) readingByEnvironment() (Settings, error) {
	b := w.backend
	common := maps.Clone(b.reading)
	values := map[*environment]Settings{}
	for _, e := range b.environments {
		values[e] = e.over(relocation{old: Settings{}, changed: Settings{}, reading: Settings{}}).reading
	}
	for name, value := range maps.Clone(values[b.environments[0]]) {
		differs := func(e *environment) bool { return values[e][name] != value }
		staysOutside := slices.Contains(w.knownBackend().Place, name) && !isComputed(value)
		if staysOutside || slices.ContainsFunc(b.environments, differs) {
			continue
		}
		common[name] = value
		for _, settings := range values {
			delete(settings, name)
		}
	}
	needsVariable := false
	for e, settings := range values {
		needsVariable = needsVariable || len(settings)+len(e.missing) > 0
		if isComputed(settings["workspaces"]) {
			return nil, errors.New("the backend files give different workspace prefixes; " +
				"split with --backend-config FILE for one of them")
		}
	}
	if needsVariable {
		w.declareStateVariable(values)
	}
	return common, nil
}

func isComputed(source string) bool {
	expr := parseExpression(source)
	return expr != nil && len(expr.Variables()) > 0
}

// declareStateVariable adds the variable, and gives it its value in each environment.
func (w *writer) declareStateVariable(values map[*environment]Settings) {
	environments := w.backend.environments
	first := values[environments[0]]
	differs := func(e *environment) bool { return len(e.missing) > 0 || !maps.Equal(values[e], first) }
	isOwnOnly := len(environments) == 1 && w.ownVarFile(environments[0]) != ""
	hasDefault := !slices.ContainsFunc(environments, differs) && !isOwnOnly
	lacksVarFile := func(e *environment) bool { return w.ownVarFile(e) == "" }
	if !hasDefault && slices.ContainsFunc(environments, lacksVarFile) && w.writeStateTable(values) {
		return
	}
	w.State.Variable = w.rootNames.claimVariable(w.Root, "cluster_state")
	block := fmt.Sprintf("variable %q {\ndescription = %q\ntype = any\n", w.State.Variable,
		"The backend arguments that lead to the cluster's state in this environment.")
	if hasDefault {
		block += "\ndefault = " + first.object() + "\n"
	}
	w.appendTo(half{w.Root, graph.New}, block+"}", w.stateFile)
	for _, e := range environments {
		if !hasDefault {
			w.giveState(e, values[e])
		}
	}
}

func (w *writer) giveState(e *environment, value Settings) {
	switch own := w.ownVarFile(e); {
	case len(e.missing) > 0:
		for _, name := range e.missing {
			value[name] = `"..."`
		}
		if slices.Contains(e.missing, "workspaces") {
			value["workspaces"] = `{ name = "..." }`
		}
		e.pipeline.Value = value.oneLine()
	case own != "":
		w.stateValues[own] = Settings{w.State.Variable: value.object()}
	default:
		dir := w.New
		if last := len(e.backendFiles) - 1; last >= 0 && tree.Holds(w.New, e.backendFiles[last].twin) {
			dir = path.Dir(e.backendFiles[last].twin)
		}
		e.stateFile = hcledit.Unique(path.Join(dir, path.Base(e.name)), func(stem string) bool {
			_, isCopied := w.Copies[stem+".tfvars"]
			isTwin := w.repo.Exists(path.Join(w.Old, tree.Relative(w.New, stem+".tfvars")))
			return isCopied || isTwin || w.Changes[stem+".tfvars"] != nil
		}) + ".tfvars"
		w.Changes.Write(e.stateFile, hcledit.Format(stateComment+w.State.Variable+" = "+value.object()))
	}
}

const stateComment = "# Where the cluster's root keeps its state in this environment.\n"

// ownVarFile returns the var file whose twin says where the environment's old state is, or "".
// One that is committed serves everybody, so it comes first.
func (w *writer) ownVarFile(e *environment) (found string) {
	for _, name := range e.varFiles {
		isPrivate := w.repo.Private(name)
		switch {
		case !tree.Holds(w.Old, name) || w.isSharedLink(name):
		case !isPrivate && (w.tfvars[name] != nil || path.Ext(name) == ".json"):
			return name
		case isPrivate:
			found = name
		}
	}
	return found
}

// namesEnvironment matches the variables by which teams tell a root which environment it is in.
var namesEnvironment = regexp.MustCompile(`(?i)(^|_)(env|environment|stage)(_name)?$`)

// writeStateTable lists the old states in the code, by a variable that names the environment, and reports
// whether it could. That needs no new flag where an environment has no var file that could say it.
func (w *writer) writeStateTable(values map[*environment]Settings) bool {
	for _, variable := range w.Root.Nodes {
		isPlain := len(variable.Declarations) == 1 && len(variable.References) == 0 && !variable.Has("sensitive")
		if variable.Kind != graph.Variable || !isPlain || !namesEnvironment.MatchString(variable.Label()) {
			continue
		}
		table := Settings{}
		for _, e := range w.backend.environments {
			if key := w.valueIn(e, variable); key != "" && len(e.missing) == 0 {
				table[hcledit.Quote(key)] = values[e].object()
			}
		}
		if len(table) < len(values) {
			continue
		}
		root := half{w.Root, graph.New}
		if !variable.On(graph.New) {
			w.appendTo(root, variable.Declarations[0].File.Text(variable.Block().Range()), w.stateFile)
		}
		local := w.rootNames.claimLocal(w.Root, "cluster_states")
		w.State.Selector = variable.Label()
		w.State.Table = "local." + local
		const comment = "# Where the cluster's root keeps its state in each environment."
		w.appendTo(root, fmt.Sprintf("%s\nlocals {\n%s = %s\n}", comment, local, table.object()), w.stateFile)
		return true
	}
	return false
}

// valueIn returns the value that an environment's committed var files give a variable. If it has no var
// file and the variable must be passed in, that is taken to be its name: any other fails the plan.
func (w *writer) valueIn(e *environment, variable *graph.Node) (value string) {
	for _, name := range e.varFiles {
		if w.repo.Private(name) {
			return ""
		}
		assigned, _ := stateBackend.ReadFlag(filepath.Join(w.repo.Top, name))
		value = cmp.Or(assigned.String(variable.Label()), value)
	}
	setsIt := func(values source.Values) bool { return slices.Contains(values.Names(), variable.Label()) }
	hasOneValue := variable.Has("default") || slices.ContainsFunc(w.repository.At(w.Old).LoadedValues(), setsIt)
	if len(e.varFiles)+len(e.layers) == 0 && !hasOneValue {
		return e.name
	}
	return value
}
