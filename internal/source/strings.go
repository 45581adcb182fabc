package source

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// maxCopied is how many bytes the parser may copy for one file's strings. It
// leaves room for heredocs of whole CRD bundles, and takes it some ten seconds.
const maxCopied = 16 << 30

const tooLong = "a string has too many lines or escapes to parse in reasonable time; move it to a file of its own"

// checkStrings runs before the parser, which cannot be interrupted. The parser
// joins a string's lines and escapes one at a time and copies all that came
// before at each, so half a megabyte of short lines takes it a minute.
func checkStrings(content []byte, name string, lex lexer) hcl.Diagnostics {
	pieces := 1
	for _, mark := range []byte("\n$%") {
		pieces += 2 * bytes.Count(content, []byte{mark})
	}
	if int64(pieces)*int64(len(content)) <= maxCopied {
		return nil
	}
	tokens, _ := lex(content, name, hcl.InitialPos)
	var run, copied int64
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenStringLit && token.Type != hclsyntax.TokenQuotedLit {
			run = 0
			continue
		}
		run += int64(len(token.Bytes))
		if copied += run; copied > maxCopied {
			return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: tooLong, Subject: &token.Range}}
		}
	}
	return nil
}
