package unit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/split/rewrite"
	"github.com/plangate/plangate/internal/tree"
)

// Moved names the outputs that leave each unit which is split, by its folder.
type Moved map[string][]string

// use is a dependency's label in one file, which several units may include.
type use struct{ file, label string }

// targets is what a use stands for in each unit that has the file.
type targets struct {
	dirs []string
	// blocks are the files in which the dependency block is written.
	blocks []string
}

// RepointReaders has each unit that depends on an output which moves read it from the new unit.
func RepointReaders(repository *repo.Repository, work *tree.WorkTree, patch *rewrite.Patch, moved Moved) error {
	if len(slices.Concat(slices.Collect(maps.Values(moved))...)) == 0 {
		return nil
	}
	after := repository.After(patch.Changes)
	uses, err := findUses(after)
	if err != nil {
		return err
	}
	r := repointer{patch: patch, work: work, after: after, editors: map[string]*hcledit.Editor{}}
	inOrder := func(a, b use) int { return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.label, b.label)) }
	for _, at := range slices.SortedFunc(maps.Keys(uses), inOrder) {
		r.repoint(at, uses[at], moved)
	}
	for name, editor := range r.editors {
		if editor != nil && editor.Changed() {
			patch.Changes.Write(name, editor.Bytes())
		}
	}
	return nil
}

func findUses(repository *repo.Repository) (map[use]*targets, error) {
	roots, err := repository.Roots()
	uses := map[use]*targets{}
	for _, root := range roots {
		if !root.Units.IsUnit(root.Dir) {
			continue
		}
		unit, err := root.Units.Read(root.Dir, nil)
		if err != nil {
			continue
		}
		outline := unit.Outline()
		files := []string{outline.File}
		for _, include := range outline.Includes {
			files = append(files, include.File)
		}
		for _, d := range outline.Dependencies {
			for _, file := range files {
				at := use{file, d.Label}
				if uses[at] == nil {
					uses[at] = &targets{}
				}
				uses[at].dirs = append(uses[at].dirs, d.Dir)
				uses[at].blocks = append(uses[at].blocks, d.File)
			}
		}
	}
	return uses, err
}

type repointer struct {
	patch *rewrite.Patch
	work  *tree.WorkTree
	after *repo.Repository
	// editors holds nil for a file that cannot be edited.
	editors map[string]*hcledit.Editor
}

func (r repointer) edit(name string) *hcledit.Editor {
	if _, isOpen := r.editors[name]; !isOpen {
		r.editors[name] = nil
		content, _ := r.after.ReadFile(name)
		if file, err := hcledit.Parse(name, content); err == nil {
			r.editors[name] = file.Edit()
		}
	}
	return r.editors[name]
}

// repoint edits the references in one file. That is safe only where the output moves for every unit that has the file.
func (r repointer) repoint(at use, found *targets, moved Moved) {
	var anywhere []string
	for _, dir := range found.dirs {
		anywhere = append(anywhere, moved[dir]...)
	}
	editor := r.edit(at.file)
	if len(anywhere) == 0 || editor == nil {
		return
	}
	references, outputs := movedReferences(editor.Body, at.label, anywhere)
	if len(references) == 0 {
		return
	}
	staysSomewhere := func(dir string) bool {
		return slices.ContainsFunc(outputs, func(output string) bool { return !slices.Contains(moved[dir], output) })
	}
	canEdit := !r.work.Private(at.file) && !slices.ContainsFunc(found.dirs, staysSomewhere) && r.addTwin(at, found.blocks)
	r.patch.Readers = append(r.patch.Readers, rewrite.Reader{
		Position: hcledit.Position(references[0].SourceRange()), Address: "dependency." + at.label,
		Outputs: outputs, IsRepointed: canEdit,
	})
	for _, reference := range references {
		old := "dependency." + at.label
		twin := old + "_" + rewrite.Suffix
		switch {
		case !canEdit:
		case len(reference) > 3:
			editor.Replace(reference[:2].SourceRange(), twin)
		default:
			editor.Replace(reference.SourceRange(), fmt.Sprintf("merge(%s.outputs, %s.outputs)", old, twin))
		}
	}
}

// movedReferences lists the references to those of a dependency's outputs that move, or to all of its outputs.
func movedReferences(body *hclsyntax.Body, label string, moved []string) ([]hcl.Traversal, []string) {
	var references []hcl.Traversal
	var outputs []string
	for _, traversal := range traversalsIn(body) {
		steps := addr.PathOf(traversal)
		if len(steps) < 3 || !slices.Equal(steps[:3], addr.Path{"dependency", addr.Step(label), "outputs"}) {
			continue
		}
		if len(steps) == 3 {
			references = append(references, traversal)
			outputs = append(outputs, moved...)
		} else if slices.Contains(moved, string(steps[3])) {
			references = append(references, traversal)
			outputs = append(outputs, string(steps[3]))
		}
	}
	slices.SortFunc(references, func(a, b hcl.Traversal) int {
		return cmp.Compare(a.SourceRange().Start.Byte, b.SourceRange().Start.Byte)
	})
	return references, slices.Compact(slices.Sorted(slices.Values(outputs)))
}

// addTwin gives the dependency's block a copy for the new unit. It fails unless the block is in the file that uses it.
func (r repointer) addTwin(at use, files []string) bool {
	isOnlyHere := !slices.ContainsFunc(files, func(file string) bool { return file != at.file })
	editor := r.edit(at.file)
	for _, block := range hcledit.Blocks(editor.Body, "dependency") {
		location := block.Body.Attributes["config_path"]
		if !isOnlyHere || !slices.Equal(block.Labels, []string{at.label}) || location == nil {
			continue
		}
		draft := editor.Edit()
		draft.Replace(block.LabelRanges[0], hcledit.Quote(at.label+"_"+rewrite.Suffix))
		draft.Replace(location.Expr.Range(), rewrite.Beside(editor.Text(location.Expr.Range())))
		end := block.Range()
		end.Start = end.End
		editor.Replace(end, "\n\n# The outputs that moved to the workloads' unit.\n"+draft.Edited(block.Range()))
		return true
	}
	return false
}
