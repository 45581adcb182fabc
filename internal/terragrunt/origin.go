package terragrunt

import (
	"cmp"
	"path"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/tree"
)

// origin points the files of a root module, in the folder dir of a tree, at the
// places in the repository where they were written.
func (r *reading) origin(a *Assembly, files *tree.Tree, dir string) tree.Origin {
	return func(copied finding.Position) finding.Position {
		written := r.written(a, files, dir, copied)
		if b, isPlaced := r.placed[r.unit]; isPlaced && !r.checkout.Has(written.File) {
			// The stack's template was fetched.
			return r.place(r.stackFile(b.file).Term(b.Body["source"]))
		}
		return written
	}
}

func (r *reading) written(a *Assembly, files *tree.Tree, dir string, copied finding.Position) finding.Position {
	inner := tree.Relative(dir, copied.File)
	if file, ok := a.generated[inner]; ok {
		line := copied.Line
		if content, _ := files.ReadFile(copied.File); isSigned(content) {
			line--
		}
		return cmp.Or(file.lines[line], file.start)
	}
	if own := r.original(path.Join(r.unit, inner)); tree.Holds(dir, copied.File) && r.checkout.Has(own) {
		return finding.Position{File: own, Line: copied.Line}
	}
	if inModule := path.Join(a.Module, inner); a.Module != "" && r.checkout.Has(inModule) {
		return finding.Position{File: inModule, Line: copied.Line}
	}
	if _, isCached := UnitOf(copied.File); !isCached && r.checkout.Has(copied.File) {
		return copied
	}
	return cmp.Or(a.source.position, r.place(nil))
}
