package terragrunt

import (
	"bytes"
	"maps"
	"path"
	"path/filepath"
	"regexp"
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
	// isOptional is set when only a run could tell whether it is disabled.
	isOptional bool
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
		r.generateFile(a, label, block, origin)
	}
}

func (r *run) generateFile(a *Assembly, label string, block map[string]cty.Value, origin finding.Position) {
	name, isNamed := knownText(block["path"])
	name = path.Clean(name)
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
	isOptional := isPlaceholder(block["disable"])
	if isOptional && !r.takesOptional(a, label, name, contents) {
		return
	}
	// An absolute path differs from one checkout to the next.
	mayVary := isOptional || strings.Contains(contents, r.absolute("."))
	a.generated[name] = generated{origin: origin, isExact: isKnown && !mayVary, isOptional: isOptional}
	contents = r.withLocalSources(a, path.Dir(name), contents)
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

// takesOptional decides on a file whose disable is unknown. It is taken to be there,
// as a resource with an unknown count is. If it is an alternative to another file, the
// unit is read once with each.
func (r *run) takesOptional(a *Assembly, label, name, contents string) bool {
	var rivals []string
	for other, file := range a.generated {
		if file.isOptional && shareProvider(string(a.overlay.Files[other]), contents) {
			rivals = append(rivals, other)
		}
	}
	if len(rivals) == 0 && !r.checkout.With(a.overlay).Has(path.Join(a.Dir, name)) {
		return true
	}
	isEnabled := condition{Filename: "generate " + label}
	r.conditions = append(r.conditions, isEnabled)
	if r.assumedFalse[isEnabled] {
		return false
	}
	for _, rival := range rivals {
		delete(a.overlay.Files, rival)
	}
	return true
}

var providerHeader = regexp.MustCompile(`provider\s+"[^"]+"`)

// shareProvider reports whether two files both configure the same default provider.
func shareProvider(a, b string) bool {
	if strings.Contains(a, "alias") || strings.Contains(b, "alias") {
		return false
	}
	inB := providerHeader.FindAllString(b, -1)
	return slices.ContainsFunc(providerHeader.FindAllString(a, -1), func(header string) bool {
		return slices.Contains(inB, header)
	})
}

var moduleSourceArgument = regexp.MustCompile(`\bsource\s*=\s*"[^"]*`)

// withLocalSources makes a module call relative where it names a folder of the
// checkout by its absolute path, as one that starts with get_repo_root does.
func (r *run) withLocalSources(a *Assembly, subfolder, contents string) string {
	return moduleSourceArgument.ReplaceAllStringFunc(contents, func(argument string) string {
		start, address, _ := strings.Cut(argument, `"`)
		dir, isInside := r.pathFrom(".", address)
		if !filepath.IsAbs(address) || !isInside {
			return argument
		}
		return start + `"./` + source.Relative(path.Join(a.Dir, subfolder), dir)
	})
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
