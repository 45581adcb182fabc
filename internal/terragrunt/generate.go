package terragrunt

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// A generate block can be handed on as a value, so the value carries its position under these keys.
const (
	originFile = "#file"
	originLine = "#line"
)

// generateBlocks evaluates the generate blocks, or the attribute of that name.
func (s scope) generateBlocks(expr model.Expr) map[string]cty.Value {
	all := map[string]cty.Value{}
	if attribute, ok := expr.(hclsyntax.Expression); ok {
		origin := originValue(s.position(attribute))
		for label, block := range attributes(merged(shallow, s.value(attribute))) {
			all[label] = origin
			if isObject(block) {
				all[label] = merged(shallow, origin, block)
			}
		}
		return all
	}
	for _, block := range labelledBlocks(expr) {
		all[block.label] = merged(shallow, originValue(s.contentsPosition(block.body["contents"])), s.value(block.body))
	}
	return all
}

func originValue(position finding.Position) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{
		originFile: cty.StringVal(position.File),
		originLine: cty.NumberIntVal(int64(position.Line)),
	})
}

// originOf is the reverse of originValue.
func originOf(block map[string]cty.Value) finding.Position {
	var origin finding.Position
	origin.File, _ = textOf(block[originFile])
	if line := block[originLine]; line.Type() == cty.Number {
		number, _ := line.AsBigFloat().Int64()
		origin.Line = int(number)
	}
	return origin
}

// contentsPosition returns where generated code is written: in a template, or in the block.
func (s scope) contentsPosition(contents model.Expr) finding.Position {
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
func (r *reading) generate(a *Assembly, blocks map[string]cty.Value) {
	for _, label := range slices.Sorted(maps.Keys(blocks)) {
		block := attributes(blocks[label])
		r.generateFile(a, label, block, originOf(block))
	}
}

func (r *reading) generateFile(a *Assembly, label string, block map[string]cty.Value, origin finding.Position) {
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
	if mode == "skip" && r.hasFile(a, name) {
		return
	}

	contents, ok := textOf(block["contents"])
	if !ok {
		contents = unknownText
	}
	isKnown := !strings.Contains(contents, placeholderPrefix)
	isOptional := isPlaceholder(block["disable"])
	if isOptional && !r.includesOptional(a, label, name, contents) {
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
	r.addPartlyKnown(a, name, contents, origin)
}

// addPartlyKnown adds a generated file that has placeholders, and a gap for what they hide.
func (r *reading) addPartlyKnown(a *Assembly, name, contents string, origin finding.Position) {
	// A file that is not code is left out, which makes it unknown to file().
	a.overlay.Files[name] = nil
	isTfvars := strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
	if !source.IsConfigFile(name) && !isTfvars {
		return
	}
	code, gapsIn := withReferences(name, contents)
	a.overlay.Files[name] = code
	for _, provider := range gapsIn {
		gap := Gap{Kind: MissingCode, Position: origin, Provider: provider, Fix: checkThePlan}
		gap.Cause = "part or all of the generated file " + text.Span(name) + " is known only in a run, or could not be read"
		if source.IsOverrideFile(name) || isTfvars {
			gap.Kind = MissingSettings
		}
		r.addGap(gap)
	}
}

// includesOptional decides on a file whose disable is unknown. It is taken to be there,
// as a resource with an unknown count is. If it is an alternative to another file, the
// unit is read once with each.
func (r *reading) includesOptional(a *Assembly, label, name, contents string) bool {
	var alternatives []string
	for other, file := range a.generated {
		if file.isOptional && shareProvider(string(a.overlay.Files[other]), contents) {
			alternatives = append(alternatives, other)
		}
	}
	if len(alternatives) == 0 && !r.hasFile(a, name) {
		return true
	}
	isEnabled := condition{Filename: "generate " + label}
	r.conditions = append(r.conditions, isEnabled)
	if r.assumedFalse[isEnabled] {
		return false
	}
	for _, alternative := range alternatives {
		delete(a.overlay.Files, alternative)
	}
	return true
}

// hasFile reports whether the root module, as assembled so far, has a file.
func (r *reading) hasFile(a *Assembly, name string) bool {
	return r.checkout.With(a.overlay).Has(path.Join(a.Dir, name))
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
func (r *reading) withLocalSources(a *Assembly, subfolder, contents string) string {
	return moduleSourceArgument.ReplaceAllStringFunc(contents, func(argument string) string {
		start, address, _ := strings.Cut(argument, `"`)
		dir, isInside := r.pathFrom(".", address)
		if !filepath.IsAbs(address) || !isInside {
			return argument
		}
		return start + `"./` + tree.Relative(path.Join(a.Dir, subfolder), dir)
	})
}

func isTrue(value cty.Value) bool {
	if !isSet(value) {
		return false
	}
	text, _ := eval.Text(value)
	return text == "true"
}
