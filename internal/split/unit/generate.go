package unit

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/terragrunt"
)

// writeGenerated has each generate block write only this side's part of its file.
func (h *half) writeGenerated() error {
	var dropped []hclsyntax.Node
	for _, file := range h.before.generated {
		if !source.IsConfigFile(file.Name) || path.Dir(file.Name) != "." {
			continue
		}
		wanted := h.withOwnState(h.Halves[h.side].Generated[file.Name])
		isOwn := file.File == h.before.File
		if h.isUnchanged(file, wanted) || (!isOwn && h.canInherit(file, wanted)) {
			continue
		}
		if slices.Contains(h.before.varying, file.Name) {
			return h.refuse("the generated file %s must be divided, and only a run can tell what it holds", file.Name)
		}
		written, block, err := h.generateBlock(file)
		switch {
		case err != nil:
			return err
		case wanted == nil && isOwn && h.side == graph.New:
			dropped = append(dropped, block)
		default:
			if err := h.writeBlock(file, written, block, string(wanted)); err != nil {
				return err
			}
		}
	}
	h.editor.Filter(nil, func(item hclsyntax.Node) bool { return !slices.Contains(dropped, item) })
	return nil
}

func (h *half) contentOf(file terragrunt.GeneratedFile) []byte {
	content, _ := h.before.Tree.ReadFile(path.Join(h.Module(), file.Name))
	return content
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

func (h *half) isUnchanged(file terragrunt.GeneratedFile, wanted []byte) bool {
	return withoutSpaces(string(wanted)) == withoutSpaces(string(h.contentOf(file)))
}

// canInherit reports whether a side can live with the whole of a shared file, because all that
// it does not need is providers which init finds unaided, and whose arguments it can work out.
func (h *half) canInherit(file terragrunt.GeneratedFile, wanted []byte) bool {
	original := withoutSpaces(string(h.contentOf(file)))
	for line := range bytes.Lines(wanted) {
		if !strings.Contains(original, withoutSpaces(string(line))) {
			return false
		}
	}
	root := h.graph.Root
	isInFile := func(d model.Declaration) bool { return path.Base(d.File.Name) == file.Name }
	for _, n := range root.Nodes {
		isHere := slices.ContainsFunc(n.Declarations, isInFile)
		lacksTarget := func(r *graph.Reference) bool { return r.Target != nil && !r.Target.On(h.side) }
		switch {
		case !isHere || n.On(h.side):
		case n.Kind != graph.Provider || slices.ContainsFunc(n.References, lacksTarget):
			return false
		case !slices.Contains([]string{"", "hashicorp"}, root.Config().Source(n.Block().Labels[0]).Namespace):
			return false
		}
	}
	return true
}

// generateBlock finds the block that writes a file.
func (h *half) generateBlock(file terragrunt.GeneratedFile) (*hcledit.File, *hclsyntax.Block, error) {
	written := h.editor.File
	if _, isIncluded := h.includeOf(file.File); isIncluded {
		var err error
		if written, err = h.parse(file.File); err != nil {
			return nil, nil, err
		}
	}
	for _, block := range hcledit.Blocks(written.Body, "generate") {
		if slices.Equal(block.Labels, []string{file.Label}) && block.Body.Attributes["contents"] != nil {
			return written, block, nil
		}
	}
	return nil, nil, h.refuse("the generated file %s must be divided; write it as a generate block, "+
		"in the unit or in a file that it includes", file.Name)
}

// writeBlock edits the unit's own block, or overrides an included one.
func (h *half) writeBlock(
	file terragrunt.GeneratedFile, written *hcledit.File, block *hclsyntax.Block, wanted string,
) error {
	isOwn := file.File == h.before.File
	if !isOwn {
		// In a shallow merge, Terragrunt refuses two blocks of one label.
		h.setOnInclude(file.File, "merge_strategy", `"deep"`)
	}
	ifExists := "overwrite_terragrunt"
	if hcledit.ConstantArgument(block.Body, "if_exists") == "overwrite" {
		ifExists = "overwrite"
	}
	start := fmt.Sprintf("generate %s {\npath = %s\nif_exists = %q\n",
		hcledit.Quote(file.Label), hcledit.Quote(file.Name), ifExists)
	if wanted == "" {
		disabled := start + "contents = \"\"\n\n# This unit needs none of it, and an earlier run may have left it behind.\n" +
			"disable = true\nif_disabled = \"remove_terragrunt\"\n}"
		if isOwn {
			h.editor.Replace(block.Range(), strings.TrimSpace(string(hcledit.Format(disabled))))
		} else {
			h.insert(disabled)
		}
		return nil
	}
	contents, err := h.contents(file, written, block.Body.Attributes["contents"].Expr, wanted)
	switch {
	case err != nil:
		return err
	case isOwn:
		h.editor.Set(block, "contents", contents)
	default:
		h.insert("# This takes the place of the included block, with what this unit needs of it.\n" +
			start + "contents = " + contents + "\n}")
	}
	return nil
}

// contents returns an expression for the wanted code, in the form that the original has.
func (h *half) contents(
	file terragrunt.GeneratedFile, written *hcledit.File, original hclsyntax.Expression, wanted string,
) (string, error) {
	call, _ := original.(*hclsyntax.FunctionCallExpr)
	if call == nil || call.Name != "templatefile" || len(call.Args) != 2 {
		spell := func(s terragrunt.Stretch) (string, bool) { return h.inOwnFile(s.Expr, s.File) }
		text, err := h.template(file, wanted, spell)
		return heredoc(text, written.Text(original.Range())), err
	}
	variables, ok := h.inOwnFile(written.Text(call.Args[1].Range()), file.File)
	if !ok {
		return "", h.refuse("the variables of the template for %s cannot be given in the unit's own file", file.Name)
	}
	text, err := h.template(file, wanted, func(s terragrunt.Stretch) (string, bool) {
		return s.Expr, s.Expr != "" && path.Ext(s.File) != ".hcl" && usesOnly(s.Expr, call.Args[1])
	})
	name := file.Name + ".tftpl"
	h.changes.Write(path.Join(h.dir(), name), []byte(text))
	return fmt.Sprintf(`templatefile("${get_terragrunt_dir()}/%s", %s)`, hcledit.Escape(name), variables), err
}

// usesOnly reports whether an expression in a template refers to none but the template's variables.
func usesOnly(expr string, variables hclsyntax.Expression) bool {
	parsed, err := hcledit.Parse("", []byte("value = ("+expr+"\n)"))
	if _, isWrittenOut := variables.(*hclsyntax.ObjectConsExpr); err != nil || !isWrittenOut {
		return err == nil
	}
	for _, traversal := range parsed.Body.Attributes["value"].Expr.Variables() {
		if hcledit.ObjectItem(variables, traversal.RootName()) == nil {
			return false
		}
	}
	return true
}

// heredoc keeps the marker and the indentation of the original, if that is one.
func heredoc(text, original string) string {
	opening := "<<-EOF"
	indent := "    "
	closing := "  EOF"
	if lines := strings.Split(strings.TrimRight(original, "\n"), "\n"); strings.HasPrefix(original, "<<") {
		opening = lines[0]
		indent = ""
		closing = lines[len(lines)-1]
		if strings.HasPrefix(opening, "<<-") {
			indent = lines[1][:len(lines[1])-len(strings.TrimLeft(lines[1], " \t"))]
		}
	}
	marker := strings.TrimSpace(closing)
	unused := hcledit.Unique(marker, func(word string) bool { return strings.Contains(text, word) })
	var body strings.Builder
	for line := range strings.Lines(strings.TrimRight(text, "\n") + "\n") {
		if line != "\n" {
			body.WriteString(indent)
		}
		body.WriteString(line)
	}
	return strings.Replace(opening, marker, unused, 1) + "\n" + body.String() + strings.Replace(closing, marker, unused, 1)
}
