package unit

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/terragrunt"
	"github.com/plangate/plangate/internal/tree"
)

// half writes one of the two units. Both start from the old unit's file.
type half struct {
	*Unit
	side      graph.Side
	graph     *graph.Graph
	changes   tree.Changes
	isPrivate func(name string) bool

	// pinned holds the inputs that would change, as expressions for their old values.
	pinned map[string]string
	// needsOwnState is set if the backend's place does not follow from the unit's folder.
	needsOwnState bool

	editor *hcledit.Editor
	// includeSettings holds the arguments that include blocks need, by the included file.
	includeSettings map[string]map[string]string
}

func (h *half) dir() string { return h.dirOf(h.side) }

// write makes a draft of the unit.
func (h *half) write() error {
	file, err := h.parse(h.before.File)
	if err != nil {
		return err
	}
	h.editor = file.Edit()
	h.includeSettings = map[string]map[string]string{}
	h.writeSource()
	for _, step := range []func() error{h.writeOwnCode, h.writeGenerated, h.writeRemoteState, h.divideVarFiles} {
		if err := step(); err != nil {
			return err
		}
	}
	h.writeIncludes()
	if err := h.reparse(); err != nil {
		return err
	}
	h.filterInputs()
	if err := h.reparse(); err != nil {
		return err
	}
	h.addInputs()
	if err := h.dropUnused(file); err != nil {
		return err
	}
	content := h.editor.Bytes()
	if h.side == graph.New || !bytes.Equal(content, file.Edit().Bytes()) {
		h.changes.Write(path.Join(h.dir(), configFile), content)
	}
	return nil
}

// reparse lets the next step edit what the last one wrote.
func (h *half) reparse() error {
	file, err := hcledit.Parse(path.Join(h.dir(), configFile), h.editor.Bytes())
	if err != nil {
		return fmt.Errorf("internal error: the edited file is not valid (%w); please report it", err)
	}
	h.editor = file.Edit()
	return nil
}

// insert puts blocks before the inputs, which stand last by custom.
func (h *half) insert(blocks string) {
	inputs := h.editor.Body.Attributes["inputs"]
	var previous hcl.Range
	for _, block := range h.editor.Body.Blocks {
		if inputs != nil && block.Range().End.Byte < inputs.SrcRange.Start.Byte {
			previous = block.Range()
		}
	}
	if previous.Empty() {
		h.editor.Append(blocks)
		return
	}
	previous.Start = previous.End
	h.editor.Replace(previous, "\n\n"+strings.TrimSpace(string(hcledit.Format(blocks))))
}

// writeSource points the unit at its half of the module.
func (h *half) writeSource() {
	module := h.Halves[h.side].Module
	subfolder, hasSource := h.before.HasSource()
	// Terragrunt copies only what comes before //, so that must hold all that the half reaches.
	oldTop := path.Join(h.Module(), tree.Relative(path.Clean(subfolder), "."))
	top := module
	if path.Clean(subfolder) != "." && tree.Holds(oldTop, module) {
		top = oldTop
	}
	if top == module && module != h.Module() && h.reachesOut(module) {
		top = path.Dir(module)
	}
	if module == h.Module() || (!hasSource && top == module) {
		return
	}
	written := tree.Relative(h.dir(), top)
	if top != module {
		written += "//" + tree.Relative(top, module)
	}
	value := hcledit.Quote(written)
	blocks := hcledit.Blocks(h.editor.Body, "terraform")
	if len(blocks) == 0 {
		h.insert("terraform {\nsource = " + value + "\n}")
		return
	}
	isRenamed := path.Dir(module) == path.Dir(h.Module()) && (top == module || top == oldTop)
	if own := blocks[0].Body.Attributes["source"]; own != nil && isRenamed {
		// The source keeps its form, if it ends in the module's name.
		if start, ok := strings.CutSuffix(h.editor.Text(own.Expr.Range()), "/"+path.Base(h.Module())+`"`); ok {
			value = start + "/" + hcledit.Escape(path.Base(module)) + `"`
		}
	}
	h.editor.Set(blocks[0], "source", value)
}

// reachesOut reports whether any file of a new module names a path above its own folder.
func (h *half) reachesOut(module string) bool {
	for name, blob := range h.changes {
		isInModule := blob != nil && tree.Holds(module, name) && path.Base(name) != configFile
		if isInModule && bytes.Contains(blob.Content, []byte("../")) {
			return true
		}
	}
	return false
}

// writeOwnCode writes this side's part of the Terraform files in the unit's folder.
func (h *half) writeOwnCode() error {
	for _, name := range h.before.OwnCode() {
		isGenerated := func(file terragrunt.GeneratedFile) bool { return file.Name == name }
		if !h.hasModuleElsewhere() || slices.ContainsFunc(h.before.generated, isGenerated) {
			continue
		}
		original := path.Join(h.Dir, name)
		if h.isPrivate(original) {
			return h.refuse("git ignores or filters %s; commit it in clear or move it away", original)
		}
		before, _ := h.before.ReadFile(original)
		switch content := h.Halves[h.side].Generated[name]; {
		case content == nil && h.side == graph.Old:
			h.changes[original] = nil
		case content != nil && (h.side == graph.New || !bytes.Equal(content, before)):
			h.changes.Write(path.Join(h.dir(), name), content)
		}
	}
	return nil
}
