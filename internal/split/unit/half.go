package unit

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/split/rewrite"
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
	for _, block := range hcledit.Blocks(h.editor.Body, "terraform") {
		if own := block.Body.Attributes["source"]; own != nil && (top == module || top == oldTop) {
			ending := regexp.MustCompile(`/` + regexp.QuoteMeta(path.Base(h.Module())) + `(/*\.?")$`)
			if text := h.editor.Text(own.Expr.Range()); ending.MatchString(text) && path.Dir(module) == path.Dir(h.Module()) {
				value = ending.ReplaceAllString(text, "/"+strings.ReplaceAll(path.Base(module), "$", "$$")+"$1")
			}
		}
		h.editor.Set(block, "source", value)
		return
	}
	h.insert("terraform {\nsource = " + value + "\n}")
}

// reachesOut reports whether any file of a new module names a path above its own folder.
func (h *half) reachesOut(module string) bool {
	for name, blob := range h.changes {
		if blob != nil && tree.Holds(module, name) && path.Base(name) != configFile && bytes.Contains(blob.Content, []byte("../")) {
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

// keeps says whether this side is given a value. The old unit keeps any that its module does not declare.
func (h *half) keeps(variable string) bool {
	if declared := h.graph.Root.Node("var." + variable); declared != nil {
		return declared.On(h.side)
	}
	return h.side == graph.Old
}

// divideVarFiles leaves this side's values in the var files of the unit's folder, which rewrite copied whole.
func (h *half) divideVarFiles() error {
	for _, name := range h.Copied {
		if path.Ext(name) != ".tfvars" || h.isPrivate(path.Join(h.Dir, name)) {
			continue
		}
		// One that does not parse is encrypted or a template.
		if file, err := h.parse(path.Join(h.Dir, name)); err == nil {
			editor := file.Edit()
			editor.Filter(nil, func(item hclsyntax.Node) bool {
				attribute, ok := item.(*hclsyntax.Attribute)
				return !ok || h.keeps(attribute.Name)
			})
			if editor.Changed() {
				h.changes.Write(path.Join(h.dir(), name), editor.Bytes())
			}
		}
	}
	return nil
}

// inputObjects returns the objects that are written out in the inputs: the whole, or the arguments of a merge.
func inputObjects(expr hclsyntax.Expression) []*hclsyntax.ObjectConsExpr {
	switch expr := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		return []*hclsyntax.ObjectConsExpr{expr}
	case *hclsyntax.FunctionCallExpr:
		var objects []*hclsyntax.ObjectConsExpr
		for _, arg := range expr.Args {
			if expr.Name == "merge" {
				objects = append(objects, inputObjects(arg)...)
			}
		}
		return objects
	}
	return nil
}

func (h *half) filterInputs() {
	inputs := h.editor.Body.Attributes["inputs"]
	if inputs == nil {
		return
	}
	for _, object := range inputObjects(inputs.Expr) {
		var items []hcl.Range
		for _, item := range object.Items {
			items = append(items, hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range()))
		}
		h.editor.FilterElements(object.Range(), items, func(i int) bool {
			name := hcledit.Constant(object.Items[i].KeyExpr)
			return name == "" || (h.keeps(name) && h.pinned[name] == "")
		})
	}
}

// addInputs adds those that are pinned and, with a dependency on the old unit, those that are its outputs.
func (h *half) addInputs() {
	var groups []string
	if len(h.pinned) > 0 {
		lines := []string{"# These keep the values that they had before the split."}
		for _, name := range slices.Sorted(maps.Keys(h.pinned)) {
			lines = append(lines, name+" = "+h.pinned[name])
		}
		groups = append(groups, strings.Join(lines, "\n"))
	}
	if h.side == graph.New {
		groups = append(groups, h.addDependency()...)
	}
	if len(groups) == 0 {
		return
	}
	added := strings.Join(groups, "\n\n")
	inputs := h.editor.Body.Attributes["inputs"]
	if inputs == nil {
		h.editor.Append("inputs = {\n" + added + "\n}")
		return
	}
	value := "merge(" + h.editor.Text(inputs.Expr.Range()) + ", {\n" + added + "\n})"
	if object, isObject := inputs.Expr.(*hclsyntax.ObjectConsExpr); isObject {
		written := h.editor.Text(object.Range())
		kept := strings.TrimSpace(written[1 : len(written)-1])
		value = "{\n" + strings.TrimSpace(kept+"\n\n"+added) + "\n}"
	}
	h.editor.Replace(inputs.SrcRange, strings.TrimSpace(string(hcledit.Format("inputs = "+value))))
}

// addDependency returns the lines that give the new unit the old one's outputs, if it needs any.
func (h *half) addDependency() []string {
	label := rewrite.Unique("cluster", func(label string) bool {
		return slices.ContainsFunc(h.before.Dependencies, func(d terragrunt.Dependency) bool { return d.Label == label })
	})
	block := fmt.Sprintf("dependency %q {\nconfig_path = %s\n", label, hcledit.Quote("../"+path.Base(h.Dir)))
	if len(h.Inputs) == 0 {
		h.insert(block + "skip_outputs = true\n}")
		return nil
	}
	h.insert(block + "}")
	lines := []string{"# Terraform parses the text that it is given for a variable of type any, so these are encoded."}
	for _, input := range h.Inputs {
		value := "dependency." + label + ".outputs." + input.Output
		if input.MayBeMissing {
			value = "try(" + value + ", null)"
		}
		lines = append(lines, input.Variable+" = jsonencode("+value+")")
	}
	return []string{strings.Join(lines, "\n")}
}

// dropUnused takes out of the new unit the locals and the dependencies that only the old one uses.
// The old unit keeps all of its own, since other files may read them.
func (h *half) dropUnused(original *hcledit.File) error {
	for isChanged := true; isChanged; isChanged = h.editor.Changed() {
		if err := h.reparse(); err != nil || h.side == graph.Old {
			return err
		}
		isUsed := func(reference string) bool {
			return h.isIncludedUse(reference) || refersTo(h.editor.Body, reference) || !refersTo(original.Body, reference)
		}
		h.editor.Filter(nil, func(item hclsyntax.Node) bool {
			block, _ := item.(*hclsyntax.Block)
			switch {
			case block == nil:
			case block.Type == "dependency" && len(block.Labels) == 1:
				return isUsed("dependency." + block.Labels[0])
			case block.Type == "locals":
				return h.editor.Filter(block, func(local hclsyntax.Node) bool {
					attribute, ok := local.(*hclsyntax.Attribute)
					return !ok || isUsed("local."+attribute.Name)
				}) > 0
			}
			return true
		})
	}
	return nil
}

// isIncludedUse reports whether an included file may use one of the unit's dependencies.
func (h *half) isIncludedUse(reference string) bool {
	return strings.HasPrefix(reference, "dependency.") && slices.ContainsFunc(h.before.Includes, func(i terragrunt.Include) bool {
		content, _ := h.before.ReadFile(i.File)
		return bytes.Contains(content, []byte(reference))
	})
}

// traversalsIn lists the references in a body or an expression.
func traversalsIn(node hclsyntax.Node) (all []hcl.Traversal) {
	_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
		if reference, ok := node.(*hclsyntax.ScopeTraversalExpr); ok {
			all = append(all, reference.Traversal)
		}
		return nil
	})
	return all
}

// refersTo reports whether a body names something such as local.region, or the whole that holds it.
func refersTo(body *hclsyntax.Body, reference string) bool {
	return slices.ContainsFunc(traversalsIn(body), func(traversal hcl.Traversal) bool {
		steps := addr.PathOf(traversal)
		return strings.HasPrefix("."+reference+".", steps[:min(len(steps), 2)].String()+".")
	})
}
