package eval

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// file is unknown for a file that cannot be read here, since the runner may have it.
func (e *Evaluator) file(args []cty.Value) (cty.Value, error) {
	return e.read(args[0]), nil
}

// ofFile makes a function that calls another on a file's content.
func (e *Evaluator) ofFile(name string) function.Function {
	return define(1, func(args []cty.Value) (cty.Value, error) {
		return pureFunctions()[name].Call([]cty.Value{e.read(args[0])})
	})
}

func (e *Evaluator) read(name cty.Value) cty.Value {
	path, ok := Text(name)
	if !ok || e.root.ReadFile == nil {
		return cty.DynamicVal
	}
	content, err := e.root.ReadFile(path)
	if err != nil {
		return cty.DynamicVal
	}
	return cty.StringVal(string(content))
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
