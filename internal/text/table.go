package text

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Row is the cells of one line of a table.
type Row []string

// WriteTables aligns the columns of each table that has rows, and ends it with an
// empty line. No cell's text can start a cell or a line.
func WriteTables(w io.Writer, tables ...[]Row) error {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, table := range tables {
		for _, row := range table {
			cells := make([]string, len(row))
			for i, cell := range row {
				cells[i] = strings.ReplaceAll(Line(cell), "\t", " ")
			}
			fmt.Fprintln(aligned, strings.Join(cells, "\t"))
		}
		if len(table) > 0 {
			fmt.Fprintln(aligned)
		}
	}
	return aligned.Flush()
}
