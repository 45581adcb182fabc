package audit

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/text"
)

// Rules lists the rules of the workspace's findings.
func (w Workspace) Rules() []string {
	var names []string
	for _, f := range w.Findings {
		if !slices.Contains(names, string(f.Rule)) {
			names = append(names, string(f.Rule))
		}
	}
	return names
}

// WriteTable lists everything but the clean workspaces.
func (r *Report) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	cell := func(s string) string { return strings.ReplaceAll(text.Line(s), "\t", " ") }
	if len(r.Rules) > 0 {
		fmt.Fprintln(table, "STATUS\tWORKSPACE\tFAIL\tWARN\tWAIVED\tRULES")
		for _, ws := range r.Workspaces[:len(r.Workspaces)-r.Count(Clean)] {
			fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%s\n", ws.Status(), cell(ws.Name), ws.Failures, ws.Warnings, ws.Waived, strings.Join(ws.Rules(), ", "))
		}
		fmt.Fprintln(table, "\nRULE\tWORKSPACES\tFAIL\tWARN\tWAIVED")
		for _, t := range r.Rules {
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\n", t.Rule, t.Workspaces, t.Failures, t.Warnings, t.Waived)
		}
		fmt.Fprintln(table)
	}
	for _, unread := range r.Unread {
		fmt.Fprintf(table, "not read\t%s\t%s\n", cell(unread.Name), cell(unread.Cause))
	}
	for _, waiver := range r.UnusedWaivers {
		fmt.Fprintf(table, "unused waiver\tline %d\t%s %s\n", waiver.Line, waiver.Rule, cell(waiver.Workspace))
	}
	if len(r.Unread)+len(r.UnusedWaivers) > 0 {
		fmt.Fprintln(table)
	}
	fmt.Fprintf(table, "%s: %d blocked, %d warned, %d waived, %d clean, %d not read\n", text.Count(len(r.Workspaces)+len(r.Unread), "workspace"),
		r.Count(Blocked), r.Count(Warned), r.Count(Waived), r.Count(Clean), len(r.Unread))
	return table.Flush()
}

// aboutOneRun holds the rules that judge a harmful run and not a layout. A
// waiver for one would let the next such run through.
var aboutOneRun = []finding.Rule{"unstable-connection", "cluster-teardown", "errored-plan"}

// WriteWaivers drafts the settings under which no surveyed layout is blocked.
func (r *Report) WriteWaivers(w io.Writer, now time.Time) error {
	const term = 90 * 24 * time.Hour
	draft := struct {
		Existing finding.Level     `yaml:"existing"`
		Waivers  []settings.Waiver `yaml:"waivers"`
	}{Existing: finding.Warn}
	for _, ws := range r.Workspaces {
		first := len(draft.Waivers)
		for _, f := range ws.Findings {
			waiver := settings.Waiver{
				Rule: f.Rule, Workspace: ws.Name, Address: f.Address, Owner: "unassigned",
				Reason: "found by the audit of " + string(r.Date), Expires: settings.DateOf(now.Add(term)),
			}
			if f.Level == finding.Fail && !f.Existing && !slices.Contains(aboutOneRun, f.Rule) && !slices.Contains(draft.Waivers[first:], waiver) {
				draft.Waivers = append(draft.Waivers, waiver)
			}
		}
	}
	slices.SortStableFunc(draft.Waivers, func(a, b settings.Waiver) int { return strings.Compare(a.Workspace, b.Workspace) })
	fmt.Fprintln(w, "# A draft. Give each waiver its owner and its real reason before you use it.")
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return encoder.Encode(draft)
}

//go:embed report.html.tmpl
var page string

// WriteHTML writes one page that loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	parsed, err := template.New("report").Funcs(template.FuncMap{
		// In built-in prose, every second part is an address.
		"parts": func(prose string) []string { return strings.Split(prose, "`") },
		"odd":   func(i int) bool { return i%2 == 1 },
		"join":  strings.Join,
	}).Parse(page)
	if err != nil {
		return err
	}
	return parsed.Execute(w, r)
}
