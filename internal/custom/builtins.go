package custom

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/types"
)

// These are conftest's own built-in functions. OPA's test runner and compiler
// find such functions only in its registry.
func init() {
	declare := func(name string, arguments ...types.Type) *rego.Function {
		return &rego.Function{Name: name, Decl: types.NewFunction(arguments, types.A)}
	}
	rego.RegisterBuiltin2(declare("parse_config", types.S, types.S), parseConfig)
	rego.RegisterBuiltin1(declare("parse_config_file", types.S), parseConfigFile)
	rego.RegisterBuiltin1(declare("parse_combined_config_files", types.NewArray(nil, types.S)), parseCombined)
}

func parseConfig(_ rego.BuiltinContext, name, content *ast.Term) (*ast.Term, error) {
	return parseOrHalt(stringOf(name), []byte(stringOf(content)))
}

func parseConfigFile(call rego.BuiltinContext, name *ast.Term) (*ast.Term, error) {
	return parseFile(besidePolicy(call, name))
}

func parseCombined(call rego.BuiltinContext, names *ast.Term) (*ast.Term, error) {
	var paths []string
	if list, ok := names.Value.(*ast.Array); ok {
		list.Foreach(func(name *ast.Term) { paths = append(paths, besidePolicy(call, name)) })
	}
	slices.Sort(paths)
	var entries []*ast.Term
	for _, path := range paths {
		contents, err := parseFile(path)
		if err != nil {
			return nil, err
		}
		entries = append(entries, combinedEntry(path, contents))
	}
	return ast.ArrayTerm(entries...), nil
}

func besidePolicy(call rego.BuiltinContext, name *ast.Term) string {
	return filepath.Join(filepath.Dir(call.Location.File), stringOf(name))
}

func parseFile(path string) (*ast.Term, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, rego.NewHaltError(err)
	}
	return parseOrHalt(extensionOf(path), content)
}

// parseOrHalt halts at an unknown parser. An ordinary error would only leave
// the rule undefined, which is a pass.
func parseOrHalt(name string, content []byte) (*ast.Term, error) {
	format, err := ParseFormat(name)
	if err != nil {
		return nil, rego.NewHaltError(err)
	}
	value, err := format.parse(content)
	return ast.NewTerm(value), err
}
