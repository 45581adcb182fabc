package unit

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/split/rewrite"
)

// place spells where a unit keeps its state, as far as its configuration shows.
// Two units whose places are spelt alike may share a state.
func (r reading) place(module *model.Root) string {
	var place []string
	for _, arguments := range r.Arguments {
		if sketch := arguments.Sketch(); strings.Contains(sketch, "backend-config") {
			place = append(place, sketch)
		}
	}
	backend, _ := r.RemoteState.At("backend").Text()
	setting := func(name string) string { return r.RemoteState.At("config").At(addr.Step(name)).Sketch() }
	if block, file := backendIn(module); r.RemoteState == nil && block != nil {
		backend = backendOf(block)
		setting = func(name string) string { return settingOf(block, file, name, module) }
	}
	// A state that no absolute path leads to lies in the unit's own working folder.
	if isLocal := backend == "" || backend == "local"; isLocal && len(place) == 0 {
		name := setting("path")
		if filepath.IsLocal(cmp.Or(name, ".")) && !strings.HasPrefix(name, eval.Unreadable) {
			return r.Root.Dir
		}
	}
	for _, name := range slices.Concat(catalog.Backends()[backend].Place, []string{"path"}) {
		place = append(place, path.Clean(setting(name)))
	}
	return strings.Join(place, "\n")
}

func backendIn(module *model.Root) (*hclsyntax.Block, *hcledit.File) {
	declarations := module.Module.Syntax().Named("backend")
	if len(declarations) == 0 {
		return nil, nil
	}
	last := declarations[len(declarations)-1]
	return last.Block(), last.File
}

func backendOf(block *hclsyntax.Block) string {
	if len(block.Labels) == 0 {
		return block.Type
	}
	return block.Labels[0]
}

// settingOf spells an argument or a nested block of a backend block, with a sketch of each unknown value.
func settingOf(block *hclsyntax.Block, file *hcledit.File, name string, module *model.Root) string {
	var text string
	if attribute := block.Body.Attributes[name]; attribute != nil {
		text = strings.Trim(file.Text(attribute.Expr.Range()), `"`)
	}
	for _, nested := range hcledit.Blocks(block.Body, name) {
		text += withoutSpaces(file.Text(nested.Range()))
	}
	return unknownValue.ReplaceAllStringFunc(text, func(reference string) string {
		term, _ := model.At(module.Wrapper.Values, addr.ParsePath(reference))[0].(*eval.Term)
		return term.Sketch()
	})
}

// withOwnState gives the backend block in generated code another place, if the unit needs that.
func (h *half) withOwnState(code []byte) []byte {
	file, err := hcledit.Parse("", code)
	if !h.needsOwnState || h.before.RemoteState != nil || err != nil || !bytes.Contains(code, []byte("backend")) {
		return code
	}
	editor := file.Edit()
	for _, terraform := range hcledit.Blocks(file.Body, "terraform") {
		for _, backend := range hcledit.Blocks(terraform.Body, "backend") {
			if location := backend.Body.Attributes[rewrite.LocationArgument(backendOf(backend))]; location != nil {
				editor.Replace(location.Expr.Range(), rewrite.Relocated(backendOf(backend), file.Text(location.Expr.Range())))
			}
		}
	}
	return editor.Bytes()
}

// writeRemoteState gives the new unit a remote_state with another place, if it needs that.
func (h *half) writeRemoteState() error {
	if !h.needsOwnState || h.before.RemoteState == nil {
		return nil
	}
	written := h.editor.File
	if h.before.StateFile != h.before.File {
		var err error
		if written, err = h.parse(h.before.StateFile); err != nil {
			return err
		}
	}
	backend, _ := h.before.RemoteState.At("backend").Text()
	for _, block := range hcledit.Blocks(written.Body, "remote_state") {
		config := block.Body.Attributes["config"]
		if config == nil {
			continue
		}
		location := hcledit.ObjectItem(config.Expr, rewrite.LocationArgument(backend))
		if location == nil {
			continue
		}
		relocated := rewrite.Relocated(backend, written.Text(location.Range()))
		if written == h.editor.File {
			h.editor.Replace(location.Range(), relocated)
			return nil
		}
		draft := written.Edit()
		draft.Replace(location.Range(), relocated)
		return h.overrideRemoteState(draft, block)
	}
	return nil
}

func (h *half) overrideRemoteState(draft *hcledit.Editor, block *hclsyntax.Block) error {
	lines := []string{"# The included one would give this unit the state of the cluster's.", "remote_state {"}
	for _, attribute := range hcledit.Attributes(block.Body) {
		value, ok := h.inOwnFile(draft.Edited(attribute.Expr.Range()), h.before.StateFile)
		if !ok || h.isPrivate(h.before.StateFile) {
			return h.sharedState()
		}
		lines = append(lines, attribute.Name+" = "+value)
	}
	h.insert(strings.Join(lines, "\n") + "\n}")
	return nil
}

func (h *half) sharedState() error {
	return h.refuse("%s would have the same state; have the backend's key follow from path_relative_to_include(), "+
		"or write remote_state in the unit's own file", h.dirOf(graph.New))
}
