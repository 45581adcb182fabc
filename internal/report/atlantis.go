package report

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"regexp"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// looksFailed matches what some Atlantis version takes for a failure. Go
// lower-cases İ to i.
var looksFailed = regexp.MustCompile(`(?i)(f)a([iİ]l)`)

// writeAtlantis carries the verdict in its text. Up to 0.38 Atlantis blocks on
// "fail" anywhere; later versions block on a leading FAIL or a count of failures.
func writeAtlantis(w *bufio.Writer, results []finding.Result, options Options) error {
	var body bytes.Buffer
	options.Color = false
	t := terminal{bufio.NewWriter(&body), options}
	t.results(results)
	fmt.Fprint(t, options.signature())
	if err := t.Flush(); err != nil {
		return err
	}
	warnings := finding.Count(results, finding.Warn)
	blocking := finding.Count(results, finding.Fail)
	if options.FailOnWarn {
		blocking += finding.BlockingWarnings(results)
	}
	if blocking > 0 {
		_, err := fmt.Fprintf(w, "FAIL - plangate - %s\n%s\n%s\n", text.Count(blocking, "failure"), &body, summary(results))
		return err
	}
	exceptions := finding.Count(results, finding.Waived)
	harmless := looksFailed.ReplaceAll(body.Bytes(), []byte("$1*$2"))
	_, err := fmt.Fprintf(w, "PASS - plangate - %s, %s\n%s",
		text.Count(warnings, "warning"), text.Count(exceptions, "exception"), harmless)
	return err
}

// Notice adds a line to a result that is already written. It cannot change what Atlantis takes for the verdict.
func Notice(w io.Writer, notice string) {
	fmt.Fprintln(w, "NOTE - plangate -", looksFailed.ReplaceAllString(safeLine(notice), "$1*$2"))
}

// Error writes why nothing could be checked. In the Atlantis format that must
// itself read as a failure.
func Error(w io.Writer, format Format, cause error) {
	prefix := "Error:"
	if format == Atlantis {
		prefix = "FAIL - plangate - 1 failure - could not check:"
	}
	t := terminal{Writer: bufio.NewWriter(w)}
	t.block(prefix, cause.Error())
	_ = t.Flush()
}
