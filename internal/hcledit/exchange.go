package hcledit

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var trailingComma = regexp.MustCompile(`^[ \t]*,?[ \t]*`)

// Exchange takes items out of a block or an object, and puts lines where the first of
// them was. Unlike Filter, it keeps every comment.
func (e *Editor) Exchange(items []hcl.Range, lines string) {
	for i, item := range e.joinNeighbours(items) {
		start := e.lineStart(item.Start.Byte)
		end := e.afterComma(item)
		endsLine := end == len(e.text) || e.text[end] == '\n'
		switch {
		case i == 0 && lines != "":
			e.edits = append(e.edits, edit{start, end, e.onOwnLines(start, end, lines)})
		case e.startsLine(start) && endsLine:
			e.edits = append(e.edits, edit{start, min(end+1, len(e.text)), ""})
		default:
			e.edits = append(e.edits, edit{item.Start.Byte, end, ""})
		}
	}
}

// joinNeighbours makes one range of items that follow each other on a line.
func (f *File) joinNeighbours(items []hcl.Range) (joined []hcl.Range) {
	for _, item := range items {
		last := len(joined) - 1
		if last >= 0 && f.afterComma(joined[last]) == item.Start.Byte {
			joined[last].End = item.End
		} else {
			joined = append(joined, item)
		}
	}
	return joined
}

func (f *File) afterComma(item hcl.Range) int {
	return item.End.Byte + len(trailingComma.Find(f.text[item.End.Byte:]))
}

// AddItems puts lines at the end of an object.
func (e *Editor) AddItems(object hcl.Range, lines string) {
	brace := object.End.Byte - 1
	start := e.lineStart(brace)
	if e.startsLine(start) {
		e.insert(start, indented(lines, e.indentAt(brace)+"  ")+"\n")
		return
	}
	e.edits = append(e.edits, edit{start, brace, e.onOwnLines(start, brace, lines)})
}

// onOwnLines lays lines out to take the place of a part, with a line break towards any code beside it.
func (f *File) onOwnLines(start, end int, lines string) string {
	outer := f.indentAt(start)
	text := indented(lines, outer)
	if !f.startsLine(start) {
		text = "\n" + indented(lines, outer+"  ")
	}
	rest := f.text[end:]
	switch {
	case len(rest) == 0 || rest[0] == '\n':
		return text
	case rest[0] == '#' || bytes.HasPrefix(rest, []byte("//")):
		return text + " "
	case rest[0] == '}' || f.startsLine(start):
		return text + "\n" + outer
	}
	return text + "\n" + outer + "  "
}

func (f *File) startsLine(offset int) bool { return offset == 0 || f.text[offset-1] == '\n' }

// indentAt returns the indentation of the line that holds an offset.
func (f *File) indentAt(offset int) string {
	line := f.text[bytes.LastIndexByte(f.text[:offset], '\n')+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func indented(lines, indent string) string {
	var all []string
	for line := range strings.Lines(string(Format(lines))) {
		all = append(all, strings.TrimRight(indent+line, " \t\n"))
	}
	return strings.Join(all, "\n")
}

// RemoveBlock takes a block out of the top level of the file, with one blank line beside it.
func (e *Editor) RemoveBlock(block *hclsyntax.Block) {
	start := block.Range().Start.Byte
	end := min(block.Range().End.Byte+1, len(e.text))
	switch {
	case !bytes.HasSuffix(e.text[:end], lf):
		end = block.Range().End.Byte
	case bytes.HasPrefix(e.text[end:], lf):
		end++
	case bytes.HasSuffix(e.text[:start], []byte("\n\n")):
		start--
	}
	e.edits = append(e.edits, edit{start, end, ""})
}
