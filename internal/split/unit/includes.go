package unit

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/terragrunt"
)

// An included file serves other units too, so it is never edited. What must differ is written
// again in the unit's own file.

func (h *half) includeOf(file string) (terragrunt.Include, bool) {
	i := slices.IndexFunc(h.before.Includes, func(include terragrunt.Include) bool { return include.File == file })
	if i < 0 {
		return terragrunt.Include{}, false
	}
	return h.before.Includes[i], true
}

// setOnInclude gives an argument to the block that includes a file.
func (h *half) setOnInclude(file, name, value string) {
	if h.includeSettings[file] == nil {
		h.includeSettings[file] = map[string]string{}
	}
	h.includeSettings[file][name] = value
}

func (h *half) writeIncludes() {
	for _, include := range h.before.Includes {
		settings := h.includeSettings[include.File]
		for _, block := range hcledit.Blocks(h.editor.Body, "include") {
			for _, name := range slices.Sorted(maps.Keys(settings)) {
				if strings.Join(block.Labels, "") == include.Label {
					h.editor.Set(block, name, settings[name])
				}
			}
		}
	}
}

var (
	// fileNames are those that an expression can refer to, unless it is in a loop or a template.
	fileNames = []string{"local", "dependency", "include", "feature", "values"}
	// includeFunctions mean the file that they are written in, and elsewhere take its label.
	includeFunctions = []string{"get_parent_terragrunt_dir", "path_relative_to_include", "path_relative_from_include"}
)

// inOwnFile spells an expression so that it means in the unit's own file what it does where it is written.
func (h *half) inOwnFile(expr, file string) (string, bool) {
	parsed, err := hcledit.Parse(file, []byte("value = ("+expr+"\n)"))
	include, isIncluded := h.includeOf(file)
	if err != nil || expr == "" || (!isIncluded && file != h.before.File) {
		return "", false
	}
	value := parsed.Body.Attributes["value"].Expr.(*hclsyntax.ParenthesesExpr).Expression
	editor := parsed.Edit()
	for _, traversal := range value.Variables() {
		if !slices.Contains(fileNames, traversal.RootName()) {
			return "", false
		}
		if isIncluded && traversal.RootName() == "local" {
			editor.Replace(traversal[0].SourceRange(), strings.TrimSuffix("include."+include.Label, ".")+".locals")
			h.setOnInclude(file, "expose", "true")
		}
	}
	_ = hclsyntax.VisitAll(value, func(node hclsyntax.Node) hcl.Diagnostics {
		call, isCall := node.(*hclsyntax.FunctionCallExpr)
		if isCall && isIncluded && len(h.before.Includes) > 1 && slices.Contains(includeFunctions, call.Name) {
			editor.Replace(call.Range(), call.Name+"("+hcledit.Quote(include.Label)+")")
		}
		return nil
	})
	return editor.Edited(value.Range()), true
}
