package custom

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/conftest/parser/hcl2"
	"github.com/open-policy-agent/conftest/parser/json"
	"github.com/open-policy-agent/conftest/parser/toml"
	"github.com/open-policy-agent/conftest/parser/yaml"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/regojson"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
)

// Format is the language of a file that is no plan. The zero value is unknown.
type Format string

// The formats, by conftest's names for their parsers.
const (
	JSON Format = "json"
	YAML Format = "yaml"
	TOML Format = "toml"
	HCL  Format = "hcl2"
)

// formats is keyed by a parser's name, or a file's extension.
var formats = map[string]Format{
	"json": JSON, "yaml": YAML, "yml": YAML, "toml": TOML,
	"hcl2": HCL, "hcl": HCL, "tf": HCL, "tfvars": HCL, "tofu": HCL,
}

type parser interface {
	Unmarshal(content []byte, into any) error
}

var parsers = map[Format]parser{JSON: &json.Parser{}, YAML: &yaml.Parser{}, TOML: &toml.Parser{}, HCL: hcl2.Parser{}}

// ParseFormat checks a parser's name.
func ParseFormat(name string) (Format, error) {
	format, known := formats[strings.ToLower(name)]
	if !known {
		return "", fmt.Errorf("plangate has no %q parser; use json, yaml, toml or hcl2, or check this with conftest", name)
	}
	return format, nil
}

// FormatOf goes by a file's extension.
func FormatOf(path string) Format { return formats[extensionOf(path)] }

func extensionOf(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

// conftestOnly holds the extensions and names of the other files that conftest parses.
var conftestOnly = []string{
	"codeowners", "cue", "dockerfile", "dockerignore", "edn", "env", "gitignore", "groovy", "hocon", "ini",
	"jenkinsfile", "jsonc", "jsonnet", "nginx.conf", "properties", "spdx", "textproto", "vcl", "xml",
}

// NeedsConftest reports whether only conftest has a parser for the file.
func NeedsConftest(path string) bool {
	return slices.Contains(conftestOnly, extensionOf(path)) ||
		slices.Contains(conftestOnly, strings.ToLower(filepath.Base(path)))
}

// Documents returns the inputs that conftest makes of a file: its content, or
// each element of that if it is a list or several YAML documents.
func (f Format) Documents(content []byte) ([]ast.Value, error) {
	value, err := f.parse(content)
	if err != nil {
		return nil, err
	}
	list, isList := value.(*ast.Array)
	if !isList {
		return []ast.Value{value}, nil
	}
	documents := make([]ast.Value, list.Len())
	for i := range documents {
		documents[i] = list.Elem(i).Value
	}
	return documents, nil
}

// checkLimits guards the two parsers that have no limit of their own on nesting,
// and would overflow the stack.
func (f Format) checkLimits(content []byte) error {
	const maxTOMLBrackets = 20_000
	switch f {
	case HCL:
		return source.CheckHCL(content)
	case TOML:
		if bytes.Count(content, []byte("["))+bytes.Count(content, []byte("{")) > maxTOMLBrackets {
			return fmt.Errorf("the TOML has more than the limit of %d opening brackets", maxTOMLBrackets)
		}
	}
	return nil
}

func (f Format) parse(content []byte) (ast.Value, error) {
	content, err := text.Decode(content)
	if err != nil {
		return nil, err
	}
	if err := f.checkLimits(content); err != nil {
		return nil, err
	}
	var document any
	if err := parsers[f].Unmarshal(content, &document); err != nil {
		return nil, err
	}
	// OPA's own conversion would write an account number as 1.23456789012e+11.
	return regojson.From(document)
}
