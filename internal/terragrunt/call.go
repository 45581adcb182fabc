package terragrunt

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// textFunctions only move text about, so a placeholder comes through them whole.
var textFunctions = []string{"chomp", "concat", "format", "indent", "join", "jsonencode", "tostring", "trimspace"}

// runFunctions give a value that does not come from their arguments.
var runFunctions = []string{"get_env", "run_cmd", "sops_decrypt_file"}

func (s scope) call(expr *hclsyntax.FunctionCallExpr) cty.Value {
	if expr.Name == "try" {
		return s.firstValid(expr.Args)
	}
	args := s.values(expr.Args)
	if expr.ExpandFinal && len(args) > 0 {
		last := len(args) - 1
		if !isCollection(args[last]) {
			return placeholderFor(args...)
		}
		args = append(args[:last], elements(args[last])...)
	}
	switch name := expr.Name; {
	case len(args) == 0 || slices.Contains(runFunctions, name):
		return unknown
	case name == "merge":
		return merged(shallow, args...)
	case name == "deep_merge":
		return merged(deep, args...)
	case name == "templatefile":
		return orUnknown(s.templateFile(args))
	case name == "read_terragrunt_config":
		return orUnknown(s.readTerragruntConfig(args))
	case slices.Contains(textFunctions, name) || canTakePlaceholders(name, args):
		if result := s.apply(name, args); result.IsWhollyKnown() {
			return result
		}
	}
	return placeholderFor(args...)
}

// canTakePlaceholders reports whether a call of lookup or replace gives the right result
// in spite of placeholders, which it does if the key or the text to replace is known.
func canTakePlaceholders(name string, args []cty.Value) bool {
	if len(args) < 2 || hasPlaceholder(args[1]) {
		return false
	}
	isLookup := name == "lookup" && isObject(args[0]) && !hasUnknownKeys(args[0])
	isReplacementInCode := name == "replace" && isCode(args[0])
	return isLookup || isReplacementInCode
}

// apply calls a function as if placeholders were ordinary text.
func (s scope) apply(name string, args []cty.Value) cty.Value {
	call := &hclsyntax.FunctionCallExpr{Name: name}
	for _, arg := range args {
		call.Args = append(call.Args, &hclsyntax.LiteralValueExpr{Val: arg})
	}
	result, _ := s.evaluate(call)
	return result
}

// firstValid is try. An argument that is unknown as a whole may still fail in a
// run, and then the result is any of the later ones.
func (s scope) firstValid(args []hclsyntax.Expression) cty.Value {
	for i, arg := range args {
		if _, isValid := s.evaluate(arg); !isValid {
			continue
		}
		value := s.value(arg)
		if isPlaceholder(value) {
			return placeholderFor(append(s.values(args[i+1:]), value)...)
		}
		return value
	}
	return unknown
}

func orUnknown(value cty.Value, err error) cty.Value {
	if err != nil {
		return unknown
	}
	return value
}
