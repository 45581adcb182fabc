package report

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

var markdownLabels = map[finding.Level]string{finding.Fail: "Failure", finding.Warn: "Warning", finding.Waived: "Waived", finding.Skipped: "Skipped"}

func writeMarkdown(w *bufio.Writer, results []finding.Result, options Options) error {
	fmt.Fprintf(w, "## plangate\n\n%s\n", summary(results))
	for _, result := range results {
		for _, f := range result.Findings {
			if f.Level != finding.Waived || !options.SuppressExceptions {
				fmt.Fprintf(w, "\n### %s: %s in %s\n\n%s\n", markdownLabels[f.Level], text.Span(string(f.Rule)), text.Span(title(result)), Markdown(f))
			}
		}
		for _, notice := range result.Notices {
			fmt.Fprintf(w, "\n> %s: %s\n", text.Span(title(result)), notice)
		}
	}
	return nil
}

// Markdown gives a finding's message and details. Only our own prose is left
// outside code, where it could be markup, a link or a mention.
func Markdown(f finding.Finding) string {
	const longestMessage = 8000
	var out strings.Builder
	if f.Builtin {
		out.WriteString(strings.ToUpper(f.Message[:1]) + f.Message[1:] + ".\n")
	} else {
		// Indented code has no end mark for a message to imitate.
		out.WriteString("    " + strings.Join(safeLines(text.Clip(f.Message, longestMessage)), "\n    | ") + "\n")
		if f.Position.File != "" {
			out.WriteString("\n- **At:** " + text.Span(f.Position.String()))
		}
	}
	for _, d := range details(f) {
		out.WriteString("\n- **" + d.label + ":** " + d.text)
	}
	if f.Builtin {
		out.WriteString("\n\n[About this rule](" + f.Rule.Page() + ")")
	}
	return strings.TrimRight(out.String(), "\n")
}
