package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/text"
)

// flagGroup is a heading in --help, with the flags that several commands share.
type flagGroup struct {
	heading string
	names   []string
}

// sharedGroups follow the command's own flags, which are those that no group lists.
var sharedGroups = []flagGroup{
	{"The run, for waivers and your Rego", []string{
		"repository", "workspace", "branch", "base-branch", "commit", "author",
	}},
	{"Output", []string{
		"output", "output-file", "comment", "quiet", "no-color", "fail-on-warn", "no-fail", "suppress-exceptions",
		"junit-hide-message", "github-hide-passed",
	}},
	{"Your own Rego", []string{
		"policy", "data", "namespace", "all-namespaces", "rego-version", "capabilities", "strict", "timeout", "trace",
		"show-builtin-errors", "allow-network", "allow-env", "update", "tls", "combine", "no-plan", "parser",
		"skip-builtins-for", configFlag,
	}},
}

// groupFlagsInHelp makes --help list every command's flags in groups.
func groupFlagsInHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("groupedFlags", groupedFlags)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(),
		"Flags:\n{{.LocalFlags.FlagUsages |", "{{groupedFlags .LocalFlags |", 1))
}

func groupedFlags(flags *pflag.FlagSet) string {
	const ownHeading = "Flags"
	byHeading := map[string][]*pflag.Flag{}
	flags.VisitAll(func(flag *pflag.Flag) {
		heading := ownHeading
		for _, group := range sharedGroups {
			if slices.Contains(group.names, flag.Name) {
				heading = group.heading
			}
		}
		if !flag.Hidden {
			byHeading[heading] = append(byHeading[heading], flag)
		}
	})
	var out strings.Builder
	writeFlags(&out, ownHeading, byHeading[ownHeading])
	for _, group := range sharedGroups {
		writeFlags(&out, group.heading, byHeading[group.heading])
	}
	return out.String()
}

func writeFlags(w io.Writer, heading string, flags []*pflag.Flag) {
	const usageWidth = 80
	if len(flags) == 0 {
		return
	}
	fmt.Fprintf(w, "%s:\n", heading)
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, flag := range flags {
		value, usage := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "false", "[]", "0", "0s"}, flag.DefValue) {
			usage += " (default " + strings.Trim(flag.DefValue, "[]") + ")"
		}
		spelling := "    --" + flag.Name
		if flag.Shorthand != "" {
			spelling = "-" + flag.Shorthand + ", --" + flag.Name
		}
		if flag.NoOptDefVal == "" {
			spelling += " " + strings.Replace(value, "stringArray", "strings", 1)
		}
		fmt.Fprintf(table, "  %s\t%s\n", spelling, strings.Join(text.Wrap(usage, usageWidth), "\n\t"))
	}
	_ = table.Flush()
	fmt.Fprintln(w)
}
