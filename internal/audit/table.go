package audit

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/plangate/plangate/internal/text"
)

// row is the cells of one line.
type row []string

// WriteTable lists everything but the workspaces that are clean and up to date.
func (r *Report) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, section := range [][]row{r.workspaceRows(), r.ruleRows(), r.gapRows(), r.waiverRows(), r.changeRows()} {
		for _, cells := range section {
			fmt.Fprintln(table, cells)
		}
		if len(section) > 0 {
			fmt.Fprintln(table)
		}
	}
	if c := r.Comparison; c != nil {
		var counts []string
		for _, group := range c.Groups() {
			counts = append(counts, fmt.Sprint(len(group.Changes), " ", group.Label))
		}
		fmt.Fprintf(table, "Since %s: %s\n", text.Line(string(c.Date)), strings.Join(counts, ", "))
	}
	fmt.Fprintf(table, "%s: %d blocked, %d warned, %d waived, %d clean, %d not read\n",
		text.Count(len(r.Workspaces)+len(r.Unread), "workspace"),
		r.Count(Blocked), r.Count(Warned), r.Count(Waived), r.Count(Clean), len(r.Unread))
	return table.Flush()
}

// String keeps each cell's text from starting a cell or a line.
func (r row) String() string {
	cells := make([]string, len(r))
	for i, cell := range r {
		cells[i] = strings.ReplaceAll(text.Line(cell), "\t", " ")
	}
	return strings.Join(cells, "\t")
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
			names = append(names, string(rule.Rule))
		}
		if len(names) > 0 {
			run := strings.TrimSpace(w.Run.ID + " " + string(w.Run.Date))
			rows = append(rows, slices.Concat(row{string(w.Status()), w.Name}, w.cells(), row{run, strings.Join(names, ", ")}))
		}
	}
	rows = headed(row{"STATUS", "WORKSPACE", "FAIL", "WARN", "WAIVED", "RUN", "RULES"}, rows)
	if !hasRuns {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], runColumn, runColumn+1)
		}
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
	inUse := 0
	for _, w := range r.Waivers {
		if w.Status == InUse {
			inUse++
			continue
		}
		owner := w.Owner
		if w.Expires != "" {
			owner += ", until " + string(w.Expires)
		}
		scope := strings.Join(strings.Fields(fmt.Sprint(w.Rule, " ", w.Workspace, " ", w.Address)), " ")
		rows = append(rows, row{string(w.Status) + " waiver", fmt.Sprint("line ", w.Line), scope, owner, w.Detail})
	}
	if inUse > 0 {
		rows = append(rows, row{text.Count(inUse, "waiver") + " in use"})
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
			rows = append(rows, row{group.Label, c.Workspace, string(c.Rule), c.Before.Summary(), c.After.Summary()})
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
