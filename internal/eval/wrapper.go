package eval

import (
	"cmp"
	"context"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// A wrapper around Terraform, such as Terragrunt, has files with Terraform's
// expressions and functions, but with names and further functions of its own.

// Function is one of a wrapper's own. It returns the expression that a call stands for, or
// nil for an unknown value that is computed from the arguments. It returns an error only
// where the wrapper would meet one too, since try() then takes its fallback.
type Function func(args []*Term) (model.Expr, error)

// wrapperFile is what the expressions in one of a wrapper's files can refer to.
type wrapperFile struct {
	names    model.Object
	function func(name string) Function

	// Tracing asks about the same expressions again and again. Outside loops, each is evaluated once.
	values map[hclsyntax.Expression]attempted
	calls  map[*hclsyntax.FunctionCallExpr]model.Expr
}

type attempted struct {
	value    cty.Value
	accepted bool
}

// ForWrapper returns an evaluator for a wrapper's files.
func ForWrapper(ctx context.Context, shared *Shared) *Evaluator {
	e := New(ctx, &model.Root{}, false)
	e.shared = shared
	return e
}

// File returns the environment of a wrapper's file. A name that is not among the names is
// unknown. They may be added until they are first used. For a function that is not the
// wrapper's own, function returns nil.
func (e *Evaluator) File(names model.Object, function func(name string) Function) Env {
	return Env{scope: &Scope{evaluator: e, Module: e.top.Module, file: &wrapperFile{names: names, function: function}}}
}

// Apply returns a call of one of Terraform's functions. It leaves out the arguments that are nil.
func (e *Evaluator) Apply(name string, args ...*Term) *Term {
	call := &hclsyntax.FunctionCallExpr{Name: name}
	names := model.Object{}
	for i, arg := range args {
		if arg == nil {
			continue
		}
		root := hcl.TraverseRoot{Name: strconv.Itoa(i)}
		names[root.Name] = arg
		call.Args = append(call.Args, &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{root}})
	}
	return e.File(names, func(string) Function { return nil }).Term(call)
}

// Apply returns a call of one of Terraform's functions on the term.
func (t *Term) Apply(name string) *Term { return t.env.scope.evaluator.Apply(name, t) }

// Merged lays one object over another, and either may be nil. A deep merge also merges the
// objects and joins the lists that both have.
func Merged(under, over *Term, isDeep bool) *Term {
	if under == nil || over == nil {
		return cmp.Or(over, under)
	}
	e := over.env.scope.evaluator
	if !isDeep {
		return e.Apply("merge", under, over)
	}
	isObject := func(t *Term) bool { return isCollection(t.Value()) && !isSequence(t.Value()) }
	keys, _ := over.Keys()
	common := model.Object{}
	for _, key := range keys {
		a := under.At(addr.Step(key))
		b := over.At(addr.Step(key))
		switch {
		case a == nil || b == nil:
		case isObject(b) && (isObject(a) || !a.Value().IsKnown()):
			common[key] = Merged(a, b, true)
		case isSequence(a.Value()) && isSequence(b.Value()):
			common[key] = e.Apply("concat", a, b)
		}
	}
	return e.Apply("merge", under, over, over.env.Term(common))
}

// Unknown returns the expression for a value that only a run could tell.
func Unknown(kind Kind, name string) Origin {
	return Origin{Kind: kind, Name: name, Value: cty.DynamicVal}
}

// named finds what a reference starts from, if the wrapper gives it: in the wrapper's own files,
// or in code that it generated. It also returns how many steps of the reference that took.
// The expression is nil for a member that an object lacks.
func (s *Scope) named(traversal hcl.Traversal) (expr model.Expr, steps int, isNamed bool) {
	names := s.evaluator.root.Wrapper.Values
	if s.file != nil {
		names = s.file.names
	}
	expr = names[traversal.RootName()]
	if expr == nil {
		return Unknown(Opaque, ""), 1, s.file != nil
	}
	path := addr.PathOf(traversal)
	for steps = 1; steps < len(path) && path[steps] != addr.Every; steps++ {
		object, isObject := expr.(model.Object)
		if !isObject {
			break
		}
		expr = object[string(path[steps])]
	}
	return expr, steps, true
}

// resolveNamed is resolve for what named found.
func (env Env) resolveNamed(expr model.Expr, path addr.Path, steps int) (addr.Path, cty.Value) {
	if expr == nil {
		// The object is there without the member, so that try() sees it missing.
		return append(path[:steps-1], Decoded), cty.DynamicVal
	}
	value := env.Value(expr)
	term, isTerm := expr.(*Term)
	if !isTerm || steps == len(path) || AllKnown(Select(value, path[steps:])) {
		return path[:steps], value
	}
	if settled := (part{term, path[steps:]}).value(); settled.IsKnown() {
		return path, settled
	}
	return path[:steps], value
}

func (env Env) wrapperFunction(name string) Function {
	if env.scope.file == nil {
		return nil
	}
	return env.scope.file.function(name)
}

// function returns the function that a name calls here.
func (env Env) function(name string) function.Function {
	own := env.wrapperFunction(name)
	if own == nil {
		return env.scope.evaluator.sharing(name)
	}
	return define(0, func(values []cty.Value) (cty.Value, error) {
		args := make([]*Term, len(values))
		for i, value := range values {
			args[i] = env.Term(model.Constant(value))
		}
		result, err := own(args)
		return env.Value(result), err
	})
}

// wrapperCall returns the expression that a call of a wrapper's function stands for, or nil.
func (env Env) wrapperCall(call *hclsyntax.FunctionCallExpr) model.Expr {
	own := env.wrapperFunction(call.Name)
	if own == nil || call.ExpandFinal {
		return nil
	}
	resolve := func() model.Expr {
		result, _ := own(env.terms(call.Args...))
		return result
	}
	if env.bound != nil {
		return resolve()
	}
	return remember(env.scope.evaluator, &env.scope.file.calls, call, nil, resolve)
}

// wrapperValue is attempt for an expression in a wrapper's file.
func (env Env) wrapperValue(expr hclsyntax.Expression) (cty.Value, bool) {
	expr = Unwrap(expr)
	if env.bound != nil {
		return env.sharedValue(expr)
	}
	pending := attempted{cty.DynamicVal, true}
	found := remember(env.scope.evaluator, &env.scope.file.values, expr, pending, func() attempted {
		value, accepted := env.sharedValue(expr)
		return attempted{value, accepted}
	})
	return found.value, found.accepted
}

// Environment returns the environment variables that a wrapper is seen to set for the root module.
func (env Env) Environment() model.Object { return env.scope.evaluator.root.Wrapper.Environment }
