package source

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Limits on one root module.
const (
	maxSourceBytes = 64 << 20
	maxFileTokens  = 1_000_000
	maxTokens      = 5_000_000
	maxFiles       = 20_000
	maxNesting     = 2_000
	maxFileBlocks  = 50_000
	maxModuleDepth = 100
	// maxModules counts a module once for every call that leads to it.
	maxModules = 20_000
)

var (
	errTooMuchSource = fmt.Errorf("the source is larger than the limit of %d MiB, %d tokens or %d files",
		maxSourceBytes>>20, maxTokens, maxFiles)
	errTooDense = fmt.Errorf("the file has more than the limit of %d tokens", maxFileTokens)
)

// load is what parsing some files takes.
type load struct{ files, bytes, tokens int }

// add reports an error once the sum is past a limit.
func (l *load) add(more load) error {
	l.files += more.files
	l.bytes += more.bytes
	l.tokens += more.tokens
	if l.files > maxFiles || l.bytes > maxSourceBytes || l.tokens > maxTokens {
		return errTooMuchSource
	}
	return nil
}

// tokens estimates how many tokens the lexer will find, without its cost. The parser
// needs some 400 bytes for each.
func tokens(content []byte) (n int) {
	inWord := false
	for _, b := range content {
		isLetter := (b >= 'a' && b <= 'z') || (b >= 'A' && b <= 'Z') || b >= utf8.RuneSelf
		isWord := isLetter || (b >= '0' && b <= '9') || b == '_'
		continuesWord := isWord && inWord
		if b != ' ' && b != '\t' && !continuesWord {
			n++
		}
		inWord = isWord
	}
	return n
}

type lexer func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

// pastLimit marks a diagnostic as ours, and so as no syntax error.
type pastLimit struct{}

func refusal(cause string, at hcl.Range) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: cause, Subject: &at, Extra: pastLimit{}}}
}

// checkLimits refuses text that the parser would not survive or not finish.
func checkLimits(content []byte, name string, lex lexer) hcl.Diagnostics {
	if diagnostics := checkNesting(content, name, lex); diagnostics != nil {
		return diagnostics
	}
	return checkStrings(content, name, lex)
}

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
	lexed, _ := lex(content, name, hcl.InitialPos)
	var run, copied int64
	for _, token := range lexed {
		if token.Type != hclsyntax.TokenStringLit && token.Type != hclsyntax.TokenQuotedLit {
			run = 0
			continue
		}
		run += int64(len(token.Bytes))
		copied += run
		if copied > maxCopied {
			return refusal(tooLong, token.Range)
		}
	}
	return nil
}
