package unit

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/terragrunt"
)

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
	label := hcledit.Unique("cluster", func(label string) bool {
		return slices.ContainsFunc(h.before.Dependencies, func(d terragrunt.Dependency) bool { return d.Label == label })
	})
	block := fmt.Sprintf("dependency %q {\nconfig_path = %s\n", label, hcledit.Quote("../"+path.Base(h.Dir)))
	if len(h.Inputs) == 0 {
		h.insert(block + "skip_outputs = true\n}")
		return nil
	}
	h.insert(block + "}")
	lines := []string{"# The module decodes these, so that each keeps its type and its exact text."}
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
	isDependency := strings.HasPrefix(reference, "dependency.")
	return isDependency && slices.ContainsFunc(h.before.Includes, func(i terragrunt.Include) bool {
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
