// Package backend reads the arguments of a state's backend, says which of them may be
// written where they could be committed, and names the place that they lead to.
// What each type of backend takes is data, in policies/catalog/backends.yaml.
package backend

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/text"
)

// Arguments holds a backend's arguments by name. A nested block is an object.
type Arguments map[string]cty.Value

// IsFile reports whether a value of -backend-config names a file, and is not KEY=VALUE.
func IsFile(flag string) bool { return !strings.Contains(flag, "=") }

// ReadFlag reads one value of -backend-config as terraform init does.
func ReadFlag(flag string) (Arguments, error) {
	if IsFile(flag) {
		return readFile(flag)
	}
	name, value, _ := strings.Cut(flag, "=")
	if !hclsyntax.ValidIdentifier(name) {
		return nil, fmt.Errorf("%s is not the name of a backend's argument", text.Span(name))
	}
	return Arguments{name: cty.StringVal(value)}, nil
}

func readFile(name string) (Arguments, error) {
	content, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	if filepath.Ext(name) == ".json" {
		arguments, isObject := fromJSON(content)
		if !isObject {
			return nil, fmt.Errorf("%s is not a JSON object", name)
		}
		return arguments, nil
	}
	file, err := hcledit.Parse(name, content)
	if err != nil {
		return nil, err
	}
	return constantsIn(file.Body), nil
}

// fromJSON leaves out the arguments that are null.
func fromJSON(content []byte) (Arguments, bool) {
	content, err := text.Decode(content)
	var object ctyjson.SimpleJSONValue
	if err != nil || object.UnmarshalJSON(content) != nil || !object.Type().IsObjectType() {
		return nil, false
	}
	arguments := Arguments{}
	for name, value := range object.AsValueMap() {
		if !value.IsNull() {
			arguments[name] = value
		}
	}
	return arguments, true
}

// constantsIn leaves out the arguments that are null, or that refer to a variable.
func constantsIn(body *hclsyntax.Body) Arguments {
	arguments := Arguments{}
	for name, attribute := range body.Attributes {
		value, diagnostics := attribute.Expr.Value(nil)
		if !diagnostics.HasErrors() && !value.IsNull() {
			arguments[name] = value
		}
	}
	for _, block := range body.Blocks {
		arguments[block.Type] = cty.ObjectVal(constantsIn(block.Body))
	}
	return arguments
}

// String returns an argument that is a string, or nothing.
func (a Arguments) String(name string) string {
	value, isSet := a[name]
	if !isSet || value.IsNull() || value.Type() != cty.String {
		return ""
	}
	return value.AsString()
}
