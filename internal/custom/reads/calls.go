package reads

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// call analyses a compiled call, whose last operand may receive the result.
func (a *analysis) call(operator ast.Ref, operands []*ast.Term, s scope) {
	arity := a.compiler.GetArity(operator)
	if arity < 0 || arity > len(operands) {
		a.selectEverything()
		return
	}
	arguments := make([]value, arity)
	for i := range arguments {
		arguments[i] = a.term(operands[i], s)
	}
	var result value
	if operator.HasPrefix(ast.DefaultRootRef) {
		for _, function := range a.compiler.GetRulesExact(operator) {
			result = union(result, a.rule(function, arguments))
		}
	} else {
		result = a.builtin(operator.String(), operands[:arity], arguments)
	}
	for _, output := range operands[arity:] {
		a.match(output, result, s)
	}
}

// builtin knows the functions that need less than the whole of an argument.
func (a *analysis) builtin(name string, operands []*ast.Term, arguments []value) value {
	isScalar := func(operand *ast.Term) bool { return ast.IsScalar(operand.Value) }
	switch name {
	case ast.IsArray.Name, ast.IsBoolean.Name, ast.IsNull.Name, ast.IsNumber.Name, ast.IsObject.Name,
		ast.IsSet.Name, ast.IsString.Name, ast.TypeNameBuiltin.Name:
		return nil
	case ast.Count.Name, ast.ObjectKeys.Name:
		a.member(arguments[0], anyKey)
		return nil
	case ast.ArrayConcat.Name:
		return a.member(union(arguments...), anyKey).under(anyKey)
	case ast.Equal.Name, ast.NotEqual.Name:
		if slices.ContainsFunc(operands, isScalar) {
			return nil
		}
	case ast.Member.Name:
		if isScalar(operands[0]) {
			a.member(arguments[1], anyKey)
			return nil
		}
	case ast.ObjectGet.Name:
		if ast.IsConstant(operands[1].Value) {
			return union(a.get(arguments[0], operands[1]), arguments[2])
		}
	}
	a.observe(union(arguments...))
	return nil
}

// get follows the key of object.get, which is a path if it is an array.
func (a *analysis) get(object value, key *ast.Term) value {
	path, isPath := key.Value.(*ast.Array)
	if !isPath {
		path = ast.NewArray(key)
	}
	path.Foreach(func(step *ast.Term) { object = a.index(object, step, scope{}) })
	return object
}
