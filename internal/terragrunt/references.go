package terragrunt

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/source"
)

// In the assembled module, placeholders become references to these two. A variable
// with no value is unknown, and a remote state's output is another state's.
const (
	declarationsFile    = "terragrunt_unknown_values.tf"
	unknownReference    = "var.terragrunt_unknown"
	dependencyReference = "data.terraform_remote_state.terragrunt_dependency.outputs.value"
	declarations        = `variable "terragrunt_unknown" {}
data "terraform_remote_state" "terragrunt_dependency" {}
`
)

var (
	asReferences     = strings.NewReplacer(unknownText, unknownReference, dependencyText, dependencyReference)
	asInterpolations = strings.NewReplacer(
		unknownText, "${"+unknownReference+"}", dependencyText, "${"+dependencyReference+"}")
)

// withReferences turns the placeholders in generated code into references. One that
// stands for whole lines is dropped, and gapsIn then names the provider whose block
// it was in, or has "" if it was elsewhere. Code that then does not parse is dropped whole.
func withReferences(name, contents string) (code []byte, gapsIn []string) {
	if strings.HasSuffix(name, ".json") {
		code = []byte(asInterpolations.Replace(contents))
	} else {
		code, gapsIn = replaceTokens([]byte(contents))
	}
	if _, err := source.ParseFile(name, code); err != nil {
		return []byte{}, []string{""}
	}
	slices.Sort(gapsIn)
	return code, slices.Compact(gapsIn)
}

func replaceTokens(contents []byte) (code []byte, gapsIn []string) {
	tokens, _ := hclsyntax.LexConfig(contents, "", hcl.InitialPos)
	var place codePlace
	code = []byte{}
	copied := 0
	for i, token := range tokens {
		place.advance(tokens, i)
		if !bytes.Contains(token.Bytes, []byte(placeholderPrefix)) {
			continue
		}
		code = append(code, contents[copied:token.Range.Start.Byte]...)
		copied = token.Range.End.Byte
		switch {
		case token.Type != hclsyntax.TokenIdent:
			code = append(code, asInterpolations.Replace(string(token.Bytes))...)
		case place.isInBody() && standsAlone(tokens, i):
			gapsIn = append(gapsIn, place.provider)
		default:
			code = append(code, asReferences.Replace(string(token.Bytes))...)
		}
	}
	return append(code, contents[copied:]...), gapsIn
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
