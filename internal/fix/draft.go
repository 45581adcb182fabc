package fix

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// draft collects the edits of one fix.
type draft struct {
	files *tree.Tree
	// editors is keyed by a file's real path.
	editors   map[string]*hcledit.Editor
	generated []*generated
	notes     []string
	// labels holds the addresses of the blocks that it adds.
	labels []string
}

func newDraft(files *tree.Tree) *draft {
	return &draft{files: files, editors: map[string]*hcledit.Editor{}}
}

// written is a declaration where its author wrote it, which for generated code is inside a template.
type written struct {
	*hcledit.Editor
	node hclsyntax.Node
	// path is that of the file in the repository which holds the code, or its template.
	path string
}

func (w written) block() *hclsyntax.Block { return w.node.(*hclsyntax.Block) }

func (d *draft) open(syntax *model.Syntax, declaration model.Declaration) (written, error) {
	place := syntax.Origin(declaration.File.Name, declaration.Node.Range().Start.Line)
	name, _, err := d.files.Resolve(place.File)
	if err != nil {
		return written{}, refuse("%s is not written in this repository", text.Span(declaration.Name))
	}
	content, err := d.files.ReadFile(name)
	if err != nil {
		return written{}, refusal(err.Error())
	}
	if !bytes.Equal(content, declaration.File.Edit().Bytes()) {
		return d.openGenerated(name, content, place.Line, declaration)
	}
	if d.editors[name] == nil {
		d.editors[name] = declaration.File.Edit()
	}
	return written{d.editors[name], declaration.Node, name}, nil
}

func (d *draft) note(note string) { d.notes = append(d.notes, note) }

// label returns a name for a new block that nothing in the module has.
func (s *site) label(kind, wanted string) string {
	label := hcledit.Unique(wanted, func(label string) bool {
		address := kind + "." + label
		return len(s.syntax().Named(address)) > 0 || slices.Contains(s.labels, address)
	})
	s.labels = append(s.labels, kind+"."+label)
	return label
}

func (d *draft) changes() tree.Changes {
	changes := tree.Changes{}
	for _, g := range d.generated {
		if g.code.Changed() {
			g.save(changes)
		}
	}
	for name, editor := range d.editors {
		if editor.Changed() {
			changes.Write(name, editor.Bytes())
		}
	}
	return changes
}
