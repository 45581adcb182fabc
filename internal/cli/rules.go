package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/text"
)

type rulesFlags struct {
	gateFlags
	format string
}

func (a *app) rulesCommand() *cobra.Command {
	var f rulesFlags
	cmd := &cobra.Command{
		Use:               "rules [RULE]",
		Short:             "List the built-in rules and your own, or explain one",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRule,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.rules(cmd, &f, args) },
	}
	f.addPolicies(cmd.Flags())
	addFormat(cmd.Flags(), &f.format, "stdout", "json")
	return cmd
}

// builtinHelp describes every finding that plangate itself gives.
func builtinHelp() ([]finding.Help, error) {
	help, err := rules.Help()
	return append(slices.Clip(help), settings.ExpiringWaiverHelp), err
}

func completeRule(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	help, _ := builtinHelp()
	for _, h := range help {
		names = append(names, cobra.CompletionWithDesc(string(h.Rule), h.Title))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) rules(cmd *cobra.Command, f *rulesFlags, args []string) error {
	help, err := builtinHelp()
	if err != nil {
		return err
	}
	f.AllNamespaces = f.AllNamespaces || !cmd.Flags().Changed("namespace")
	f.NoPlan = true
	policies, err := f.policies(cmd.Context(), cmd.Flags())
	if err != nil {
		return err
	}
	if policies != nil {
		help = slices.Concat(help, policies.Help())
	}
	if len(args) == 1 {
		name := finding.Rule(args[0])
		isOther := func(h finding.Help) bool { return h.Rule != name && h.RegoName != name }
		help = slices.DeleteFunc(slices.Clone(help), isOther)
		if len(help) == 0 || name == "" {
			return fmt.Errorf("there is no rule %q; `plangate rules` lists them, and -p adds your own", name)
		}
	}
	switch {
	case f.format == "json":
		return writeJSON(a.stdout, help)
	case len(args) == 1:
		return explainRules(a.stdout, help)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, h := range help {
		fmt.Fprintf(table, "%s\t%s\t%s\n", h.Rule, h.Level, h.Title)
	}
	return table.Flush()
}

// explainRules leaves out the parts that a user's rule does not have.
func explainRules(w io.Writer, help []finding.Help) error {
	const width = 96
	var paragraphs []string
	add := func(heading, prose string) {
		if prose != "" {
			paragraphs = append(paragraphs, heading+"\n  "+strings.Join(text.Wrap(prose, width), "\n  "))
		}
	}
	for _, h := range help {
		title := cmp.Or(strings.TrimSuffix(h.Title, "."), "Its METADATA has no title") + "."
		add(fmt.Sprintf("%s (%s by default)", h.Rule, h.Level), title)
		add("Risk", h.Impact)
		add("Fix", h.Fix)
		if h.RegoName != h.Rule {
			add("Rego", string(h.RegoName))
		}
		if h.Page() != "" {
			paragraphs = append(paragraphs, h.Page())
		}
	}
	_, err := fmt.Fprintln(w, strings.Join(paragraphs, "\n\n"))
	return err
}
