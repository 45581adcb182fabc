// Package hcledit changes parts of an HCL file and leaves the rest of it, comments
// included, as its author wrote it.
package hcledit

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

var (
	byteOrderMark = []byte("\xef\xbb\xbf")
	lf            = []byte("\n")
	crlf          = []byte("\r\n")
)

// File is a parsed file. It never changes; an Editor makes the new content.
type File struct {
	Name string
	Body *hclsyntax.Body
	// text has no byte order mark, and plain line ends if the file had CRLF throughout.
	text            []byte
	hasCRLF, hasBOM bool
}

// Parse reads a file. An error gives a position and never quotes the content.
func Parse(name string, content []byte) (*File, error) {
	f := &File{Name: name}
	f.text, f.hasBOM = bytes.CutPrefix(content, byteOrderMark)
	lines := bytes.Count(f.text, lf)
	f.hasCRLF = lines > 0 && lines == bytes.Count(f.text, crlf)
	if f.hasCRLF {
		f.text = bytes.ReplaceAll(f.text, crlf, lf)
	}
	parsed, diagnostics := hclsyntax.ParseConfig(f.text, name, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, fmt.Errorf("%s: %s", Position(*diagnostics[0].Subject), diagnostics[0].Summary)
	}
	f.Body = parsed.Body.(*hclsyntax.Body)
	return f, nil
}

// Text returns a part of the file.
func (f *File) Text(part hcl.Range) string { return string(part.SliceBytes(f.text)) }

// Position gives file:line.
func Position(part hcl.Range) string { return fmt.Sprintf("%s:%d", part.Filename, part.Start.Line) }

// Quote returns a string literal.
func Quote(s string) string { return string(hclwrite.TokensForValue(cty.StringVal(s)).Bytes()) }

// Escape returns text as it is written between the quotes of a string.
func Escape(s string) string {
	quoted := Quote(s)
	return quoted[1 : len(quoted)-1]
}

// Unique returns a name for something new, with a number after it if it is taken.
func Unique(name string, isTaken func(string) bool) string {
	candidate := name
	for n := 2; isTaken(candidate); n++ {
		candidate = name + "_" + strconv.Itoa(n)
	}
	return candidate
}

// Attributes lists a body's attributes in the order in which they are written.
func Attributes(body *hclsyntax.Body) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(body.Attributes), func(a, b *hclsyntax.Attribute) int {
		return cmp.Compare(a.SrcRange.Start.Byte, b.SrcRange.Start.Byte)
	})
}

// Blocks lists a body's blocks of one type.
func Blocks(body *hclsyntax.Body, blockType string) []*hclsyntax.Block {
	return slices.DeleteFunc(slices.Clone(body.Blocks), func(b *hclsyntax.Block) bool { return b.Type != blockType })
}

// Constant returns an expression's value as text, or nothing if it is not a constant.
func Constant(expr hcl.Expression) string {
	value, diagnostics := expr.Value(nil)
	switch {
	case diagnostics.HasErrors() || value.IsNull() || !value.IsKnown():
		return ""
	case value.Type() == cty.Bool:
		return fmt.Sprint(value.True())
	case value.Type() == cty.String:
		return value.AsString()
	}
	return ""
}

// ConstantArgument returns the constant value of a body's argument, or "".
func ConstantArgument(body *hclsyntax.Body, name string) string {
	if attribute := body.Attributes[name]; attribute != nil {
		return Constant(attribute.Expr)
	}
	return ""
}

// ObjectItem returns the value that an object constructor gives a key, or nil.
func ObjectItem(object hcl.Expression, key string) hcl.Expression {
	items, _ := hcl.ExprMap(object)
	for _, item := range items {
		if Constant(item.Key) == key {
			return item.Value
		}
	}
	return nil
}

// Editor collects changes to a file. A change inside a part that another change
// replaces is dropped.
type Editor struct {
	*File
	edits    []edit
	appended []string
	// opened holds the blocks that were on one line before Add.
	opened []*hclsyntax.Block
}

type edit struct {
	start, end int
	text       string
}

func (e edit) isInsertion() bool { return e.start == e.end }

// Edit returns an editor with no changes yet.
func (f *File) Edit() *Editor { return &Editor{File: f} }

// Editors holds one editor for each file that is being changed.
type Editors map[*File]*Editor

// Of returns the file's editor.
func (all Editors) Of(file *File) *Editor {
	if all[file] == nil {
		all[file] = file.Edit()
	}
	return all[file]
}

// Changed reports whether there is any change.
func (e *Editor) Changed() bool { return len(e.edits)+len(e.appended) > 0 }

// Replace puts text in place of a part.
func (e *Editor) Replace(part hcl.Range, text string) {
	if e.Text(part) != text {
		e.edits = append(e.edits, edit{part.Start.Byte, part.End.Byte, text})
	}
}

// Append adds blocks at the end of the file.
func (e *Editor) Append(blocks string) {
	e.appended = append(e.appended, strings.TrimSpace(string(hclwrite.Format([]byte(blocks)))))
}

// Add puts lines at the end of a block.
func (e *Editor) Add(block *hclsyntax.Block, lines string) {
	open := block.OpenBraceRange
	end := block.CloseBraceRange.Start
	if open.Start.Line == end.Line {
		if !slices.Contains(e.opened, block) {
			e.opened = append(e.opened, block)
			e.insert(open.End.Byte, "\n")
			if len(block.Body.Attributes) > 0 {
				e.edits = append(e.edits, edit{e.lineStart(end.Byte), end.Byte, "\n"})
			}
		}
		e.insert(end.Byte, lines+"\n")
		return
	}
	indent := strings.Repeat(" ", end.Column+1)
	var added strings.Builder
	for line := range strings.SplitSeq(lines, "\n") {
		added.WriteString(strings.TrimRight(indent+line, " ") + "\n")
	}
	e.insert(e.lineStart(end.Byte), added.String())
}

// Set gives a block's attribute a value, adding the attribute if need be.
func (e *Editor) Set(block *hclsyntax.Block, name, value string) {
	if attribute := block.Body.Attributes[name]; attribute != nil {
		e.Replace(attribute.Expr.Range(), value)
	} else {
		e.Add(block, name+" = "+value)
	}
}

func (e *Editor) insert(at int, text string) { e.edits = append(e.edits, edit{at, at, text}) }

// Edited returns a part of the file with the changes inside it.
func (e *Editor) Edited(part hcl.Range) string {
	return string(e.apply(part.Start.Byte, part.End.Byte))
}

func (e *Editor) apply(start, end int) []byte {
	slices.SortStableFunc(e.edits, compareEdits)
	var result []byte
	for _, change := range e.edits {
		if change.start >= start && change.end <= end {
			result = append(result, e.text[start:change.start]...)
			result = append(result, change.text...)
			start = change.end
		}
	}
	return append(result, e.text[start:end]...)
}

// compareEdits orders edits by their start. At the same offset, an insertion comes
// before a replacement, and an outer part before an inner one.
func compareEdits(a, b edit) int {
	switch {
	case a.start != b.start:
		return cmp.Compare(a.start, b.start)
	case a.isInsertion() || b.isInsertion():
		return cmp.Compare(a.end, b.end)
	}
	return cmp.Compare(b.end, a.end)
}

// Bytes returns the changed file, with the line ends that it had. It is formatted
// if it was before, so that a patch touches no line without need.
func (e *Editor) Bytes() []byte {
	result := e.apply(0, len(e.text))
	for _, blocks := range e.appended {
		result = bytes.TrimRight(result, " \n")
		if len(result) > 0 {
			result = append(result, "\n\n"...)
		}
		result = append(result, blocks+"\n"...)
	}
	if e.Changed() && bytes.Equal(hclwrite.Format(e.text), e.text) {
		result = hclwrite.Format(result)
	}
	if e.hasCRLF {
		result = bytes.ReplaceAll(result, lf, crlf)
	}
	if e.hasBOM {
		result = slices.Concat(byteOrderMark, result)
	}
	return result
}

// Format lays blocks out as terraform fmt does, as the content of a file.
func Format(blocks string) []byte { return hclwrite.Format([]byte(strings.TrimSpace(blocks) + "\n")) }
