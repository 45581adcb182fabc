package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/text"
)

func (a *app) rulesCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "rules [RULE]",
		Short: "List the built-in rules, or explain one",
		Args:  cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
			help, _ := rules.Help()
			for _, h := range help {
				names = append(names, cobra.CompletionWithDesc(string(h.Rule), h.Title))
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			help, err := rules.Help()
			if err != nil {
				return err
			}
			if len(args) == 1 {
				i := slices.IndexFunc(help, func(h finding.Help) bool { return string(h.Rule) == args[0] })
				if i < 0 {
					return fmt.Errorf("there is no rule %q; `plangate rules` lists them", args[0])
				}
				help = help[i : i+1]
			}
			switch {
			case format == "json":
				return writeJSON(a.stdout, help)
			case format != "stdout":
				return fmt.Errorf("there is no output format %q here; use stdout or json", format)
			case len(args) == 1:
				return explainRule(a.stdout, help[0])
			}
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			for _, h := range help {
				fmt.Fprintf(table, "%s\t%s\t%s\n", h.Rule, h.Level, h.Title)
			}
			return table.Flush()
		},
	}
	cmd.Flags().StringVarP(&format, "output", "o", "stdout", "output format: stdout or json")
	return cmd
}

func explainRule(w io.Writer, h finding.Help) error {
	wrap := func(prose string) string { return strings.Join(text.Wrap(prose, 96), "\n  ") }
	_, err := fmt.Fprintf(w, "%s (%s by default)\n  %s.\n\nRisk\n  %s\n\nFix\n  %s\n\n%s\n", h.Rule, h.Level, h.Title, wrap(h.Impact), wrap(h.Fix), h.Rule.Page())
	return err
}

func writeJSON[T any](w io.Writer, value T) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), value, json.Deterministic(true))
}

func (a *app) factsCommand() *cobra.Command {
	var (
		f     gateFlags
		plans planFlags
	)
	cmd := &cobra.Command{
		Use:   "facts PLAN.json | DIR | -",
		Short: "Print what the rules see of a plan, or of source alone",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			g, err := f.gate(cmd.Context(), cmd.Flags())
			if err != nil {
				return err
			}
			subjects := plans.subjects(a.stdin, args, g)
			if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
				subjects = g.Roots(args[0], false, nil)
			}
			for subject, err := range subjects {
				if err != nil {
					return err
				}
				all, err := g.Facts(cmd.Context(), subject)
				for i := 0; i < len(all) && err == nil; i++ {
					err = writeJSON(a.stdout, all[i])
				}
				if err != nil {
					return subject.Blame(err)
				}
			}
			return nil
		},
	}
	f.add(cmd.Flags())
	plans.add(cmd.Flags())
	return cmd
}
