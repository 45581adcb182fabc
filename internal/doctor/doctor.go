// Package doctor answers "is the gate on?", and gives the change to make where it is not.
package doctor

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/text"
)

// Diagnosis is what was learned of one configuration.
type Diagnosis struct {
	// Title says what was examined.
	Title string
	// Table starts with its heading. It may be empty.
	Table    []text.Row
	Problems []Problem
}

// Problem is one thing to change, or to know of.
type Problem struct {
	// IsFault is set if the gate is off, or can be got past, until the change is made.
	IsFault bool
	// Where is a file and line, or a name.
	Where   string
	Message string
	// Change says what to do, and Snippet is the YAML or HCL for it. Both may be empty.
	Change, Snippet string
}

// add drops a repeat, since many entries may share one workflow.
func (d *Diagnosis) add(problems ...Problem) {
	for _, p := range problems {
		if !slices.Contains(d.Problems, p) {
			d.Problems = append(d.Problems, p)
		}
	}
}

// Faults counts the problems that must be corrected.
func Faults(all ...Diagnosis) int {
	n := 0
	for _, d := range all {
		for _, p := range d.Problems {
			if p.IsFault {
				n++
			}
		}
	}
	return n
}

// Write prints each diagnosis, and then the answer.
func Write(w io.Writer, all ...Diagnosis) error {
	out := bufio.NewWriter(w)
	for _, d := range all {
		fmt.Fprintf(out, "%s\n\n", text.Line(d.Title))
		if err := text.WriteTables(out, d.Table); err != nil {
			return err
		}
		for _, p := range d.Problems {
			p.write(out)
		}
	}
	if faults := Faults(all...); faults > 0 {
		fmt.Fprintf(out, "The gate is not fully on: %s.\n", text.Count(faults, "fault"))
	} else {
		fmt.Fprintln(out, "No fault: nothing here keeps the gate from being on.")
	}
	return out.Flush()
}

func (p Problem) write(out *bufio.Writer) {
	const (
		indent = "             "
		width  = 100
	)
	tag := "NOTE"
	if p.IsFault {
		tag = "FAIL"
	}
	fmt.Fprintf(out, "%s - %s - %s\n", tag, text.Line(p.Where), text.Line(p.Message))
	if p.Change != "" {
		fmt.Fprintf(out, "     Change: %s\n", strings.Join(text.Wrap(text.Line(p.Change), width-len(indent)), "\n"+indent))
	}
	for line := range strings.Lines(p.Snippet) {
		fmt.Fprintf(out, "%s  %s\n", indent, text.Line(strings.TrimSuffix(line, "\n")))
	}
	fmt.Fprintln(out)
}
