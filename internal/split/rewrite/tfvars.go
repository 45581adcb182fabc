package rewrite

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// findVariableFiles lists the files that get a twin: the var files of the environments, and any
// other var file or sample of one, in the old root and in those of its folders that are not modules.
func (w *writer) findVariableFiles() []string {
	files := w.filesUnder(w.Old)
	modules := map[string]bool{}
	for _, name := range files {
		if source.IsConfigFile(name) && path.Dir(name) != w.Old {
			modules[path.Dir(name)] = true
		}
	}
	files = slices.DeleteFunc(files, func(name string) bool {
		for dir := path.Dir(name); dir != w.Old; dir = path.Dir(dir) {
			if modules[dir] {
				return true
			}
		}
		isSample := strings.Contains(path.Base(name), ".tfvars.") && !w.repo.Private(name)
		return !source.IsVarFile(name) && !isSample
	})
	for _, e := range w.backend.environments {
		files = slices.Concat(files, e.layers, e.varFiles)
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(name string) bool {
		return !tree.Holds(w.Old, name) || slices.Contains(w.backend.files, name)
	})
}

// readVariableFiles parses the tfvars files that the patch may hold. One that does not
// parse is encrypted or a template, and Terraform could not read it either.
func (w *writer) readVariableFiles() error {
	w.varFiles = w.findVariableFiles()
	for _, name := range w.varFiles {
		if w.repo.Private(name) || w.isSharedLink(name) || path.Ext(name) == ".json" {
			continue
		}
		content, err := w.repo.ReadFile(name)
		if err != nil {
			return err
		}
		if file, err := hcledit.Parse(name, content); err == nil {
			w.tfvars[name] = file
		}
	}
	w.findBackendSamples()
	return nil
}

// isSharedLink reports whether a file is a link to one outside the roots. Both roots then keep the link.
func (w *writer) isSharedLink(name string) bool {
	target, _, err := w.repo.Resolve(name)
	isInRoot := func(other *writer) bool { return tree.Holds(other.Old, target) }
	return err == nil && w.repo.IsLink(name) && !slices.ContainsFunc(w.writers, isInRoot)
}

// findBackendSamples takes from the var files those that set the backend's arguments and no variable.
func (w *writer) findBackendSamples() {
	for _, name := range slices.Sorted(maps.Keys(w.tfvars)) {
		isDeclared := func(variable string) bool { return w.Root.Node("var."+variable) != nil }
		names := slices.Collect(maps.Keys(w.tfvars[name].Body.Attributes))
		if w.backend.Node == nil || slices.ContainsFunc(names, isDeclared) {
			continue
		}
		sample := w.readBackendFile(name)
		if !sample.isForInit {
			continue
		}
		// One from which no new place follows gets no twin.
		if relocated, err := w.relocate(sample.old, nil); err == nil {
			sample.relocation = relocated
			w.backend.unused = append(w.backend.unused, sample)
		}
		w.varFiles = slices.DeleteFunc(w.varFiles, func(other string) bool { return other == name })
		delete(w.tfvars, name)
	}
}

// keepsVariable says whether a side's tfvars keep a value. The old root keeps any that it does not declare.
func (w *writer) keepsVariable(name string, side graph.Side) bool {
	if variable := w.Root.Node("var." + name); variable != nil {
		isSelector := side == graph.New && name == w.State.Selector
		return variable.On(side) || isSelector
	}
	return side == graph.Old
}

func (w *writer) writeVariableFiles() error {
	for _, name := range w.varFiles {
		var err error
		switch twin := w.inNew(name); {
		case w.tfvars[name] != nil:
			w.divideVariables(w.tfvars[name])
		case w.repo.Private(name):
			w.Copies[twin] = manifest.Copy{From: name, To: twin, Set: w.stateValues[name]}
		case path.Ext(name) == ".json" && !w.isSharedLink(name):
			err = w.divideJSONVariables(name)
		default:
			err = w.copyOrMove(name, twin, false)
		}
		if err != nil {
			return err
		}
	}
	w.listEnvironments()
	w.listPipelines()
	return nil
}

func (w *writer) divideVariables(file *hcledit.File) {
	for _, side := range sides {
		editor := w.edit(half{w.Root, side}, file)
		kept := editor.Filter(nil, func(item hclsyntax.Node) bool {
			attribute, ok := item.(*hclsyntax.Attribute)
			return ok && w.keepsVariable(attribute.Name, side)
		})
		if added := w.stateValues[file.Name]; added != nil && side == graph.New {
			editor.Append(stateComment + added.definition(w.State.Variable))
		}
		if editor.Changed() || side == graph.New {
			w.writeVariables(file.Name, side, editor.Bytes(), kept)
		}
	}
}

func (w *writer) divideJSONVariables(name string) error {
	content, err := w.repo.ReadFile(name)
	if err != nil {
		return err
	}
	for _, side := range sides {
		var added Settings
		if side == graph.New {
			added = w.stateValues[name]
		}
		kept := 0
		edited, isChanged, err := editJSON(name, content, func(variable string) bool {
			if w.keepsVariable(variable, side) {
				kept++
			}
			return w.keepsVariable(variable, side)
		}, added)
		if err != nil {
			return err
		}
		if isChanged || side == graph.New {
			w.writeVariables(name, side, edited, kept)
		}
	}
	return nil
}

// editJSON filters the members of a file's object, and sets others to constant expressions.
func editJSON(name string, content []byte, keep func(string) bool, set Settings) (_ []byte, isChanged bool, _ error) {
	content, err := text.Decode(content)
	var values map[string]jsontext.Value
	if err != nil || json.Unmarshal(content, &values) != nil || values == nil {
		return nil, false, fmt.Errorf("%s is not a JSON object", name)
	}
	count := len(values)
	maps.DeleteFunc(values, func(member string, _ jsontext.Value) bool { return !keep(member) })
	isChanged = len(values) < count || len(set) > 0
	for member, source := range set {
		value, _ := parseExpression(source).Value(nil)
		if inner, isNested := strings.CutPrefix(member, inWorkspaces); isNested {
			member = "workspaces"
			value = cty.ObjectVal(map[string]cty.Value{inner: value})
		}
		if values[member], err = (ctyjson.SimpleJSONValue{Value: value}).MarshalJSON(); err != nil {
			return nil, false, err
		}
	}
	encoded, err := json.Marshal(values, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(encoded, '\n'), isChanged, err
}

// writeVariables keeps even an empty file if a pipeline may name it with -var-file.
func (w *writer) writeVariables(name string, side graph.Side, content []byte, count int) {
	isNeeded := count > 0 || path.Dir(name) != w.Old || !source.IsLoadedVarFile(name)
	switch {
	case side == graph.New:
		name = w.inNew(name)
	case w.rootOf(side) != w.Old:
		name = path.Join(w.rootOf(side), tree.Relative(w.Old, name))
	}
	switch {
	case isNeeded && len(bytes.TrimSpace(content)) == 0:
		w.Changes.Write(name, []byte("# This root needs no values from this file.\n"))
	case isNeeded:
		w.Changes.Write(name, content)
	case w.repo.Exists(name):
		w.Changes[name] = nil
	}
}
