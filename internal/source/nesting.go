package source

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// HCL's parsers recurse without a limit, and an overflowing stack ends the
// process. So the depth is measured first, from the tokens.

var (
	tooDeep       = fmt.Sprintf("brackets and operators nest deeper than the limit of %d levels", maxNesting)
	tooManyBlocks = fmt.Sprintf("the file has more than the limit of %d blocks", maxFileBlocks)
)

func nestsTooDeep(json []byte) bool {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(json), lenient...)
	for decoder.StackDepth() <= maxNesting {
		if _, err := decoder.ReadToken(); err != nil {
			// The HCL parser goes on after an error, so count what is left.
			rest := json[decoder.InputOffset():]
			return bytes.Count(rest, []byte("["))+bytes.Count(rest, []byte("{")) > maxNesting
		}
	}
	return true
}

func checkNesting(content []byte, name string, lex lexer) hcl.Diagnostics {
	marks := 0
	for _, mark := range []byte("([{!?&|<>+-*/%=") {
		marks += bytes.Count(content, []byte{mark})
	}
	if marks <= maxNesting {
		return nil
	}
	lexed, _ := lex(content, name, hcl.InitialPos)
	g := depthCounter{open: []level{{closer: hclsyntax.TokenEOF, byLine: true}}}
	for _, token := range lexed {
		g.take(token)
		switch {
		case g.depth > maxNesting:
			return refusal(tooDeep, token.Range)
		case g.blocks > maxFileBlocks:
			return refusal(tooManyBlocks, token.Range)
		}
	}
	return nil
}

// depthCounter follows how deep the parser will be at each token.
type depthCounter struct {
	open  []level
	depth int
	// blocks counts every block, closed or not. After a syntax error the parser
	// can skip a closing brace, and then takes the next block for a nested one.
	blocks int
	// previous is the last token that was no line break or comment.
	previous hclsyntax.TokenType
}

// level is a bracket or a string that is open.
type level struct {
	closer hclsyntax.TokenType
	depth  int
	// byLine is set where a line break ends an expression.
	byLine bool
	// leaves is how the depth outside changes when it closes.
	leaves int
}

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOQuote:          hclsyntax.TokenCQuote,
	hclsyntax.TokenOHeredoc:        hclsyntax.TokenCHeredoc,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// What follows an opening directive is nested in it.
var directives = map[string]int{"if": 1, "for": 1, "endif": -1, "endfor": -1}

func (g *depthCounter) take(token hclsyntax.Token) {
	inner := &g.open[len(g.open)-1]
	switch token.Type {
	case hclsyntax.TokenNewline, hclsyntax.TokenComment:
		if inner.byLine && bytes.HasSuffix(token.Bytes, []byte("\n")) {
			g.depth = inner.depth
		}
		return
	case hclsyntax.TokenEOF:
	case inner.closer:
		g.open = g.open[:len(g.open)-1]
		g.depth = max(inner.depth-1+inner.leaves, g.open[len(g.open)-1].depth)
	case hclsyntax.TokenComma:
		g.depth = inner.depth
	case hclsyntax.TokenIdent:
		if g.previous == hclsyntax.TokenTemplateControl {
			inner.leaves = directives[string(token.Bytes)]
		} else if g.previous == hclsyntax.TokenOBrace && string(token.Bytes) == "for" {
			inner.byLine = false
		}
	case hclsyntax.TokenBang, hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr,
		hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
		hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		// A chain of operators nests like brackets.
		g.depth++
	default:
		if closer, opens := closers[token.Type]; opens {
			g.enter(closer)
		}
	}
	g.previous = token.Type
}

func (g *depthCounter) enter(closer hclsyntax.TokenType) {
	g.depth++
	entered := level{closer: closer, depth: g.depth, byLine: closer == hclsyntax.TokenCBrace}
	if closer == hclsyntax.TokenCBrack {
		entered.leaves = 1 // a[b][c] nests.
	}
	if entered.byLine && (g.previous == hclsyntax.TokenIdent || g.previous == hclsyntax.TokenCQuote) {
		g.blocks++
	}
	g.open = append(g.open, entered)
}
