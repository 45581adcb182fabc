package fix

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
)

// outliner spells string expressions as text in which one private character stands for each part
// that is not a constant. Two expressions with one outline are equal in every environment.
type outliner struct {
	// syntax is nil if references are left as they are.
	syntax *model.Syntax
	// parts holds the source of each such part.
	parts []string
	// steps bounds the references that are followed, which may form a cycle.
	steps int
}

const (
	firstPart = '\U000F0000'
	mostSteps = 10_000
)

func (o *outliner) outline(file *hcledit.File, expr hclsyntax.Expression) string {
	switch expr := expr.(type) {
	case nil:
		return ""
	case *hclsyntax.LiteralValueExpr:
		if constant := hcledit.Constant(expr); constant != "" {
			return constant
		}
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range expr.Parts {
			text.WriteString(o.outline(file, part))
		}
		return text.String()
	case *hclsyntax.TemplateWrapExpr:
		return o.outline(file, expr.Wrapped)
	case *hclsyntax.ParenthesesExpr:
		return o.outline(file, expr.Expression)
	case *hclsyntax.FunctionCallExpr:
		if text, ok := o.outlineCall(file, expr); ok {
			return text
		}
	case *hclsyntax.ScopeTraversalExpr:
		if in, definition := o.definition(expr); definition != nil {
			return o.outline(in, definition)
		}
	}
	return o.part(file.Text(expr.Range()))
}

func (o *outliner) outlineCall(file *hcledit.File, call *hclsyntax.FunctionCallExpr) (text string, ok bool) {
	if len(call.Args) == 0 || call.ExpandFinal {
		return "", false
	}
	switch call.Name {
	case "pathexpand", "abspath", "tostring":
		return o.outline(file, call.Args[0]), true
	case "format":
		pieces := strings.Split(hcledit.Constant(call.Args[0]), "%s")
		if len(pieces) != len(call.Args) || len(pieces) == 1 {
			return "", false
		}
		text = pieces[0]
		for i, piece := range pieces[1:] {
			text += o.outline(file, call.Args[i+1]) + piece
		}
		return text, !strings.Contains(text, "%")
	case "join":
		list, isList := call.Args[len(call.Args)-1].(*hclsyntax.TupleConsExpr)
		if len(call.Args) != 2 || !isList {
			return "", false
		}
		var pieces []string
		for _, element := range list.Exprs {
			pieces = append(pieces, o.outline(file, element))
		}
		return strings.Join(pieces, o.outline(file, call.Args[0])), true
	}
	return "", false
}

// definition returns the expression of a local value, or of the name of a cluster or a lookup.
func (o *outliner) definition(reference *hclsyntax.ScopeTraversalExpr) (*hcledit.File, hclsyntax.Expression) {
	ref := addr.ParseRef(reference.Traversal)
	o.steps++
	if o.syntax == nil || o.steps > mostSteps {
		return nil, nil
	}
	found := o.syntax.Named(ref.Subject())
	if len(found) != 1 {
		return nil, nil
	}
	if local, isLocal := found[0].Node.(*hclsyntax.Attribute); isLocal && len(ref.Rest) == 0 {
		return found[0].File, local.Expr
	}
	isCluster := ref.Kind == addr.ResourceRef && catalog.BuiltinRecipes().For(ref.Resource) != nil
	if isCluster && slices.Equal(ref.Rest, addr.Path{"name"}) {
		return found[0].File, argumentOf(found[0].Block(), "name")
	}
	return nil, nil
}

func (o *outliner) part(source string) string {
	at := slices.Index(o.parts, source)
	if at < 0 {
		at = len(o.parts)
		o.parts = append(o.parts, source)
	}
	return string(firstPart + rune(at))
}

// expression turns an outline, or a piece of one, back into code.
func (o *outliner) expression(outline string) string {
	var code, constant strings.Builder
	for _, character := range outline {
		at := int(character - firstPart)
		if at < 0 || at >= len(o.parts) {
			constant.WriteRune(character)
			continue
		}
		if outline == string(character) {
			return o.parts[at]
		}
		code.WriteString(hcledit.Escape(constant.String()) + "${" + o.parts[at] + "}")
		constant.Reset()
	}
	return `"` + code.String() + hcledit.Escape(constant.String()) + `"`
}

// outlineOf outlines code that a fix is about to write.
func (o *outliner) outlineOf(code string) string {
	file, err := hcledit.Parse("", []byte("value = "+code+"\n"))
	if err != nil {
		return code
	}
	return o.outline(file, file.Body.Attributes["value"].Expr)
}
