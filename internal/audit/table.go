package audit

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

type row = text.Row

// WriteTable lists everything but the workspaces that are clean and up to date.
func (r *Report) WriteTable(w io.Writer) error {
	err := text.WriteTables(w,
		r.workspaceRows(), r.ruleRows(), r.gapRows(), r.taskRows(), r.waiverRows(), r.overrideRows(), r.changeRows(),
		r.teamRows())
	if err != nil {
		return err
	}
	var lines []string
	if r.Team != "" {
		lines = append(lines, fmt.Sprintf("Only the %s %s is shown.", r.TeamKind, text.Span(r.Team)))
	}
	var ways []string
	for _, way := range r.Ways() {
		ways = append(ways, fmt.Sprint(way.Count, " ", way.Label))
	}
	if len(ways) > 0 {
		lines = append(lines, "Blocked workspaces get out: "+strings.Join(ways, ", "))
	}
	if r.Comparison != nil {
		lines = append(lines, r.Comparison.summary()...)
	}
	for _, line := range append(lines, r.Totals.String()) {
		if _, err := fmt.Fprintln(w, text.Line(line)); err != nil {
			return err
		}
	}
	return nil
}

func (c Counts) cells() row {
	return row{strconv.Itoa(c.Failures), strconv.Itoa(c.Warnings), strconv.Itoa(c.Waived)}
}

// headed puts the heading before the rows, if there are any.
func headed(heading row, rows []row) []row {
	if len(rows) == 0 {
		return nil
	}
	return slices.Insert(rows, 0, heading)
}

func (r *Report) workspaceRows() []row {
	const runColumn = 5
	hasRuns := slices.ContainsFunc(r.Workspaces, func(w Workspace) bool { return w.Run.ID != "" })
	var rows []row
	for _, w := range r.Workspaces {
		var names []string
		for _, rule := range w.Rules() {
			names = append(names, string(rule.Rule)+w.environmentsOf(rule.Rule))
		}
		if len(names) > 0 {
			run := strings.TrimSpace(w.Run.ID + " " + string(w.Run.Date))
			rest := row{run, cmp.Or(string(w.WayOut), "-"), strings.Join(names, ", ")}
			rows = append(rows, slices.Concat(row{string(w.Status()), w.Name}, w.cells(), rest))
		}
	}
	rows = headed(row{"STATUS", "WORKSPACE", "FAIL", "WARN", "WAIVED", "RUN", "WAY OUT", "RULES"}, rows)
	if !hasRuns {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], runColumn, runColumn+1)
		}
	}
	return rows
}

// environmentsOf gives " (prod, stage)", or nothing if no finding of the rule names any.
func (w Workspace) environmentsOf(rule finding.Rule) string {
	var names []string
	for _, f := range w.Findings {
		if f.Rule == rule {
			names = append(names, f.Environments...)
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	return " (" + someOf(slices.Compact(names)) + ")"
}

func (r *Report) teamRows() []row {
	if !r.HasTeams() {
		return nil
	}
	heading := row{strings.ToUpper(string(r.TeamKind)), "BLOCKED", "WARNED", "WAIVED", "CLEAN", "NOT READ"}
	if r.Comparison != nil {
		heading = append(heading, "BLOCKED BEFORE")
	}
	rows := []row{heading}
	for _, t := range r.Teams {
		cells := row{t.Name}
		for _, n := range []int{t.Blocked, t.Warned, t.Waived, t.Clean, t.Unread} {
			cells = append(cells, strconv.Itoa(n))
		}
		if t.Before != nil {
			cells = append(cells, strconv.Itoa(t.Before.Blocked))
		}
		rows = append(rows, cells)
	}
	return rows
}

// taskRows lists the workspaces in which a failure would stop nothing.
func (r *Report) taskRows() []row {
	var rows []row
	if r.Task != nil && r.Task.Unknown != "" {
		rows = append(rows, row{"Where the run task is attached is not known: " + r.Task.Unknown})
	}
	for _, gap := range r.Gaps() {
		// Before a roll-out this would name every workspace.
		names := "every workspace"
		if len(gap.Workspaces) < r.Totals.Sum() {
			names = strings.Join(gap.Workspaces, ", ")
		}
		rows = append(rows, row{gap.Meaning, names})
	}
	return rows
}

func (r *Report) overrideRows() []row {
	var rows []row
	for _, o := range r.Overrides {
		owner := o.Owner + ", until " + o.Until.Format(time.RFC3339)
		rows = append(rows, row{string(o.Status) + " override", fmt.Sprint("line ", o.Line), o.Workspace, owner, o.Reason})
	}
	return rows
}

func (r *Report) ruleRows() []row {
	var rows []row
	for _, t := range r.Rules {
		rows = append(rows, slices.Concat(row{string(t.Rule), strconv.Itoa(t.Workspaces)}, t.cells()))
	}
	return headed(row{"RULE", "WORKSPACES", "FAIL", "WARN", "WAIVED"}, rows)
}

// gapRows lists the workspaces whose result is missing, or may be out of date.
func (r *Report) gapRows() []row {
	var rows []row
	for _, w := range r.Unread {
		rows = append(rows, row{"not read", w.Name, w.Cause})
		if w.Stale {
			rows = append(rows, row{"stale", w.Name, staleNotice(w.Run)})
		}
	}
	for _, w := range r.Workspaces {
		if w.Local {
			rows = append(rows, row{"local", w.Name, localNotice})
		}
		if w.Stale {
			rows = append(rows, row{"stale", w.Name, staleNotice(w.Run)})
		}
		if w.Overridden {
			rows = append(rows, row{"overridden", w.Name, "Its findings count as waived only until its override ends."})
		}
		if w.SourceMissing {
			rows = append(rows, row{"no source", w.Name, "Its configuration is gone, so its plan was checked alone."})
		}
	}
	return rows
}

// waiverRows only counts the waivers that are in use and need no attention.
func (r *Report) waiverRows() []row {
	var rows []row
	for _, w := range r.Waivers {
		if w.Status == InUse {
			continue
		}
		owner := w.Owner
		if w.Expires != "" {
			owner += ", until " + string(w.Expires)
		}
		fields := []string{string(w.Rule), w.Workspace, w.TerraformWorkspace, w.Address}
		scope := strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), " ")
		rows = append(rows, row{string(w.Status) + " waiver", fmt.Sprint("line ", w.Line), scope, owner, w.Detail})
	}
	var counts []string
	for _, c := range r.WaiverCounts() {
		counts = append(counts, text.Count(c.Count, "waiver")+" "+strings.ReplaceAll(string(c.Status), "-", " "))
	}
	if len(counts) > 0 {
		rows = append(rows, row{strings.Join(counts, ", ")})
	}
	return rows
}

func (r *Report) changeRows() []row {
	if r.Comparison == nil {
		return nil
	}
	var rows []row
	for _, group := range r.Comparison.Groups() {
		for _, c := range group.Changes {
			rows = append(rows, row{group.Label, c.Workspace, string(c.Rule), c.Was(), c.Is()})
		}
	}
	return headed(row{"CHANGE", "WORKSPACE", "RULE", "BEFORE", "NOW"}, rows)
}

// Summary gives "2 failures, 1 waived", or "none" for no findings.
func (c Counts) Summary() string {
	var parts []string
	if c.Failures > 0 {
		parts = append(parts, text.Count(c.Failures, "failure"))
	}
	if c.Warnings > 0 {
		parts = append(parts, text.Count(c.Warnings, "warning"))
	}
	if c.Waived > 0 {
		parts = append(parts, fmt.Sprint(c.Waived, " waived"))
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}
