package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// file is unknown for a file that cannot be read here, since the runner may have it.
func (e *Evaluator) file(args []cty.Value) (cty.Value, error) {
	return e.read(args[0]), nil
}

// fileExists is never false, for the same reason.
func (e *Evaluator) fileExists(args []cty.Value) (cty.Value, error) {
	if _, found := e.readBytes(args[0]); found {
		return cty.True, nil
	}
	return cty.UnknownVal(cty.Bool), nil
}

func (e *Evaluator) ofFile(encode encoder) function.Function {
	return define(1, func(args []cty.Value) (cty.Value, error) {
		content, found := e.readBytes(args[0])
		if !found || !e.spend(len(content)/16) {
			return cty.DynamicVal, nil
		}
		return cty.StringVal(encode(content)), nil
	})
}

func (e *Evaluator) read(name cty.Value) cty.Value {
	if content, found := e.readBytes(name); found {
		return cty.StringVal(string(content))
	}
	return cty.DynamicVal
}

func (e *Evaluator) readBytes(name cty.Value) (content []byte, found bool) {
	path, ok := Text(name)
	if !ok || e.root.ReadFile == nil {
		return nil, false
	}
	content, err := e.root.ReadFile(path)
	return content, err == nil
}

// templateOrigins returns the origins of a call of templatefile. With nothing but constants to
// fill in, a template that is not in the repository is a file on the runner like any other.
func (env Env) templateOrigins(expr *hclsyntax.FunctionCallExpr, path addr.Path) []Origin {
	args := listOf(expr.Args)
	variables := env.Origins(args[1:], nil)
	content, inRepository := Text(env.scope.evaluator.read(env.Value(args[0])))
	isFilledIn := slices.ContainsFunc(variables, func(o Origin) bool { return o.Kind != Literal })
	if inRepository {
		isFilledIn = strings.Contains(content, "${") || strings.Contains(content, "%{")
	}
	if !isFilledIn {
		return env.fileContent(expr, path)
	}
	origins := env.computed(expr, args, path)
	if inRepository {
		return origins
	}
	return append(origins, marked(env.fileContent(expr, nil), func(o *Origin) {
		o.Ingredient = true
		o.Whole = len(path) > 0
	})...)
}

func (e *Evaluator) templateFile(args []cty.Value) (cty.Value, error) {
	return e.render(args[0], e.read(args[0]), args[1]), nil
}

func (e *Evaluator) templateString(args []cty.Value) (cty.Value, error) {
	return e.render(cty.StringVal(""), args[0], args[1]), nil
}

func (e *Evaluator) render(name, content, variables cty.Value) cty.Value {
	result := cty.DynamicVal
	e.inTemplate(name, content, variables, func(env Env, template model.Expr) { result = env.Value(template) })
	return result
}

// inTemplate calls use with a parsed template and the environment of its
// variables, unless the template is unknown or does not parse.
func (e *Evaluator) inTemplate(name, content, variables cty.Value, use func(Env, model.Expr)) {
	// A template may render itself.
	const deepest = 8
	text, known := Text(content)
	if !known || e.root.ParseTemplate == nil || e.templates == deepest || !e.spend(len(text)) {
		return
	}
	file, _ := Text(name)
	template, err := e.root.ParseTemplate(file, []byte(text))
	if err != nil {
		return
	}
	env := e.top.Env()
	bound := map[string]bool{}
	for _, traversal := range template.Variables() {
		variable := traversal.RootName()
		if bound[variable] {
			continue
		}
		bound[variable] = true
		value := cty.DynamicVal
		if given := Select(variables, addr.Path{addr.Step(variable)}); len(given) == 1 {
			value = given[0]
		}
		env = env.with(iterator{name: variable, value: value})
	}
	e.templates++
	use(env, template)
	e.templates--
}
