package rewrite

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// variableFileNames lists the tfvars files in the old root, and in those of its folders that are not modules.
func (w *writer) variableFileNames() []string {
	files := w.filesUnder(w.Old)
	modules := map[string]bool{}
	for _, name := range files {
		if source.IsConfigFile(name) && path.Dir(name) != w.Old {
			modules[path.Dir(name)] = true
		}
	}
	return slices.DeleteFunc(files, func(name string) bool {
		for dir := path.Dir(name); dir != w.Old; dir = path.Dir(dir) {
			if modules[dir] {
				return true
			}
		}
		return path.Ext(strings.TrimSuffix(name, ".json")) != ".tfvars"
	})
}

// readVariableFiles parses the tfvars files that the patch may hold. One that does not
// parse is encrypted or a template, and Terraform could not read it either.
func (w *writer) readVariableFiles() error {
	for _, name := range w.variableFileNames() {
		if w.repo.Private(name) || path.Ext(name) == ".json" {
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
	return nil
}

// keepsVariable says whether a side's tfvars keep a value. The old root keeps any that it does not declare.
func (w *writer) keepsVariable(name string, side graph.Side) bool {
	if variable := w.Root.Node("var." + name); variable != nil {
		return variable.On(side)
	}
	return side == graph.Old
}

func (w *writer) writeVariableFiles() error {
	for _, name := range w.variableFileNames() {
		var err error
		switch file := w.tfvars[name]; {
		case file != nil:
			w.divideVariables(file)
		case path.Ext(name) == ".json" && !w.repo.Private(name):
			err = w.divideJSONVariables(name)
		default:
			err = w.copyOrMove(name, w.inNew(name), false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) divideVariables(file *hcledit.File) {
	for _, side := range sides {
		editor := w.edit(half{w.Root, side}, file)
		kept := editor.Filter(nil, func(item hclsyntax.Node) bool {
			attribute, ok := item.(*hclsyntax.Attribute)
			return ok && w.keepsVariable(attribute.Name, side)
		})
		if editor.Changed() || side == graph.New {
			w.writeVariables(file.Name, side, editor.Bytes(), kept)
		}
	}
}

func (w *writer) divideJSONVariables(name string) error {
	content, err := w.repo.ReadFile(name)
	if err == nil {
		content, err = text.Decode(content)
	}
	var values map[string]jsontext.Value
	if err != nil || json.Unmarshal(content, &values) != nil {
		return fmt.Errorf("%s is not a JSON object", name)
	}
	for _, side := range sides {
		kept := maps.Clone(values)
		maps.DeleteFunc(kept, func(name string, _ jsontext.Value) bool { return !w.keepsVariable(name, side) })
		encoded, err := json.Marshal(kept, json.Deterministic(true), jsontext.WithIndent("  "))
		if err != nil {
			return err
		}
		if len(kept) < len(values) || side == graph.New {
			w.writeVariables(name, side, append(encoded, '\n'), len(kept))
		}
	}
	return nil
}

var loadedAutomatically = regexp.MustCompile(`^(terraform|.*\.auto)\.tfvars(\.json)?$`)

// writeVariables keeps even an empty file if a pipeline may name it with -var-file.
func (w *writer) writeVariables(name string, side graph.Side, content []byte, count int) {
	isNeeded := count > 0 || !loadedAutomatically.MatchString(tree.Relative(w.Old, name))
	if side == graph.New {
		name = w.inNew(name)
	}
	switch {
	case isNeeded && len(bytes.TrimSpace(content)) == 0:
		w.Changes.Write(name, []byte("# This root needs no values from this file.\n"))
	case isNeeded:
		w.Changes.Write(name, content)
	case side == graph.Old:
		w.Changes[name] = nil
	}
}
