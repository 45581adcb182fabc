package split

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

func quote(s string) string { return string(hclwrite.TokensForValue(cty.StringVal(s)).Bytes()) }

func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

const scriptHead = "#!/bin/sh\nset -eu\n"

func (m *migration) writeImports(files Files, t *target) {
	var blocks, commands bytes.Buffer
	for _, mv := range t.Moves {
		for _, o := range mv.Objects {
			if o.id != "" {
				fmt.Fprintf(&blocks, "\nimport {\n  to = %s\n  id = %s\n}\n", o.To, quote(o.id))
				fmt.Fprintf(&commands, "%s import -- %s %s\n", m.dialect.Program, shellQuote(o.To), shellQuote(o.id))
			}
		}
	}
	if m.dialect.ImportBlocks {
		files[t.Dir+"/imports.tf"] = append([]byte("# Adopts the live objects. Delete this file after the first apply.\n"), blocks.Bytes()...)
	} else {
		files[t.Dir+"/import.sh"] = append([]byte(scriptHead), commands.Bytes()...)
	}
}

func (m *migration) writeRemovals(files Files) {
	var blocks, commands bytes.Buffer
	remove := func(address string) {
		lifecycle := ""
		if m.dialect.lifecycle {
			lifecycle = "\n  lifecycle {\n    destroy = false\n  }\n"
		}
		fmt.Fprintf(&blocks, "\nremoved {\n  from = %s\n%s}\n", address, lifecycle)
	}
	for _, t := range m.targets {
		for _, mv := range t.Moves {
			for _, o := range mv.Objects {
				fmt.Fprintf(&commands, "%s state rm %s\n", m.dialect.Program, shellQuote(o.From))
				// A removed block is refused while a module still declares its resource.
				if mv.Locked {
					fmt.Fprintf(&blocks, "\nmoved {\n  from = %s\n  to   = %s\n}\n", o.From, o.parked)
					remove(o.parked)
				}
			}
			if !mv.Locked && len(mv.Objects) > 0 {
				remove(mv.From)
			}
		}
	}
	if m.dialect.RemovedBlocks {
		files["old/removed.tf"] = append([]byte("# Forgets the workloads without deleting them.\n"), blocks.Bytes()...)
	} else {
		files["old/forget.sh"] = append([]byte(scriptHead), commands.Bytes()...)
	}
}
