package eval

import (
	"path"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func textFunctions() map[string]function.Function {
	return map[string]function.Function{
		"basename":    pathPart(path.Base),
		"chomp":       stdlib.ChompFunc,
		"dirname":     pathPart(path.Dir),
		"endswith":    compare(strings.HasSuffix),
		"formatdate":  stdlib.FormatDateFunc,
		"lower":       stdlib.LowerFunc,
		"regex":       stdlib.RegexFunc,
		"regexall":    stdlib.RegexAllFunc,
		"split":       stdlib.SplitFunc,
		"startswith":  compare(strings.HasPrefix),
		"strcontains": compare(strings.Contains),
		"strrev":      stdlib.ReverseFunc,
		"substr":      stdlib.SubstrFunc,
		"timeadd":     stdlib.TimeAddFunc,
		"timecmp":     ofTexts(2, timeCompare),
		"title":       stdlib.TitleFunc,
		"trim":        stdlib.TrimFunc,
		"trimprefix":  stdlib.TrimPrefixFunc,
		"trimspace":   stdlib.TrimSpaceFunc,
		"trimsuffix":  stdlib.TrimSuffixFunc,
		"upper":       stdlib.UpperFunc,
	}
}

// ofTexts makes a function of so many strings. It is called only when they are known.
func ofTexts(count int, call func(texts []string) (cty.Value, error)) function.Function {
	return define(count, whenKnown(func(args []cty.Value) (cty.Value, error) {
		texts := make([]string, len(args))
		for i, arg := range args {
			text, ok := Text(arg)
			if !ok || i >= count {
				return cty.NilVal, errArgument
			}
			texts[i] = text
		}
		return call(texts)
	}))
}

func compare(holds func(a, b string) bool) function.Function {
	return ofTexts(2, func(texts []string) (cty.Value, error) { return cty.BoolVal(holds(texts[0], texts[1])), nil })
}

// pathPart gives no answer for the root module's own folder. That is written as
// a dot here, and may stand for an absolute path, as in basename(path.cwd).
func pathPart(part func(string) string) function.Function {
	return ofTexts(1, func(texts []string) (cty.Value, error) {
		name := path.Base(texts[0])
		isRelative := name == "." || name == ".."
		if texts[0] != "" && isRelative {
			return cty.DynamicVal, nil
		}
		return cty.StringVal(part(texts[0])), nil
	})
}

func timeCompare(texts []string) (cty.Value, error) {
	first, err := time.Parse(time.RFC3339, texts[0])
	if err != nil {
		return cty.NilVal, err
	}
	second, err := time.Parse(time.RFC3339, texts[1])
	return cty.NumberIntVal(int64(first.Compare(second))), err
}

func indent(args []cty.Value) (cty.Value, error) {
	const widest = 1000
	if width, ok := StepOf(args[0]).Index(); !ok || width > widest {
		return cty.DynamicVal, nil
	}
	return converting(stdlib.IndentFunc)(args)
}

// replace takes a pattern between slashes as a regular expression.
var replace = ofTexts(3, func(texts []string) (cty.Value, error) {
	pattern := texts[1]
	if len(pattern) > 1 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/") {
		return stdlib.RegexReplace(cty.StringVal(texts[0]), cty.StringVal(pattern[1:len(pattern)-1]), cty.StringVal(texts[2]))
	}
	return cty.StringVal(strings.ReplaceAll(texts[0], pattern, texts[2])), nil
})
