package source

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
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
	{Type: "removed"},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "check", LabelNames: []string{"name"}},
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "ephemeral", LabelNames: []string{"type", "name"}},
	{Type: "action", LabelNames: []string{"type", "name"}},
}}

// parse reads either syntax, going by the name.
func parse(name string, content []byte) (hcl.Body, error) {
	if bytes.HasPrefix(content, []byte(gitCryptHeader)) {
		cause := "the file is encrypted; run `git-crypt unlock` first"
		return nil, &Error{Position: finding.Position{File: name}, Cause: cause}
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
		diagnostics = checkLimits(content, name, hclsyntax.LexConfig)
		if diagnostics == nil {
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
	cause := "syntax error: " + first.Summary + "; `terraform validate` gives the details"
	return &Error{Position: position, Cause: cause}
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
		position := finding.Position{File: name, Line: found.DefRange.Start.Line}
		all = append(all, block{found.Type, found.Labels, object, position})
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
		object[name] = attribute.Expr
		if !literal || name != "type" {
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
	template, problems := parseTemplate([]byte(value.AsString()), expr.Range().Filename, expr.Range().Start)
	if problems.HasErrors() {
		*diagnostics = append(*diagnostics, problems...)
		return model.Constant(value)
	}
	return template
}

func parseTemplate(content []byte, name string, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics) {
	if problems := checkLimits(content, name, hclsyntax.LexTemplate); problems != nil {
		return nil, problems
	}
	template, problems := hclsyntax.ParseTemplate(content, name, start)
	if problems.HasErrors() {
		return nil, problems
	}
	return eval.Meter(template), nil
}

// withDynamic moves each dynamic block among the blocks that it makes.
func withDynamic(object model.Object) model.Object {
	for _, labelled := range objects(object["dynamic"]) {
		for kind, bodies := range labelled {
			for _, body := range objects(bodies) {
				addDynamic(object, kind, body)
			}
		}
	}
	return object
}

func addDynamic(object model.Object, kind string, body model.Object) {
	contents := objects(body["content"])
	if body["for_each"] == nil || len(contents) == 0 {
		return
	}
	iterator := cmp.Or(keyword(body["iterator"]), kind)
	list, isList := object[kind].(model.List)
	if !isList && object[kind] != nil {
		list = model.List{object[kind]}
	}
	object[kind] = append(list, &model.Dynamic{Iterator: iterator, ForEach: body["for_each"], Content: contents[0]})
	delete(object, "dynamic")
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

// literal returns a plain string, number or bool as text. It is empty for anything else.
func literal(expr model.Expr) string {
	text, _ := plainText(expr)
	return text
}

func plainText(expr model.Expr) (string, bool) {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return eval.Text(expr.Val)
	case *hclsyntax.TemplateExpr:
		var all strings.Builder
		for _, part := range expr.Parts {
			text, ok := plainText(eval.Unwrap(part))
			if !ok {
				return "", false
			}
			all.WriteString(text)
		}
		return all.String(), true
	}
	return "", false
}

// unquoted reads an expression that JSON syntax and old HCL put in quotes, such
// as an address or a type. Any other expression stays as it is.
func unquoted(expr model.Expr) model.Expr {
	if text, ok := plainText(expr); ok {
		if parsed, ok := expression(text); ok {
			return parsed
		}
	}
	return expr
}

// keyword returns a name such as kubernetes.alias, written bare or in quotes.
func keyword(expr model.Expr) string {
	switch expr := expr.(type) {
	case *hclsyntax.ObjectConsKeyExpr:
		return keyword(expr.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		return addr.PathOf(expr.Traversal).String()[1:]
	}
	return literal(expr)
}

// expression parses an expression that is given as a string.
func expression(source string) (hclsyntax.Expression, bool) {
	if checkLimits([]byte(source), "", hclsyntax.LexExpression) != nil {
		return nil, false
	}
	expr, diagnostics := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	return expr, !diagnostics.HasErrors()
}
