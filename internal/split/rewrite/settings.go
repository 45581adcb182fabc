package rewrite

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/text"
)

// Settings maps a backend's arguments to HCL expressions.
type Settings map[string]string

// ParseSettings reads the arguments of a flag as terraform init does: each is
// KEY=VALUE or the name of a file.
func ParseSettings(arguments []string) (Settings, error) {
	settings := Settings{}
	for _, argument := range arguments {
		if name, value, isPair := strings.Cut(argument, "="); isPair {
			if !hclsyntax.ValidIdentifier(name) {
				return nil, fmt.Errorf("%s is not the name of a backend's argument", text.Span(name))
			}
			settings[name] = hcledit.Quote(value)
			continue
		}
		content, err := os.ReadFile(argument)
		if err != nil {
			return nil, err
		}
		file, err := hcledit.Parse(argument, content)
		if err != nil {
			return nil, err
		}
		for name, attribute := range file.Body.Attributes {
			settings[name] = file.Text(attribute.Expr.Range())
		}
	}
	return settings, nil
}

func (s Settings) object() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		lines = append(lines, name+" = "+s[name])
	}
	return "{\n" + strings.Join(lines, "\n") + "\n}"
}

// constant returns the value of a setting that is a plain string, or nothing.
func (s Settings) constant(name string) string {
	expr, diagnostics := hclsyntax.ParseExpression([]byte(s[name]), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return ""
	}
	return hcledit.Constant(expr)
}
