package hcledit

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Keep says whether an attribute or a block remains.
type Keep func(hclsyntax.Node) bool

// Filter removes the attributes and blocks that are not kept from a block, or from
// the file if the block is nil. It returns how many remain.
//
// A comment directly above an item goes with it. One that is set off by a blank
// line is a heading, and remains as long as anything under it does.
func (e *Editor) Filter(block *hclsyntax.Block, keep Keep) int {
	body := e.Body
	inside := span{0, len(e.text)}
	if block != nil {
		body = block.Body
		inside = span{block.OpenBraceRange.End.Byte, block.CloseBraceRange.Start.Byte}
	}
	var items []segment
	add := func(node hclsyntax.Node) { items = append(items, itemAt(node.Range(), keep(node))) }
	for _, attribute := range Attributes(body) {
		add(attribute)
	}
	for _, inner := range body.Blocks {
		add(inner)
	}
	slices.SortFunc(items, func(a, b segment) int { return cmp.Compare(a.start, b.start) })
	kept := countKept(items)
	switch {
	case kept == len(items):
	case block == nil:
		e.removeLines(inside, items)
	case block.OpenBraceRange.Start.Line == block.CloseBraceRange.Start.Line:
		e.edits = append(e.edits, edit{inside.start, inside.end, ""})
	default:
		e.removeLines(span{e.lineEnd(inside.start), e.lineStart(inside.end)}, items)
	}
	return kept
}

// FilterElements removes the elements that are not kept from a list or an object,
// and returns how many remain.
func (e *Editor) FilterElements(collection hcl.Range, elements []hcl.Range, keep func(i int) bool) int {
	var (
		items []segment
		texts []string
	)
	ownLines := true
	previousLine := collection.Start.Line
	for i, element := range elements {
		items = append(items, itemAt(element, keep(i)))
		if items[i].kept {
			texts = append(texts, e.Text(element))
		}
		ownLines = ownLines && element.Start.Line > previousLine
		previousLine = element.End.Line
	}
	inside := span{collection.Start.Byte + 1, collection.End.Byte - 1}
	switch {
	case len(texts) == len(elements):
	case ownLines && collection.End.Line > previousLine:
		e.removeLines(span{e.lineEnd(inside.start), e.lineStart(inside.end)}, items)
	default:
		e.edits = append(e.edits, edit{inside.start, inside.end, strings.Join(texts, ", ")})
	}
	return len(texts)
}

type span struct{ start, end int }

// segment is a run of whole lines.
type segment struct {
	span
	kind segmentKind
	kept bool
}

type segmentKind int

const (
	item segmentKind = iota
	heading
	blank
)

func itemAt(part hcl.Range, kept bool) segment {
	return segment{span: span{part.Start.Byte, part.End.Byte}, kept: kept}
}

func countKept(segments []segment) (count int) {
	for _, s := range segments {
		if s.kept {
			count++
		}
	}
	return count
}

// removeLines removes the lines of the items that are not kept, with the comments and
// blank lines that belong to them.
func (e *Editor) removeLines(inside span, items []segment) {
	var segments []segment
	at := inside.start
	for _, it := range items {
		it.span = span{max(at, e.lineStart(it.start)), e.lineEnd(it.end)}
		gap := e.splitGap(span{at, it.start})
		if last := len(gap) - 1; last >= 0 && gap[last].kind == heading {
			it.start = gap[last].start
			gap = gap[:last]
		}
		segments = append(segments, gap...)
		segments = append(segments, it)
		at = it.end
	}
	segments = append(segments, e.splitGap(span{at, max(at, inside.end)})...)
	e.keepHeadings(segments)
	keepBlanks(segments)
	for _, s := range segments {
		if !s.kept {
			e.edits = append(e.edits, edit{s.start, s.end, ""})
		}
	}
}

// splitGap divides the lines between two items into runs of comments and of blanks.
func (e *Editor) splitGap(gap span) []segment {
	var segments []segment
	tokens, _ := hclsyntax.LexConfig(e.text[gap.start:gap.end], "", hcl.Pos{Byte: gap.start})
	start := gap.start
	kind := blank
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenComment {
			kind = heading
		}
		end := token.Range.End.Byte
		endsLine := bytes.HasSuffix(token.Bytes, lf) || token.Type == hclsyntax.TokenEOF
		if !endsLine || end == start {
			continue
		}
		if last := len(segments) - 1; last >= 0 && segments[last].kind == kind {
			segments[last].end = end
		} else {
			segments = append(segments, segment{span: span{start, end}, kind: kind})
		}
		start = end
		kind = blank
	}
	return segments
}

var licence = regexp.MustCompile(`(?i)copyright|licen[sc]e`)

// keepHeadings keeps each heading that has a kept item under it, and a licence at the top.
func (e *Editor) keepHeadings(segments []segment) {
	// Comments at the end have nothing under them, and follow the last item.
	sectionKept := false
	for _, s := range segments {
		if s.kind == item {
			sectionKept = s.kept
		}
	}
	anyKept := countKept(segments) > 0
	inHeadings := true
	for i := len(segments) - 1; i >= 0; i-- {
		switch s := &segments[i]; s.kind {
		case item:
			sectionKept = s.kept || (sectionKept && !inHeadings)
			inHeadings = false
		case heading:
			isLicence := s.start == 0 && licence.Match(e.text[s.start:s.end])
			s.kept = sectionKept || (isLicence && anyKept)
			inHeadings = true
		case blank:
		}
	}
}

// keepBlanks leaves one run of blank lines between two things that remain.
func keepBlanks(segments []segment) {
	var pending *segment
	seenKept := false
	for i := range segments {
		s := &segments[i]
		switch {
		case s.kind == blank && seenKept:
			pending = cmp.Or(pending, s)
		case s.kept:
			if pending != nil {
				pending.kept = true
			}
			pending = nil
			seenKept = true
		}
	}
}

// lineStart goes back over the indentation before an offset.
func (f *File) lineStart(offset int) int { return len(bytes.TrimRight(f.text[:offset], " \t")) }

var restOfLine = regexp.MustCompile(`^(?:[ \t,\r]|/\*(?s:.*?)\*/)*(?:(?:#|//).*)?\n?`)

// lineEnd goes past the comma, comment and line end that follow an offset.
func (f *File) lineEnd(offset int) int { return offset + len(restOfLine.Find(f.text[offset:])) }
