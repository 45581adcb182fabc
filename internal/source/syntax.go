package source

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
)

// block is a top-level block, in the same form for both syntaxes. A nested
// block's labels are keys, as in JSON.
type block struct {
	kind     string
	labels   []string
	body     model.Object
	position finding.Position
}

var fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "terraform"},
	{Type: "locals"},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "check", LabelNames: []string{"name"}},
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "ephemeral", LabelNames: []string{"type", "name"}},
}}

// parse reads either syntax, going by the name.
func parse(name string, content []byte) (hcl.Body, error) {
	if bytes.HasPrefix(content, []byte("\x00GITCRYPT\x00")) {
		return nil, &Error{Position: finding.Position{File: name}, Cause: "the file is encrypted; run `git-crypt unlock` first"}
	}
	content, err := text.Decode(content)
	if err != nil {
		return nil, failure(finding.Position{File: name}, err)
	}
	var (
		file        *hcl.File
		diagnostics hcl.Diagnostics
	)
	switch {
	case tokens(content) > maxFileTokens:
		return nil, failure(finding.Position{File: name}, errTooDense)
	case strings.HasSuffix(name, ".json") && nestsTooDeep(content):
		return nil, &Error{Position: finding.Position{File: name}, Cause: tooDeep}
	case strings.HasSuffix(name, ".json"):
		file, diagnostics = hcljson.Parse(content, name)
	default:
		if diagnostics = checkLimits(content, name, hclsyntax.LexConfig); diagnostics == nil {
			file, diagnostics = hclsyntax.ParseConfig(content, name, hcl.InitialPos)
		}
	}
	if diagnostics.HasErrors() {
		return nil, syntaxError(name, diagnostics)
	}
	return file.Body, nil
}

// syntaxError keeps only the summary. The detail can quote the source.
func syntaxError(name string, diagnostics hcl.Diagnostics) error {
	first := diagnostics[0]
	position := finding.Position{File: name}
	if first.Subject != nil {
		position.Line = first.Subject.Start.Line
	}
	if _, ours := first.Extra.(pastLimit); ours {
		return &Error{Position: position, Cause: first.Summary}
	}
	return &Error{Position: position, Cause: "syntax error: " + first.Summary + "; `terraform validate` gives the details"}
}

// blocks returns the top-level blocks that the model has a place for.
func blocks(name string, body hcl.Body) ([]block, error) {
	content, _, diagnostics := body.PartialContent(fileSchema)
	if diagnostics.HasErrors() {
		return nil, syntaxError(name, diagnostics)
	}
	var all []block
	for _, found := range content.Blocks {
		if found.Type == "check" {
			scoped, err := blocks(name, found.Body)
			if err != nil {
				return nil, err
			}
			all = append(all, scoped...)
			continue
		}
		object, err := arguments(name, found.Body, found.Type == "variable")
		if err != nil {
			return nil, err
		}
		all = append(all, block{found.Type, found.Labels, object, finding.Position{File: name, Line: found.DefRange.Start.Line}})
	}
	return all, nil
}

// arguments converts a body. In a variable block, type is no expression and
// JSON strings are no templates; literal says so.
func arguments(name string, body hcl.Body, literal bool) (model.Object, error) {
	if native, ok := body.(*hclsyntax.Body); ok {
		return nativeObject(native, literal), nil
	}
	attributes, diagnostics := body.JustAttributes()
	object := model.Object{}
	for key, attribute := range attributes {
		object[key] = jsonExpr(attribute.Expr, literal, &diagnostics)
	}
	if diagnostics.HasErrors() {
		return nil, syntaxError(name, diagnostics)
	}
	return withDynamic(object), nil
}

func nativeObject(body *hclsyntax.Body, literal bool) model.Object {
	object := make(model.Object, len(body.Attributes))
	for name, attribute := range body.Attributes {
		if object[name] = attribute.Expr; !literal || name != "type" {
			eval.Meter(attribute.Expr)
		}
	}
	for _, nested := range body.Blocks {
		inner := nativeObject(nested.Body, false)
		if len(nested.Labels) > 0 {
			inner = model.Object{nested.Labels[0]: inner}
		}
		list, _ := object[nested.Type].(model.List)
		object[nested.Type] = append(list, inner)
	}
	return withDynamic(object)
}

func jsonExpr(expr hcl.Expression, literal bool, diagnostics *hcl.Diagnostics) model.Expr {
	if pairs, problems := hcl.ExprMap(expr); !problems.HasErrors() {
		object := model.Object{}
		for _, pair := range pairs {
			if key, _ := pair.Key.Value(nil); key.Type() == cty.String && key.AsString() != "//" {
				object[key.AsString()] = jsonExpr(pair.Value, literal, diagnostics)
			}
		}
		return withDynamic(object)
	}
	if elements, problems := hcl.ExprList(expr); !problems.HasErrors() {
		list := make(model.List, len(elements))
		for i, element := range elements {
			list[i] = jsonExpr(element, literal, diagnostics)
		}
		return list
	}
	value, _ := expr.Value(nil)
	if literal || value.Type() != cty.String || !strings.Contains(value.AsString(), "{") {
		return model.Constant(value)
	}
	content, where := []byte(value.AsString()), expr.Range()
	problems := checkLimits(content, where.Filename, hclsyntax.LexTemplate)
	if problems == nil {
		var template hclsyntax.Expression
		if template, problems = hclsyntax.ParseTemplate(content, where.Filename, where.Start); !problems.HasErrors() {
			return eval.Meter(template)
		}
	}
	*diagnostics = append(*diagnostics, problems...)
	return model.Constant(value)
}

// withDynamic moves each dynamic block among the blocks that it makes.
func withDynamic(object model.Object) model.Object {
	for _, labelled := range objects(object["dynamic"]) {
		for kind, bodies := range labelled {
			for _, body := range objects(bodies) {
				contents := objects(body["content"])
				if body["for_each"] == nil || len(contents) == 0 {
					continue
				}
				dynamic := &model.Dynamic{Iterator: kind, ForEach: body["for_each"], Content: contents[0]}
				if iterator := keyword(body["iterator"]); iterator != "" {
					dynamic.Iterator = iterator
				}
				list, isList := object[kind].(model.List)
				if !isList && object[kind] != nil {
					list = model.List{object[kind]}
				}
				object[kind] = append(list, dynamic)
				delete(object, "dynamic")
			}
		}
	}
	return object
}

// objects returns a nested block's bodies, however the syntax spelt them.
func objects(expr model.Expr) []model.Object {
	switch expr := expr.(type) {
	case model.Object:
		return []model.Object{expr}
	case model.List:
		var all []model.Object
		for _, element := range expr {
			all = append(all, objects(element)...)
		}
		return all
	case *hclsyntax.ObjectConsExpr:
		object := model.Object{}
		for _, item := range expr.Items {
			object[keyword(item.KeyExpr)] = item.ValueExpr
		}
		return []model.Object{object}
	}
	return nil
}

// literal returns a plain string, number or bool as text.
func literal(expr model.Expr) string {
	if template, ok := expr.(*hclsyntax.TemplateExpr); ok {
		var all strings.Builder
		for _, part := range template.Parts {
			if len(part.Variables()) > 0 {
				return ""
			}
			all.WriteString(literal(eval.Unwrap(part)))
		}
		return all.String()
	}
	if constant, ok := expr.(*hclsyntax.LiteralValueExpr); ok {
		value, _ := eval.Text(constant.Val)
		return value
	}
	return ""
}

// keyword returns a name such as kubernetes.alias, written bare or in quotes.
// An instance key after it, which OpenTofu allows on a provider, is dropped.
func keyword(expr model.Expr) string {
	switch expr := expr.(type) {
	case *hclsyntax.ObjectConsKeyExpr:
		return keyword(expr.Wrapped)
	case *hclsyntax.IndexExpr:
		return keyword(expr.Collection)
	case *hclsyntax.ScopeTraversalExpr:
		name := expr.Traversal.RootName()
		for _, step := range expr.Traversal[1:] {
			if attribute, ok := step.(hcl.TraverseAttr); ok {
				name += "." + attribute.Name
			}
		}
		return name
	}
	name, _, _ := strings.Cut(literal(expr), "[")
	return name
}

// expression parses an expression that is given as a string.
func expression(source string) (hclsyntax.Expression, bool) {
	if checkLimits([]byte(source), "", hclsyntax.LexExpression) != nil {
		return nil, false
	}
	expr, diagnostics := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	return expr, !diagnostics.HasErrors()
}
