package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/report"
)

// formatFlag is the --output of a command that has formats of its own. The first is its default.
type formatFlag struct {
	chosen  *string
	formats []string
}

func addFormat(flags *pflag.FlagSet, chosen *string, formats ...string) {
	*chosen = formats[0]
	flags.VarP(formatFlag{chosen, formats}, "output", "o", "output format: "+strings.Join(formats, " or "))
}

func (f formatFlag) String() string { return *f.chosen }

func (formatFlag) Type() string { return "string" }

func (f formatFlag) Set(format string) error {
	if !slices.Contains(f.formats, format) {
		return fmt.Errorf("there is no output format %q here; use %s", format, strings.Join(f.formats, " or "))
	}
	*f.chosen = format
	return nil
}

// isForOtherCommands reports whether a variable holds a format of test and scan that this flag lacks.
func isForOtherCommands(flag *pflag.Flag, value string) bool {
	own, ok := flag.Value.(formatFlag)
	return ok && !slices.Contains(own.formats, value) && slices.Contains(report.Formats(), value)
}
