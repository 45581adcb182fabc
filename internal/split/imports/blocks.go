package imports

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/plangate/plangate/internal/hcledit"
)

var needsNoQuotes = regexp.MustCompile(`^[\w./-]+$`)

// ShellQuote returns one word for a shell.
func ShellQuote(s string) string {
	if needsNoQuotes.MatchString(s) {
		return s
	}
	return quoteAlways(s)
}

func quoteAlways(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

const scriptHead = "#!/bin/sh\nset -eu\n"

func (a *Adoption) writeImports(files Files, t *target) {
	name := "imports.tf"
	content := bytes.NewBufferString("# Adopts the live objects. Delete this file after the first apply.\n")
	if !a.ImportBlocks {
		name = "import.sh"
		content = bytes.NewBufferString(scriptHead)
	}
	for _, m := range t.Moves {
		for _, o := range m.Objects {
			switch {
			case o.id == "":
			case a.ImportBlocks:
				fmt.Fprintf(content, "\nimport {\n  to = %s\n  id = %s\n}\n", o.To, hcledit.Quote(o.id))
			default:
				fmt.Fprintf(content, "%s import -- %s %s\n", a.Program, quoteAlways(o.To), quoteAlways(o.id))
			}
		}
	}
	files[t.Dir+"/"+name] = content.Bytes()
}

func (a *Adoption) writeRemovals(files Files) {
	if !a.RemovedBlocks {
		commands := bytes.NewBufferString(scriptHead)
		for _, o := range a.objects() {
			fmt.Fprintf(commands, "%s state rm %s\n", a.Program, quoteAlways(o.From))
		}
		files["old/forget.sh"] = commands.Bytes()
		return
	}
	blocks := bytes.NewBufferString("# Forgets the workloads without deleting them.\n")
	for _, t := range a.Targets {
		for _, m := range t.Moves {
			a.writeRemoval(blocks, m)
		}
	}
	files["old/removed.tf"] = blocks.Bytes()
}

func (a *Adoption) writeRemoval(blocks *bytes.Buffer, m *move) {
	removed := "\nremoved {\n  from = %s\n}\n"
	if a.removedTakesLifecycle {
		removed = "\nremoved {\n  from = %s\n\n  lifecycle {\n    destroy = false\n  }\n}\n"
	}
	if !m.InRemoteModule && len(m.Objects) > 0 {
		fmt.Fprintf(blocks, removed, m.From)
		return
	}
	// A removed block is refused while a module still declares its resource, so each
	// object first moves to an address that nothing declares.
	for _, o := range m.Objects {
		fmt.Fprintf(blocks, "\nmoved {\n  from = %s\n  to   = %s\n}\n", o.From, o.temporary)
		fmt.Fprintf(blocks, removed, o.temporary)
	}
}
