package source

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/tree"
)

// syntaxOf parses a module's files again on first use. The syntax that is evaluated cannot serve
// a rewrite: it is metered, and all copies of a file share it, with the first one's name.
func syntaxOf(files *tree.Tree, dir string, names []string) func() *model.Syntax {
	return sync.OnceValue(func() *model.Syntax {
		syntax := &model.Syntax{Dir: dir, Origin: files.Origin}
		ordinary := slices.DeleteFunc(slices.Clone(names), IsOverrideFile)
		overrides := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !IsOverrideFile(name) })
		for _, name := range slices.Concat(ordinary, overrides) {
			file, err := editable(files, name)
			if err != nil {
				syntax.Uneditable = err.Error()
				continue
			}
			syntax.Files = append(syntax.Files, file)
			for _, block := range file.Body.Blocks {
				syntax.Declarations = append(syntax.Declarations, declarations(file, block)...)
			}
		}
		return syntax
	})
}

func editable(files *tree.Tree, name string) (*hcledit.File, error) {
	switch {
	case path.Ext(name) == ".json":
		return nil, fmt.Errorf("%s is in JSON syntax; convert it to HCL", name)
	case isTofu(name) && files.Has(strings.TrimSuffix(name, ".tofu")+".tf"):
		return nil, fmt.Errorf("%s has a .tf file of the same name; keep one of the two", name)
	}
	content, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return hcledit.Parse(name, content)
}

func declarations(file *hcledit.File, block *hclsyntax.Block) []model.Declaration {
	var all []model.Declaration
	if block.Type == "locals" {
		for _, local := range hcledit.Attributes(block.Body) {
			all = append(all, model.Declaration{Type: block.Type, Name: "local." + local.Name, File: file, Node: local})
		}
		return all
	}
	all = append(all, model.Declaration{Type: block.Type, Name: addressOf(block), File: file, Node: block})
	for _, inner := range block.Body.Blocks {
		isBackend := inner.Type == "backend" || inner.Type == "cloud"
		if block.Type == "terraform" && isBackend {
			all = append(all, model.Declaration{Type: inner.Type, Name: "backend", File: file, Node: inner})
		}
	}
	return all
}

func addressOf(block *hclsyntax.Block) string {
	labels := strings.Join(block.Labels, ".")
	switch {
	case labels == "":
		return block.Type
	case block.Type == "resource":
		return labels
	case block.Type == "variable":
		return "var." + labels
	case block.Type == "provider":
		labels = addr.ProviderRef{Name: labels, Alias: hcledit.ConstantArgument(block.Body, "alias")}.String()
	}
	return block.Type + "." + labels
}
