package simulate

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/runtask/fakehcp"
)

const pageWidth = 100

// The two pieces of Markdown in an outcome that do not read well as they are.
var (
	labelledItem = regexp.MustCompile(`^- \*\*(\w+:)\*\* (.*)$`)
	lineOfLink   = regexp.MustCompile(`^\[[^]]*\]\(\S*\)$`)
)

// Write prints the stages as plain text.
func Write(w io.Writer, stages []Stage) error {
	out := bufio.NewWriter(w)
	for i, stage := range stages {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, stage.Name)
		fmt.Fprintf(out, "  %s: %s\n", strings.ToUpper(stage.Status), text.Line(stage.Message))
		for _, outcome := range stage.Outcomes {
			writeOutcome(out, outcome)
		}
	}
	return out.Flush()
}

func writeOutcome(out io.Writer, outcome fakehcp.Outcome) {
	fmt.Fprintf(out, "\n  [%s] %s\n", outcome.Tags["Status"][0].Label, text.Line(outcome.ID))
	for line := range strings.SplitSeq(outcome.Body, "\n") {
		item := labelledItem.FindStringSubmatch(line)
		switch {
		case line == "" || lineOfLink.MatchString(line):
		case item != nil:
			writeItem(out, item[1], item[2])
		default:
			fmt.Fprintf(out, "    %s\n", text.Line(strings.TrimLeft(line, " ")))
		}
	}
	if outcome.URL != "" {
		writeItem(out, "More:", outcome.URL)
	}
}

func writeItem(out io.Writer, label, content string) {
	const indent = "               "
	lines := text.Wrap(text.Line(content), pageWidth-len(indent))
	fmt.Fprintf(out, "    %-10s %s\n", label, strings.Join(lines, "\n"+indent))
}
