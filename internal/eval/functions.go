package eval

import (
	"encoding/base64"
	"errors"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// libraryFunctions behave as Terraform's do. Any other function gives unknown.
var libraryFunctions = sync.OnceValue(func() map[string]function.Function {
	return map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "can": tryfunc.CanFunc, "ceil": stdlib.CeilFunc, "chomp": stdlib.ChompFunc,
		"coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
		"contains": stdlib.ContainsFunc, "csvdecode": stdlib.CSVDecodeFunc, "element": stdlib.ElementFunc,
		"flatten": stdlib.FlattenFunc, "floor": stdlib.FloorFunc, "keys": stdlib.KeysFunc, "lower": stdlib.LowerFunc,
		"jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc, "max": stdlib.MaxFunc,
		"merge": stdlib.MergeFunc, "min": stdlib.MinFunc, "range": stdlib.RangeFunc, "regex": stdlib.RegexFunc,
		"regexall": stdlib.RegexAllFunc, "reverse": stdlib.ReverseListFunc, "setintersection": stdlib.SetIntersectionFunc,
		"setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc, "signum": stdlib.SignumFunc,
		"slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "split": stdlib.SplitFunc, "substr": stdlib.SubstrFunc,
		"title": stdlib.TitleFunc, "trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc,
		"trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc, "try": tryfunc.TryFunc,
		"upper": stdlib.UpperFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,

		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
		"tomap":  stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"toset":  stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),

		"abspath": identity, "pathexpand": identity, "sensitive": identity, "nonsensitive": identity,
		"length": define(1, length), "coalesce": define(1, coalesce), "lookup": define(2, lookup), "one": define(1, one),
		"alltrue": define(1, search(cty.False)), "anytrue": define(1, search(cty.True)),
		"startswith": compare(strings.HasPrefix), "endswith": compare(strings.HasSuffix), "strcontains": compare(strings.Contains),
		"base64decode": transcode(base64.StdEncoding.DecodeString),
		"base64encode": transcode(func(s string) ([]byte, error) { return base64.StdEncoding.AppendEncode(nil, []byte(s)), nil }),
		"yamldecode":   define(1, yamlDecode),
	}
})

var (
	identity        = define(1, func(args []cty.Value) (cty.Value, error) { return args[0], nil })
	unknownFunction = define(0, func([]cty.Value) (cty.Value, error) { return cty.DynamicVal, nil })
	errArgument     = errors.New("unsuitable argument")
)

// functionTable adds the functions that need the evaluator: those that read a
// file, and those whose result can be far larger than their arguments.
func (e *Evaluator) functionTable() map[string]function.Function {
	if e.functions == nil {
		e.functions = maps.Clone(libraryFunctions())
		maps.Copy(e.functions, map[string]function.Function{
			"file":       define(1, e.file),
			"distinct":   e.multiplying(stdlib.DistinctFunc.Call),
			"format":     e.multiplying(stdlib.FormatFunc.Call),
			"formatlist": e.multiplying(stdlib.FormatListFunc.Call),
			"join":       e.multiplying(join),
			"replace":    e.multiplying(replace),
		})
	}
	return e.functions
}

// define makes a function of at least so many arguments, which may be unknown.
func define(required int, call func([]cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if len(args) < required {
				return cty.NilVal, errArgument
			}
			return call(args)
		},
	})
}

var hugeWidth = regexp.MustCompile(`%[^a-zA-Z%]*\d{4}`)

// multiplying charges the largest possible result before it is made.
func (e *Evaluator) multiplying(call func([]cty.Value) (cty.Value, error)) function.Function {
	return define(1, func(args []cty.Value) (cty.Value, error) {
		all := cty.TupleVal(args)
		first, _ := Text(args[0])
		if !all.IsWhollyKnown() || hugeWidth.MatchString(first) || !e.spend(size(args[0], maxWork)*size(all, maxWork)) {
			return cty.DynamicVal, nil
		}
		return call(args)
	})
}

func (e *Evaluator) file(args []cty.Value) (cty.Value, error) {
	if path, ok := Text(args[0]); ok && e.root.ReadFile != nil {
		if content, err := e.root.ReadFile(path); err == nil {
			return cty.StringVal(string(content)), nil
		}
	}
	return cty.DynamicVal, nil
}

func length(args []cty.Value) (cty.Value, error) {
	switch value := args[0]; {
	case !value.IsKnown():
		return cty.DynamicVal, nil
	case value.Type() == cty.String:
		return stdlib.Strlen(value)
	case value.IsNull() || !value.CanIterateElements():
		return cty.NilVal, errArgument
	default:
		return value.Length(), nil
	}
}

func coalesce(args []cty.Value) (cty.Value, error) {
	for _, value := range args {
		if !value.IsKnown() {
			return cty.DynamicVal, nil
		}
		if !value.IsNull() && !value.RawEquals(cty.StringVal("")) {
			return value, nil
		}
	}
	return cty.NilVal, errArgument
}

func lookup(args []cty.Value) (cty.Value, error) {
	found := Select(args[0], Path{stepOf(args[1])})
	switch {
	case stepOf(args[1]) == Every:
		return cty.DynamicVal, nil
	case len(found) == 1:
		return found[0], nil
	case len(args) > 2:
		return args[2], nil
	}
	return cty.NilVal, errArgument
}

func one(args []cty.Value) (cty.Value, error) {
	switch {
	case !args[0].IsKnown():
		return cty.DynamicVal, nil
	case !isSequence(args[0]) || args[0].LengthInt() > 1:
		return cty.NilVal, errArgument
	case args[0].LengthInt() == 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	}
	return args[0].AsValueSlice()[0], nil
}

// search gives decisive if a list holds it, and otherwise its opposite.
func search(decisive cty.Value) func([]cty.Value) (cty.Value, error) {
	return func(args []cty.Value) (cty.Value, error) {
		result := decisive.Not()
		for _, element := range Select(args[0], Path{Every}) {
			if !element.IsKnown() {
				result = cty.DynamicVal
			} else if (stepOf(element) == "true") == decisive.True() {
				return decisive, nil
			}
		}
		return result, nil
	}
}

func compare(holds func(a, b string) bool) function.Function {
	return define(2, func(args []cty.Value) (cty.Value, error) {
		a, okA := Text(args[0])
		b, okB := Text(args[1])
		if !okA || !okB {
			return cty.DynamicVal, nil
		}
		return cty.BoolVal(holds(a, b)), nil
	})
}

func transcode(convert func(string) ([]byte, error)) function.Function {
	return define(1, func(args []cty.Value) (cty.Value, error) {
		input, ok := Text(args[0])
		if !ok {
			return cty.DynamicVal, nil
		}
		output, err := convert(input)
		return cty.StringVal(string(output)), err
	})
}

func join(args []cty.Value) (cty.Value, error) {
	separator, _ := Text(args[0])
	var parts []string
	for _, element := range Select(cty.TupleVal(args[1:]), Path{Every, Every}) {
		part, ok := Text(element)
		if !ok {
			return cty.NilVal, errArgument
		}
		parts = append(parts, part)
	}
	return cty.StringVal(strings.Join(parts, separator)), nil
}

// replace takes a pattern between slashes as a regular expression.
func replace(args []cty.Value) (cty.Value, error) {
	if len(args) == 3 {
		if pattern, _ := Text(args[1]); len(pattern) > 1 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
			return stdlib.RegexReplace(args[0], cty.StringVal(pattern[1:len(pattern)-1]), args[2])
		}
	}
	return stdlib.ReplaceFunc.Call(args)
}

var yamlAlias = regexp.MustCompile(`(^|[\s,\[{:])\*[\w-]`)

// yamlDecode gives up on more aliases than can be expanded safely.
func yamlDecode(args []cty.Value) (cty.Value, error) {
	const maxAliases = 16
	if content, ok := Text(args[0]); !ok || len(yamlAlias.FindAllStringIndex(content, maxAliases+1)) > maxAliases {
		return cty.DynamicVal, nil
	}
	return ctyyaml.YAMLDecodeFunc.Call(args)
}
