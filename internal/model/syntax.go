package model

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/hcledit"
)

// Syntax is a module as it is written. Its paths start from the top of the tree.
type Syntax struct {
	Dir string
	// Files are in the order in which they apply, so override files come last.
	Files []*hcledit.File
	// Declarations are in the order of Files.
	Declarations []Declaration
	// Uneditable says why Files lacks one of the module's files. It is empty if none is missing.
	Uneditable string
	// Origin returns where a line of one of the files is written, which differs for code that is copied or generated.
	Origin func(file string, line int) finding.Position
}

// Declaration is a top-level block, a backend or cloud block, or one local value.
type Declaration struct {
	// Type is the block's type, and "locals" for a local value.
	Type string
	// Name is its address in the module, such as var.region, data.aws_eks_cluster.main or
	// provider.kubernetes.east. A block that has no address is named by its type.
	Name string
	File *hcledit.File
	// Node is a block, or the attribute of a local value.
	Node hclsyntax.Node
}

// Block returns the declaration's block, or nil for a local value.
func (d Declaration) Block() *hclsyntax.Block {
	block, _ := d.Node.(*hclsyntax.Block)
	return block
}

// Named returns the declarations with a name. Those after the first override it.
func (s *Syntax) Named(name string) []Declaration {
	return slices.DeleteFunc(slices.Clone(s.Declarations), func(d Declaration) bool { return d.Name != name })
}
