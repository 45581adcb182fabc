package terragrunt

import (
	"bytes"
	"path"
	"sync"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/tree"
)

// origin points the files of a root module, in the folder dir of a tree, at the
// places in the repository where they were written.
func (r *Reader) origin(a *Assembly, unit string, files *tree.Tree, dir string) tree.Origin {
	lines := &lineFinder{copies: files, originals: r.checkout.Tree}
	return func(copied finding.Position) finding.Position {
		inner := tree.Relative(dir, copied.File)
		if file, ok := a.generated[inner]; ok {
			return lines.find(copied, file.origin)
		}
		_, isInside := tree.Within(dir, copied.File)
		if own := path.Join(unit, inner); isInside && r.checkout.Has(own) {
			return finding.Position{File: own, Line: copied.Line}
		}
		if inModule := path.Join(a.Module, inner); a.Module != "" && r.checkout.Has(inModule) {
			return finding.Position{File: inModule, Line: copied.Line}
		}
		if _, isCached := UnitOf(copied.File); !isCached && r.checkout.Has(copied.File) {
			return copied
		}
		if a.HasSource {
			return a.source.position
		}
		return finding.Position{File: r.configIn(unit)}
	}
}

// lineFinder finds a generated line in the code that generated it. Templates can
// add and drop lines, so it goes by the line's text and not by its number.
type lineFinder struct {
	copies, originals *tree.Tree
	// found is keyed by the generated file, and has the original of each of its lines.
	found sync.Map
}

func (f *lineFinder) find(copied, start finding.Position) finding.Position {
	known, ok := f.found.Load(copied.File)
	if !ok {
		known, _ = f.found.LoadOrStore(copied.File, f.match(copied.File, start))
	}
	if line := known.(map[int]int)[copied.Line]; line != 0 {
		start.Line = line
	}
	return start
}

// match pairs the nth line of each text in the copy with the nth in the original.
func (f *lineFinder) match(copied string, start finding.Position) map[int]int {
	unmatched := map[string][]int{}
	for i, line := range linesOf(f.originals, start.File) {
		if i+1 >= start.Line {
			unmatched[line] = append(unmatched[line], i+1)
		}
	}
	matches := map[int]int{}
	for i, line := range linesOf(f.copies, copied) {
		if numbers := unmatched[line]; len(numbers) > 0 {
			matches[i+1] = numbers[0]
			unmatched[line] = numbers[1:]
		}
	}
	return matches
}

// linesOf returns a file's lines without their spaces, which Terragrunt reformats.
func linesOf(files *tree.Tree, name string) []string {
	content, _ := files.ReadFile(name)
	var lines []string
	for line := range bytes.Lines(content) {
		lines = append(lines, string(withoutSpaces(line)))
	}
	return lines
}

func withoutSpaces(content []byte) []byte { return bytes.Join(bytes.Fields(content), nil) }
