package eval

import (
	"compress/gzip"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/plangate/plangate/internal/addr"
)

func textFunctions() map[string]function.Function {
	return map[string]function.Function{
		"base64decode": define(1, base64Decode),
		"base64encode": transform(base64Encode),
		"base64gzip":   transform(base64Gzip),
		"basename":     pathPart(path.Base),
		"chomp":        stdlib.ChompFunc,
		"csvdecode":    stdlib.CSVDecodeFunc,
		"dirname":      pathPart(path.Dir),
		"endswith":     compare(strings.HasSuffix),
		"formatdate":   stdlib.FormatDateFunc,
		"jsondecode":   stdlib.JSONDecodeFunc,
		"jsonencode":   stdlib.JSONEncodeFunc,
		"lower":        stdlib.LowerFunc,
		"md5":          digest(md5.New),
		"regex":        stdlib.RegexFunc,
		"regexall":     stdlib.RegexAllFunc,
		"sha1":         digest(sha1.New),
		"sha256":       digest(sha256.New),
		"sha512":       digest(sha512.New),
		"split":        stdlib.SplitFunc,
		"startswith":   compare(strings.HasPrefix),
		"strcontains":  compare(strings.Contains),
		"strrev":       stdlib.ReverseFunc,
		"substr":       stdlib.SubstrFunc,
		"timeadd":      stdlib.TimeAddFunc,
		"title":        stdlib.TitleFunc,
		"trim":         stdlib.TrimFunc,
		"trimprefix":   stdlib.TrimPrefixFunc,
		"trimspace":    stdlib.TrimSpaceFunc,
		"trimsuffix":   stdlib.TrimSuffixFunc,
		"upper":        stdlib.UpperFunc,
		"urlencode":    transform(url.QueryEscape),
		"yamldecode":   define(1, yamlDecode),
		"yamlencode":   ctyyaml.YAMLEncodeFunc,
	}
}

// textArguments returns the arguments as text. With one that is not known, they are nil.
func textArguments(args []cty.Value) ([]string, error) {
	if !AllKnown(args) {
		return nil, nil
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		text, ok := Text(arg)
		if !ok {
			return nil, errArgument
		}
		texts[i] = text
	}
	return texts, nil
}

func transform(change func(string) string) function.Function {
	return define(1, func(args []cty.Value) (cty.Value, error) {
		texts, err := textArguments(args)
		if texts == nil {
			return cty.DynamicVal, err
		}
		return cty.StringVal(change(texts[0])), nil
	})
}

func compare(holds func(a, b string) bool) function.Function {
	return define(2, func(args []cty.Value) (cty.Value, error) {
		texts, err := textArguments(args)
		if texts == nil {
			return cty.DynamicVal, err
		}
		return cty.BoolVal(holds(texts[0], texts[1])), nil
	})
}

// pathPart gives no answer for the root module's own folder. That is written as
// a dot here, and may stand for an absolute path, as in basename(path.cwd).
func pathPart(part func(string) string) function.Function {
	return define(1, func(args []cty.Value) (cty.Value, error) {
		texts, err := textArguments(args)
		if texts == nil {
			return cty.DynamicVal, err
		}
		if name := path.Base(texts[0]); texts[0] != "" && (name == "." || name == "..") {
			return cty.DynamicVal, nil
		}
		return cty.StringVal(part(texts[0])), nil
	})
}

func digest(newHash func() hash.Hash) function.Function {
	return transform(func(text string) string {
		sum := newHash()
		sum.Write([]byte(text))
		return hex.EncodeToString(sum.Sum(nil))
	})
}

func base64Encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// base64Gzip flushes before it closes, as Terraform does, since that changes the bytes.
func base64Gzip(text string) string {
	var compressed strings.Builder
	writer := gzip.NewWriter(&compressed)
	// Writing to a builder cannot fail.
	_, _ = writer.Write([]byte(text))
	_ = writer.Flush()
	_ = writer.Close()
	return base64Encode(compressed.String())
}

func base64Decode(args []cty.Value) (cty.Value, error) {
	texts, err := textArguments(args)
	if texts == nil {
		return cty.DynamicVal, err
	}
	decoded, err := base64.StdEncoding.DecodeString(texts[0])
	return cty.StringVal(string(decoded)), err
}

func indent(args []cty.Value) (cty.Value, error) {
	const widest = 1000
	if width, ok := StepOf(args[0]).Index(); !ok || width > widest {
		return cty.DynamicVal, nil
	}
	return stdlib.IndentFunc.Call(args)
}

func join(args []cty.Value) (cty.Value, error) {
	separator, _ := Text(args[0])
	parts, err := textArguments(Select(cty.TupleVal(args[1:]), addr.Path{addr.Every, addr.Every}))
	return cty.StringVal(strings.Join(parts, separator)), err
}

// replace takes a pattern between slashes as a regular expression.
func replace(args []cty.Value) (cty.Value, error) {
	texts, err := textArguments(args)
	if len(texts) != 3 {
		return cty.DynamicVal, err
	}
	pattern := texts[1]
	if len(pattern) > 1 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/") {
		return stdlib.RegexReplace(cty.StringVal(texts[0]), cty.StringVal(pattern[1:len(pattern)-1]), cty.StringVal(texts[2]))
	}
	return cty.StringVal(strings.ReplaceAll(texts[0], pattern, texts[2])), nil
}

var yamlAlias = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[\s,\[{:])\*[\w-]`) })

// yamlDecode gives up on more aliases than can be expanded safely.
func yamlDecode(args []cty.Value) (cty.Value, error) {
	const maxAliases = 16
	content, ok := Text(args[0])
	if !ok || len(yamlAlias().FindAllStringIndex(content, maxAliases+1)) > maxAliases {
		return cty.DynamicVal, nil
	}
	return ctyyaml.YAMLDecodeFunc.Call(args)
}
