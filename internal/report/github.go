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
	githubCommands = []struct {
		level           finding.Level
		command, prefix string
	}{{finding.Fail, "error", ""}, {finding.Warn, "warning", ""}, {finding.Waived, "notice", ""}, {finding.Skipped, "notice", "Test was skipped: "}}
)

// writeGitHub writes conftest's workflow commands, escaped as the runner expects.
func writeGitHub(w *bufio.Writer, results []finding.Result, options Options) error {
	annotate := func(command string, at finding.Position, message string) {
		fmt.Fprintf(w, "::%s file=%s,line=%d::%s\n", command, githubProperty.Replace(safeLine(at.File)), max(at.Line, 1),
			githubData.Replace(strings.Join(safeLines(message), "\n")))
	}
	for _, result := range results {
		if options.GitHubHidePassed && len(result.Findings) == 0 {
			continue
		}
		file := finding.Position{File: result.Name}
		fmt.Fprintf(w, "::group::%s\n", githubData.Replace(safeLine(fmt.Sprintf("Testing %q against %d policies in namespace %q",
			title(result), result.Successes+len(result.Findings), result.Namespace))))
		for _, kind := range githubCommands {
			for _, f := range result.Findings {
				switch message := kind.prefix + explained(f); {
				case f.Level != kind.level:
				case f.Position.File == "":
					annotate(kind.command, file, message)
				case f.Builtin || f.Position.File == file.File:
					annotate(kind.command, f.Position, message)
				default:
					annotate(kind.command, f.Position, message)
					annotate(kind.command, file, fmt.Sprintf("(ORIGINATING FROM %s L%d) %s", f.Position.File, f.Position.Line, message))
				}
			}
		}
		for _, notice := range result.Notices {
			annotate("notice", file, notice)
		}
		annotate("notice", file, fmt.Sprintf("Number of successful checks: %d", result.Successes))
		fmt.Fprintln(w, "::endgroup::")
	}
	_, err := fmt.Fprintln(w, summary(results))
	return err
}
