package terragrunt

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
)

// A generate block can be handed on as a value, so the value carries its place.
const (
	originFile = "#file"
	originLine = "#line"
)

// generateBlocks evaluates the generate blocks, or the attribute of that name.
func (s scope) generateBlocks(expr model.Expr) map[string]cty.Value {
	all := map[string]cty.Value{}
	if attribute, ok := expr.(hclsyntax.Expression); ok {
		origin := originValue(s.position(attribute))
		for label, block := range attributes(merged(false, s.value(attribute))) {
			all[label] = origin
			if isObject(block) {
				all[label] = merged(false, origin, block)
			}
		}
		return all
	}
	for _, block := range labelledBlocks(expr) {
		all[block.label] = merged(false, originValue(s.written(block.body["contents"])), s.value(block.body))
	}
	return all
}

func originValue(position finding.Position) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{
		originFile: cty.StringVal(position.File),
		originLine: cty.NumberIntVal(int64(position.Line)),
	})
}

// written returns where generated code is written: in a template, or in the block.
func (s scope) written(contents model.Expr) finding.Position {
	call, ok := contents.(*hclsyntax.FunctionCallExpr)
	readsFile := ok && (call.Name == "file" || call.Name == "templatefile")
	if readsFile && len(call.Args) > 0 {
		if name, ok := s.argumentPath(s.values(call.Args[:1])); ok && s.exists(name) {
			return finding.Position{File: name, Line: 1}
		}
	}
	return s.position(contents)
}

// generated is a file that a generate block writes.
type generated struct {
	// origin is where its code starts, by a path in the tree.
	origin finding.Position
	// isExact is set when any run is sure to write the file just so.
	isExact bool
}

const checkThePlan = "Check the unit's plan with `plangate test`, which reads the files that Terragrunt generated."

// generate adds the files of the generate blocks to the assembly.
func (r *run) generate(a *Assembly, blocks map[string]cty.Value) {
	for _, label := range slices.Sorted(maps.Keys(blocks)) {
		block := attributes(blocks[label])
		var origin finding.Position
		origin.File, _ = textOf(block[originFile])
		if line := block[originLine]; line.Type() == cty.Number {
			number, _ := line.AsBigFloat().Int64()
			origin.Line = int(number)
		}
		r.generateFile(a, block, origin)
	}
}

func (r *run) generateFile(a *Assembly, block map[string]cty.Value, origin finding.Position) {
	name, isNamed := knownText(block["path"])
	name = path.Clean(name)
	// An unknown disable leaves the file in, as an unknown count leaves a resource.
	if isTrue(block["disable"]) {
		if mode, _ := knownText(block["if_disabled"]); isNamed && mode == "remove" {
			a.overlay.Files[name] = nil
		}
		return
	}
	if !isNamed {
		cause := "the name of a file that Terragrunt generates is known only in a run"
		r.addGap(Gap{Kind: MissingCode, Position: origin, Cause: cause, Fix: checkThePlan})
		return
	}
	mode, _ := knownText(block["if_exists"])
	if mode == "skip" && r.checkout.With(a.overlay).Has(path.Join(a.Dir, name)) {
		return
	}

	contents, ok := textOf(block["contents"])
	if !ok {
		contents = unknownText
	}
	isKnown := !strings.Contains(contents, placeholderPrefix)
	// An absolute path differs from one checkout to the next.
	mayVary := isPlaceholder(block["disable"]) || strings.Contains(contents, r.absolute("."))
	a.generated[name] = generated{origin: origin, isExact: isKnown && !mayVary}
	if isKnown {
		a.overlay.Files[name] = append([]byte{}, contents...)
		return
	}
	// To file(), a file that is not there is unknown.
	a.overlay.Files[name] = nil
	isTfvars := strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
	if !source.IsConfigFile(name) && !isTfvars {
		return
	}
	code, lost := withReferences(name, contents)
	a.overlay.Files[name] = code
	for _, provider := range lost {
		gap := Gap{Kind: MissingCode, Position: origin, Provider: provider, Fix: checkThePlan}
		gap.Cause = "part or all of the generated file " + text.Span(name) + " is known only in a run, or could not be read"
		if source.IsOverrideFile(name) || isTfvars {
			gap.Kind = MissingSettings
		}
		r.addGap(gap)
	}
}

func isTrue(value cty.Value) bool {
	if !isSet(value) {
		return false
	}
	text, _ := eval.Text(value)
	return text == "true"
}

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
// stands for whole lines is dropped, and lost then names the provider whose block
// it was in, or has "" if it was elsewhere.
func withReferences(name, contents string) (code []byte, lost []string) {
	if strings.HasSuffix(name, ".json") {
		code = []byte(asInterpolations.Replace(contents))
	} else {
		code, lost = replaceTokens([]byte(contents))
	}
	if _, err := source.ParseFile(name, code); err != nil {
		return []byte{}, []string{""}
	}
	slices.Sort(lost)
	return code, slices.Compact(lost)
}

func replaceTokens(contents []byte) (code []byte, lost []string) {
	tokens, _ := hclsyntax.LexConfig(contents, "", hcl.InitialPos)
	var place codePlace
	code = []byte{}
	copied := 0
	for i, token := range tokens {
		place.take(tokens, i)
		if !bytes.Contains(token.Bytes, []byte(placeholderPrefix)) {
			continue
		}
		code = append(code, contents[copied:token.Range.Start.Byte]...)
		copied = token.Range.End.Byte
		switch {
		case token.Type != hclsyntax.TokenIdent:
			code = append(code, asInterpolations.Replace(string(token.Bytes))...)
		case place.isInBody() && standsAlone(tokens, i):
			lost = append(lost, place.provider)
		default:
			code = append(code, asReferences.Replace(string(token.Bytes))...)
		}
	}
	return append(code, contents[copied:]...), lost
}

// codePlace follows where a token of generated code stands.
type codePlace struct {
	// open holds the brackets that are open.
	open []hclsyntax.TokenType
	// provider is the label of the provider block that is open.
	provider string
}

func (p *codePlace) take(tokens hclsyntax.Tokens, i int) {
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
