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
		"max":      stdlib.MaxFunc,
		"min":      stdlib.MinFunc,
		"parseint": stdlib.ParseIntFunc,
		"signum":   stdlib.SignumFunc,

		"tobool":   stdlib.MakeToFunc(cty.Bool),
		"tolist":   conversion(cty.List(cty.DynamicPseudoType)),
		"tomap":    conversion(cty.Map(cty.DynamicPseudoType)),
		"tonumber": stdlib.MakeToFunc(cty.Number),
		"toset":    conversion(cty.Set(cty.DynamicPseudoType)),
		"tostring": stdlib.MakeToFunc(cty.String),

		// Paths stay as written, since the runner's folders are not known.
		"abspath":      identity,
		"pathexpand":   identity,
		"nonsensitive": identity,
		"sensitive":    identity,
	}
	maps.Copy(functions, collectionFunctions())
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
	return map[string]function.Function{
		"file":           define(1, e.file),
		"filebase64":     e.ofFile("base64encode"),
		"filemd5":        e.ofFile("md5"),
		"filesha1":       e.ofFile("sha1"),
		"filesha256":     e.ofFile("sha256"),
		"filesha512":     e.ofFile("sha512"),
		"templatefile":   define(2, e.templateFile),
		"contains":       define(2, e.contains),
		"index":          define(2, e.index),
		"distinct":       define(1, e.distinct),
		"format":         e.multiplying(stdlib.FormatFunc.Call),
		"formatlist":     e.multiplying(stdlib.FormatListFunc.Call),
		"indent":         e.multiplying(indent),
		"join":           e.multiplying(join),
		"replace":        e.multiplying(replace),
		"setproduct":     define(2, e.setProduct),
		"templatestring": define(2, e.templateString),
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
