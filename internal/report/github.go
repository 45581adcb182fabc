package report

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/plangate/plangate/internal/finding"
)

var (
	githubData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	githubCommands = map[finding.Level]string{
		finding.Fail:    "error",
		finding.Warn:    "warning",
		finding.Waived:  "notice",
		finding.Skipped: "notice",
	}
)

// writeGitHub writes conftest's workflow commands, escaped as the runner expects.
func writeGitHub(w *bufio.Writer, results []finding.Result, options Options) error {
	for _, result := range results {
		if options.GitHubHidePassed && len(result.Findings) == 0 {
			continue
		}
		heading := fmt.Sprintf("Testing %q against %d policies in namespace %q",
			title(result), result.Successes+len(result.Findings), result.Namespace)
		fmt.Fprintf(w, "::group::%s\n", githubData.Replace(safeLine(heading)))
		file := finding.Position{File: result.Name}
		for _, f := range byLevel([]finding.Result{result}) {
			annotateFinding(w, f, file)
		}
		for _, notice := range result.Notices {
			annotate(w, "notice", file, notice)
		}
		annotate(w, "notice", file, fmt.Sprintf("Number of successful checks: %d", result.Successes))
		fmt.Fprintln(w, "::endgroup::")
	}
	_, err := fmt.Fprintln(w, summary(results))
	return err
}

func annotateFinding(w *bufio.Writer, f finding.Finding, checked finding.Position) {
	command := githubCommands[f.Level]
	message := explained(f)
	if f.Level == finding.Skipped {
		message = "Test was skipped: " + message
	}
	if f.Position.File == "" {
		annotate(w, command, checked, message)
		return
	}
	annotate(w, command, f.Position, message)

	// Where a rule gives a place in another file, conftest marks the checked file too.
	isConftestLocation := !f.Builtin && f.Address == ""
	if isConftestLocation && f.Position.File != checked.File {
		annotate(w, command, checked, fmt.Sprintf("(ORIGINATING FROM %s L%d) %s", f.Position.File, f.Position.Line, message))
	}
}

func annotate(w *bufio.Writer, command string, at finding.Position, message string) {
	file := githubProperty.Replace(safeLine(at.File))
	data := githubData.Replace(strings.Join(safeLines(message), "\n"))
	fmt.Fprintf(w, "::%s file=%s,line=%d::%s\n", command, file, max(at.Line, 1), data)
}
