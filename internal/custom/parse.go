package custom

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/conftest/parser/hcl2"
	"github.com/open-policy-agent/conftest/parser/json"
	"github.com/open-policy-agent/conftest/parser/yaml"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/types"
)

// OPA's test runner and compiler find built-in functions only in its registry.
func init() {
	declare := func(name string, arguments ...types.Type) *rego.Function {
		return &rego.Function{Name: name, Decl: types.NewFunction(arguments, types.A)}
	}
	rego.RegisterBuiltin2(declare("parse_config", types.S, types.S), func(_ rego.BuiltinContext, format, content *ast.Term) (*ast.Term, error) {
		return parse(stringOf(format), []byte(stringOf(content)))
	})
	rego.RegisterBuiltin1(declare("parse_config_file", types.S), func(call rego.BuiltinContext, name *ast.Term) (*ast.Term, error) {
		return parseFile(besidePolicy(call, name))
	})
	rego.RegisterBuiltin1(declare("parse_combined_config_files", types.NewArray(nil, types.S)), parseCombined)
}

func stringOf(term *ast.Term) string {
	value, _ := term.Value.(ast.String)
	return string(value)
}

func besidePolicy(call rego.BuiltinContext, name *ast.Term) string {
	return filepath.Join(filepath.Dir(call.Location.File), stringOf(name))
}

func parse(format string, content []byte) (*ast.Term, error) {
	var (
		document any
		err      error
	)
	switch strings.ToLower(format) {
	case "json":
		err = (&json.Parser{}).Unmarshal(content, &document)
	case "yaml", "yml":
		err = (&yaml.Parser{}).Unmarshal(content, &document)
	case "hcl2", "hcl", "tf", "tfvars":
		err = hcl2.Parser{}.Unmarshal(content, &document)
	default:
		// An ordinary error would only leave the rule undefined, which is a pass.
		return nil, rego.NewHaltError(fmt.Errorf("plangate has no %q parser; use json, yaml or hcl2, or run this policy with conftest", format))
	}
	if err != nil {
		return nil, err
	}
	value, err := ast.InterfaceToValue(document)
	return ast.NewTerm(value), err
}

func parseFile(path string) (*ast.Term, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, rego.NewHaltError(err)
	}
	return parse(strings.TrimPrefix(filepath.Ext(path), "."), content)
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

func combinedEntry(path string, contents *ast.Term) *ast.Term {
	return ast.ObjectTerm(ast.Item(pathKey, ast.StringTerm(path)), ast.Item(contentsKey, contents))
}
