// Package text turns files into UTF-8, and other people's strings into text
// that is safe to print.
package text

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader decodes UTF-8 or UTF-16, going by the byte order mark.
func Reader(r io.Reader) *bufio.Reader {
	return bufio.NewReader(transform.NewReader(r, textunicode.BOMOverride(transform.Nop)))
}

// Decode is Reader for bytes.
func Decode(content []byte) ([]byte, error) {
	decoded, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), content)
	return decoded, err
}

// Line returns s with every control character written as an escape, so that it
// can neither start a new line nor steer a terminal.
func Line(s string) string {
	if strings.IndexFunc(s, isControl) < 0 {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		if isControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isControl(r rune) bool {
	// Looking a character up is slow, and nearly all are plain ASCII.
	if ' ' <= r && r <= '~' {
		return false
	}
	control := unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	return (control && r != '\t') || r == utf8.RuneError
}

// Span returns an address as built-in prose holds it: on one line, between
// backticks, with none inside.
func Span(address string) string {
	return "`" + strings.ReplaceAll(Line(address), "`", `\u0060`) + "`"
}

// Cause returns an error's text as a span. An error may name a command between
// backticks, which become plain quotes there.
func Cause(err error) string { return Span(strings.ReplaceAll(err.Error(), "`", "'")) }

// Clip shortens s to at most limit bytes, marking the cut.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len("…")], "") + "…"
}

// Count gives "1 warning" or "2 warnings".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Some shows the first few items, and counts the rest: "a, b and 3 more".
func Some[Item ~string](items []Item, most int, show func(string) string) string {
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, show(string(item)))
	}
	list := strings.Join(shown, ", ")
	if more := len(items) - most; more > 0 {
		return list + " and " + strconv.Itoa(more) + " more"
	}
	return list
}

// Glob reports whether the name matches a pattern in which * stands for any run
// of characters. Nothing else is special, since addresses hold brackets.
func Glob(pattern, name string) bool {
	prefix, afterStar, hasStar := strings.Cut(pattern, "*")
	rest, ok := strings.CutPrefix(name, prefix)
	if !hasStar {
		return ok && rest == ""
	}
	for ok && strings.Contains(afterStar, "*") {
		var between string
		between, afterStar, _ = strings.Cut(afterStar, "*")
		_, rest, ok = strings.Cut(rest, between)
	}
	return ok && strings.HasSuffix(rest, afterStar)
}

// Wrap breaks prose into lines of about the width.
func Wrap(prose string, width int) []string {
	lines := []string{""}
	for _, word := range strings.Fields(prose) {
		switch last := &lines[len(lines)-1]; {
		case *last == "":
			*last = word
		case len(*last)+1+len(word) > width:
			lines = append(lines, word)
		default:
			*last += " " + word
		}
	}
	return lines
}
