package rewrite

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	stateBackend "github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/hcledit"
)

// Settings maps a backend's arguments to HCL expressions.
type Settings map[string]string

// The arguments of a workspaces block stand in Settings under these names.
const (
	inWorkspaces    = "workspaces."
	workspaceName   = inWorkspaces + "name"
	workspacePrefix = inWorkspaces + "prefix"
)

// flagSettings is what the values of a -backend-config flag say.
type flagSettings struct {
	// settings may be written, and withheld names the arguments that may not.
	settings Settings
	withheld []string
	// flags are the values that the manifest may hold.
	flags []string
}

// readFlags reads the values of a flag as terraform init does. KEY=VALUE counts as of the given origin.
func (w *writer) readFlags(flags []string, pairOrigin stateBackend.Origin) (flagSettings, error) {
	read := flagSettings{settings: Settings{}}
	for _, flag := range flags {
		arguments, err := stateBackend.ReadFlag(flag)
		if err != nil {
			return read, err
		}
		origin := pairOrigin
		if stateBackend.IsFile(flag) {
			origin = w.originOf(flag)
			flag = w.repo.FromTop(flag)
		}
		kept, withheld := arguments.WithoutSecrets(w.State.Backend, origin)
		maps.Copy(read.settings, settingsOf(kept))
		read.withheld = append(read.withheld, withheld...)
		if stateBackend.IsFile(flag) || len(withheld) == 0 {
			read.flags = append(read.flags, flag)
		}
	}
	return read, nil
}

func (w *writer) originOf(onDisk string) stateBackend.Origin {
	name, err := w.repo.Path(onDisk)
	if err != nil || w.repo.Private(name) {
		return stateBackend.Private
	}
	return stateBackend.Public
}

func settingsOf(arguments stateBackend.Arguments) Settings {
	settings := Settings{}
	for name, value := range arguments {
		if name == "workspaces" && value.Type().IsObjectType() {
			settings.addWorkspaces(settingsOf(value.AsValueMap()))
		} else {
			settings[name] = string(hclwrite.TokensForValue(value).Bytes())
		}
	}
	return settings
}

func settingsIn(file *hcledit.File, body *hclsyntax.Body) Settings {
	settings := Settings{}
	for name, attribute := range body.Attributes {
		settings[name] = file.Text(attribute.Expr.Range())
	}
	return settings
}

func (s Settings) addWorkspaces(inner Settings) {
	for name, value := range inner {
		s[inWorkspaces+name] = value
	}
}

// replaceSettings gives new values to the arguments that a body has, and returns the other settings.
func replaceSettings(editor *hcledit.Editor, body *hclsyntax.Body, changed Settings) (rest Settings) {
	attributes := maps.Clone(body.Attributes)
	for _, workspaces := range hcledit.Blocks(body, "workspaces") {
		for name, attribute := range workspaces.Body.Attributes {
			attributes[inWorkspaces+name] = attribute
		}
	}
	rest = Settings{}
	for name, value := range changed {
		if attribute := attributes[name]; attribute != nil {
			editor.Replace(attribute.Expr.Range(), value)
		} else {
			rest[name] = value
		}
	}
	return rest
}

// definition returns a setting as it is written in a backend block.
func (s Settings) definition(name string) string {
	if inner, isNested := strings.CutPrefix(name, inWorkspaces); isNested {
		return fmt.Sprintf("workspaces {\n  %s = %s\n}", inner, s[name])
	}
	return name + " = " + s[name]
}

func (s Settings) object() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		lines = append(lines, name+" = "+s[name])
	}
	return "{\n" + strings.Join(lines, "\n") + "\n}"
}

func (s Settings) oneLine() string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		items = append(items, name+" = "+strings.Join(strings.Fields(s[name]), " "))
	}
	return "{ " + strings.Join(items, ", ") + " }"
}

// constant returns the value of a setting that is a plain string, or nothing.
func (s Settings) constant(name string) string {
	if value, isConstant := s.pattern(name); isConstant {
		return value
	}
	return ""
}

// pattern returns a setting's value, with a * for each part that is computed.
func (s Settings) pattern(name string) (pattern string, isConstant bool) {
	expr := parseExpression(s[name])
	return patternOf(expr), expr != nil && len(expr.Variables()) == 0
}

// parseExpression returns nil for text that is no expression.
func parseExpression(source string) hclsyntax.Expression {
	expr, diagnostics := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil
	}
	return expr
}

// patternOf returns a string's text, with a * for each interpolation.
func patternOf(expr hclsyntax.Expression) string {
	template, isTemplate := expr.(*hclsyntax.TemplateExpr)
	if !isTemplate {
		return "*"
	}
	var pattern strings.Builder
	for _, part := range template.Parts {
		if _, isLiteral := part.(*hclsyntax.LiteralValueExpr); isLiteral {
			pattern.WriteString(hcledit.Constant(part))
		} else {
			pattern.WriteString("*")
		}
	}
	return pattern.String()
}

// insideQuotes returns what gives an expression's value between the quotes of a string.
func insideQuotes(source string) string {
	switch parseExpression(source).(type) {
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr:
		if strings.HasPrefix(source, `"`) {
			return source[1 : len(source)-1]
		}
	}
	return "${" + source + "}"
}

// cutEnding divides a string expression into its start, as it is written between quotes,
// and the literal text with which it ends.
func cutEnding(source string) (start, ending string) {
	inside := insideQuotes(source)
	template, isTemplate := parseExpression(`"` + inside + `"`).(*hclsyntax.TemplateExpr)
	if !isTemplate || len(template.Parts) == 0 {
		return inside, ""
	}
	last, isLiteral := template.Parts[len(template.Parts)-1].(*hclsyntax.LiteralValueExpr)
	// A quoted part of an interpolation is a literal too, and does not end the string.
	if !isLiteral || last.Range().End.Byte != len(inside)+1 {
		return inside, ""
	}
	return inside[:last.Range().Start.Byte-1], hcledit.Constant(last)
}

// withEnding returns a string expression whose value is changed at its end.
func withEnding(source string, change func(string) string) string {
	start, ending := cutEnding(source)
	if start == "" {
		return hcledit.Quote(change(ending))
	}
	// The letter stands for whatever the start gives.
	return `"` + start + hcledit.Escape(change("x" + ending)[1:]) + `"`
}
