package eval

import (
	"errors"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// implementation is the body of a function. Its arguments may be null or unknown.
type implementation func(args []cty.Value) (cty.Value, error)

// pureFunctions behave as Terraform's do, and cost no more than their arguments are large.
var pureFunctions = sync.OnceValue(func() map[string]function.Function {
	functions := map[string]function.Function{
		"can": tryfunc.CanFunc,
		"try": tryfunc.TryFunc,

		"abs":      stdlib.AbsoluteFunc,
		"ceil":     stdlib.CeilFunc,
		"floor":    stdlib.FloorFunc,
		"log":      stdlib.LogFunc,
		"max":      stdlib.MaxFunc,
		"min":      stdlib.MinFunc,
		"parseint": stdlib.ParseIntFunc,
		"pow":      stdlib.PowFunc,
		"signum":   stdlib.SignumFunc,

		"convert":  define(2, convertToType),
		"tobool":   stdlib.MakeToFunc(cty.Bool),
		"tolist":   conversion(cty.List(cty.DynamicPseudoType)),
		"tomap":    conversion(cty.Map(cty.DynamicPseudoType)),
		"tonumber": stdlib.MakeToFunc(cty.Number),
		"toset":    conversion(cty.Set(cty.DynamicPseudoType)),
		"tostring": stdlib.MakeToFunc(cty.String),

		// Paths stay as written, since the runner's folders are not known.
		"abspath":    identity,
		"pathexpand": identity,

		// No value is marked as sensitive or ephemeral here.
		"ephemeralasnull": identity,
		"nonsensitive":    identity,
		"sensitive":       identity,
	}
	maps.Copy(functions, collectionFunctions())
	maps.Copy(functions, encodingFunctions())
	maps.Copy(functions, networkFunctions())
	maps.Copy(functions, textFunctions())
	return functions
})

var (
	identity = define(1, func(args []cty.Value) (cty.Value, error) { return args[0], nil })
	// unknownFunction stands for any other. It must not fail, or try() would take its fallback.
	unknownFunction = define(0, func([]cty.Value) (cty.Value, error) { return cty.DynamicVal, nil })
	errArgument     = errors.New("unsuitable argument")
)

// functionName drops the namespace that a built-in function may be called by.
func functionName(written string) string { return strings.TrimPrefix(written, "core::") }

func (e *Evaluator) function(written string) function.Function {
	name := functionName(written)
	if pure, ok := pureFunctions()[name]; ok {
		return pure
	}
	if e.functions == nil {
		e.functions = e.meteredFunctions()
	}
	if metered, ok := e.functions[name]; ok {
		return metered
	}
	return unknownFunction
}

// meteredFunctions need the evaluator: they read a file, search a collection that
// was not charged for, or can make a result far larger than their arguments.
func (e *Evaluator) meteredFunctions() map[string]function.Function {
	functions := map[string]function.Function{
		"file":           define(1, e.file),
		"fileexists":     define(1, e.fileExists),
		"templatefile":   define(2, e.templateFile),
		"contains":       define(2, e.contains),
		"index":          define(2, e.index),
		"distinct":       define(1, e.distinct),
		"format":         e.multiplying(converting(stdlib.FormatFunc)),
		"formatlist":     e.multiplying(converting(stdlib.FormatListFunc)),
		"indent":         e.multiplying(indent),
		"join":           e.multiplying(converting(stdlib.JoinFunc)),
		"replace":        e.multiplying(replace.Call),
		"setproduct":     define(2, e.setProduct),
		"templatestring": define(2, e.templateString),
	}
	for name, encode := range fileEncoders {
		functions[name] = e.ofFile(encode)
	}
	return functions
}

// converting calls a library's function as HCL would, with each argument converted to its parameter's type.
func converting(library function.Function) implementation {
	return func(args []cty.Value) (cty.Value, error) {
		parameters := library.Params()
		converted := make([]cty.Value, len(args))
		for i, arg := range args {
			parameter := library.VarParam()
			if i < len(parameters) {
				parameter = &parameters[i]
			}
			if parameter == nil {
				return cty.NilVal, errArgument
			}
			var err error
			converted[i], err = convertTo(arg, parameter.Type)
			if err != nil {
				return cty.NilVal, err
			}
		}
		return library.Call(converted)
	}
}

// define makes a function of at least so many arguments. No value is ever
// marked, and allowing marks spares a search of each argument for them.
func define(required int, call implementation) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{
			Type:             cty.DynamicPseudoType,
			AllowNull:        true,
			AllowUnknown:     true,
			AllowDynamicType: true,
			AllowMarked:      true,
		},
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if len(args) < required {
				return cty.NilVal, errArgument
			}
			return call(args)
		},
	})
}

var hugeWidth = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[^a-zA-Z%]*\d{4}`) })

// multiplying charges the largest possible result before it is made.
func (e *Evaluator) multiplying(call implementation) function.Function {
	return define(1, func(args []cty.Value) (cty.Value, error) {
		all := cty.TupleVal(args)
		first, _ := Text(args[0])
		if !all.IsWhollyKnown() || hugeWidth().MatchString(first) {
			return cty.DynamicVal, nil
		}
		if !e.spend(size(args[0], maxWork) * size(all, maxWork)) {
			return cty.DynamicVal, nil
		}
		return call(args)
	})
}
