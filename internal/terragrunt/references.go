package terragrunt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
)

// hole is the place of a value in generated code.
type hole struct {
	offset int
	*eval.Piece
}

// withReferences joins the pieces of generated code, and gives each unknown one a reference for
// its text. One that stands for whole lines is dropped, and gapsIn then names the provider whose
// block it was in, or has "" if it was elsewhere. Code that then does not parse is dropped whole.
func (a *Assembly) withReferences(name string, pieces []eval.Piece) (code string, gapsIn []string) {
	// A letter in each hole lets the lexer tell whether it is in a string, in a comment or in code.
	var draft strings.Builder
	var holes []hole
	for i, piece := range pieces {
		if piece.Unknown || isFromKubeconfig(piece) {
			holes = append(holes, hole{draft.Len(), &pieces[i]})
			piece.Text = "x"
		}
		draft.WriteString(piece.Text)
	}
	if len(holes) == 0 {
		return draft.String(), nil
	}
	code, gapsIn = a.fill(draft.String(), holes)
	if _, err := source.ParseFile(name, []byte(code)); err != nil {
		return "", []string{""}
	}
	return code, slices.Compact(slices.Sorted(slices.Values(gapsIn)))
}

// isFromKubeconfig reports whether a known value is read as a part of a kubeconfig. As mere
// text, it would no longer show that.
func isFromKubeconfig(piece eval.Piece) bool {
	return slices.ContainsFunc(piece.Term.Origins(nil), func(o eval.Origin) bool {
		const shortest = 4 // The document, a section, an entry and its key.
		if o.Kind != eval.File || len(o.Attribute) < shortest || o.Attribute[0] != eval.Decoded {
			return false
		}
		return catalog.Builtin().Kubeconfig.Sections[o.Attribute[1]] == o.Attribute[3]
	})
}

func (a *Assembly) fill(draft string, holes []hole) (code string, gapsIn []string) {
	tokens, _ := hclsyntax.LexConfig([]byte(draft), "", hcl.InitialPos)
	var (
		filled strings.Builder
		place  codePlace
		copied int
	)
	for i, token := range tokens {
		place.advance(tokens, i)
		for ; len(holes) > 0 && holes[0].offset < token.Range.End.Byte; holes = holes[1:] {
			filled.WriteString(draft[copied:holes[0].offset])
			copied = holes[0].offset + 1
			switch h := holes[0]; {
			case token.Type == hclsyntax.TokenComment:
				h.Text = ""
			case h.IsEncoded:
				// In quotes and alone, a value of any type comes through, in JSON syntax too.
				h.Text = `"${` + a.referenceTo(h.Term) + `}"`
			case token.Type != hclsyntax.TokenIdent:
				h.Text = "${" + a.referenceTo(h.Term) + "}"
			case place.isInBody() && standsAlone(tokens, i):
				gapsIn = append(gapsIn, place.provider)
			default:
				h.Text = a.referenceTo(h.Term)
			}
			filled.WriteString(holes[0].Text)
		}
	}
	return filled.String() + draft[copied:], gapsIn
}

func (a *Assembly) referenceTo(value *eval.Term) string {
	values := a.Options.Wrapper.Values[model.WrapperValues].(model.Object)
	name := "value" + strconv.Itoa(len(values))
	values[name] = value
	return model.WrapperValues + "." + name
}

// codePlace follows where a token of generated code stands.
type codePlace struct {
	// open holds the brackets that are open.
	open []hclsyntax.TokenType
	// provider is the label of the provider block that is open.
	provider string
}

// advance moves past the token at an index.
func (p *codePlace) advance(tokens hclsyntax.Tokens, i int) {
	switch token := tokens[i]; token.Type {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen:
		p.open = append(p.open, token.Type)
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen:
		p.open = p.open[:max(len(p.open)-1, 0)]
		if len(p.open) == 0 {
			p.provider = ""
		}
	case hclsyntax.TokenIdent:
		// The label comes after its opening quote.
		if len(p.open) == 0 && string(token.Bytes) == "provider" && i+2 < len(tokens) {
			p.provider = string(tokens[i+2].Bytes)
		}
	default:
	}
}

func (p *codePlace) isInBody() bool {
	return len(p.open) == 0 || p.open[len(p.open)-1] == hclsyntax.TokenOBrace
}

// standsAlone reports whether a token, which is never the last, is a line of its own.
func standsAlone(tokens hclsyntax.Tokens, i int) bool {
	before := []hclsyntax.TokenType{hclsyntax.TokenNewline, hclsyntax.TokenComment, hclsyntax.TokenOBrace}
	after := []hclsyntax.TokenType{
		hclsyntax.TokenNewline, hclsyntax.TokenComment, hclsyntax.TokenCBrace, hclsyntax.TokenEOF,
	}
	startsLine := i == 0 || slices.Contains(before, tokens[i-1].Type)
	return startsLine && slices.Contains(after, tokens[i+1].Type)
}
