package report

import (
	"bufio"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

var markdownLabels = map[finding.Level]string{
	finding.Fail:    "Failure",
	finding.Warn:    "Warning",
	finding.Waived:  "Waived",
	finding.Skipped: "Skipped",
}

func writeMarkdown(w *bufio.Writer, results []finding.Result, options Options) error {
	fmt.Fprintf(w, "## plangate\n\n%s\n", summary(results))
	if options.Unchecked != nil {
		fmt.Fprintf(w, "\n### Could not check\n\n%s\n", codeBlock(options.Unchecked.Error()))
	}
	for result, f := range byLevel(results) {
		if f.Level == finding.Waived && options.SuppressExceptions {
			continue
		}
		fmt.Fprintf(w, "\n### %s: %s in %s\n\n%s\n",
			markdownLabels[f.Level], text.Span(string(f.Rule)), text.Span(title(result)), Markdown(f))
	}
	for _, result := range results {
		for _, notice := range result.Notices {
			fmt.Fprintf(w, "\n> %s: %s\n", text.Span(title(result)), notice)
		}
	}
	return nil
}

// Markdown gives a finding's message and details. Only our own prose is left
// outside code, where it could be markup, a link or a mention.
func Markdown(f finding.Finding) string {
	var out strings.Builder
	if f.Builtin {
		out.WriteString(strings.ToUpper(f.Message[:1]) + f.Message[1:] + ".\n")
	} else {
		out.WriteString(codeBlock(f.Message) + "\n")
	}
	all := details(f)
	hasPosition := slices.ContainsFunc(all, func(d detail) bool { return d.label == "At" })
	if f.Position.File != "" && !hasPosition {
		out.WriteString("\n- **At:** " + text.Span(f.Position.String()))
	}
	for _, d := range all {
		switch d.kind {
		case link:
			out.WriteString("\n\n" + markdownLink(d.text))
		case usersText:
			out.WriteString("\n- **" + d.label + ":** " + text.Span(strings.Join(strings.Fields(d.text), " ")))
		case ownProse, advice, addresses:
			out.WriteString("\n- **" + d.label + ":** " + d.text)
		}
	}
	return strings.TrimRight(out.String(), "\n")
}

// codeBlock uses indented code, which has no end mark for a message to imitate.
func codeBlock(message string) string {
	const longest = 8000
	return "    " + strings.Join(safeLines(text.Clip(message, longest)), "\n    | ")
}

// linkEnds are the characters that could end a link early.
var linkEnds = strings.NewReplacer("(", "%28", ")", "%29", "<", "%3C", ">", "%3E", " ", "%20", `\`, "%5C", "`", "%60")

func markdownLink(page string) string {
	if address, ok := webAddress(page); ok {
		return "[About this rule](" + linkEnds.Replace(address) + ")"
	}
	return "About this rule: " + text.Span(page)
}

// webAddress reports whether a user's link is one that is safe to follow.
func webAddress(page string) (string, bool) {
	parsed, err := url.Parse(page)
	if err != nil || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return "", false
	}
	return parsed.String(), true
}
