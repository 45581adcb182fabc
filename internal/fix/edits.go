package fix

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/aymanbagabas/go-udiff"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/tree"
)

var (
	token   = regexp.MustCompile(`\s+|\S+`)
	hasWord = regexp.MustCompile(`\w`)
)

// Edits returns the changes as small replacements. They go word by word, so that
// a neighbouring argument, which may hold a secret, is not repeated when it is realigned.
func Edits(files *tree.Tree, changes tree.Changes) []finding.Edit {
	var edits []finding.Edit
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		content, _ := files.ReadFile(name)
		before := strings.TrimPrefix(string(content), "\ufeff")
		after := strings.TrimPrefix(string(changes[name].Content), "\ufeff")
		for _, lines := range udiff.Lines(before, after) {
			for _, change := range wordDiff(before[lines.Start:lines.End], lines.New) {
				edits = append(edits, finding.Edit{
					File:  files.Show(name),
					Start: placeOf(before[:lines.Start+change.Start]),
					End:   placeOf(before[:lines.Start+change.End]),
					Text:  change.New,
				})
			}
		}
	}
	return edits
}

// wordDiff gives each word a line of its own, and compares those lines.
func wordDiff(before, after string) []udiff.Edit {
	old := onLines(before)
	var edits []udiff.Edit
	for _, edit := range udiff.Lines(old, onLines(after)) {
		next := udiff.Edit{
			Start: len(fromLines(old[:edit.Start])),
			End:   len(fromLines(old[:edit.End])),
			New:   fromLines(edit.New),
		}
		if len(edits) == 0 || hasWord.MatchString(before[edits[len(edits)-1].End:next.Start]) {
			edits = append(edits, next)
			continue
		}
		last := &edits[len(edits)-1]
		last.New += before[last.End:next.Start] + next.New
		last.End = next.End
	}
	return edits
}

func onLines(text string) string {
	return token.ReplaceAllStringFunc(text, func(word string) string { return strconv.Quote(word) + "\n" })
}

func fromLines(lines string) string {
	var text strings.Builder
	for line := range strings.Lines(lines) {
		word, _ := strconv.Unquote(strings.TrimSuffix(line, "\n"))
		text.WriteString(word)
	}
	return text.String()
}

// placeOf returns the place that follows the start of a file.
func placeOf(start string) finding.Place {
	line := start[strings.LastIndexByte(start, '\n')+1:]
	return finding.Place{Line: strings.Count(start, "\n") + 1, Column: len(utf16.Encode([]rune(line))) + 1}
}
