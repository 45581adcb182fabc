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
	"io"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/encoding"
	"github.com/hashicorp/go-cty-funcs/uuid"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"golang.org/x/text/encoding/ianaindex"
)

func encodingFunctions() map[string]function.Function {
	return map[string]function.Function{
		"base64decode":     ofTexts(1, base64Decode),
		"base64encode":     encoding.Base64EncodeFunc,
		"base64gunzip":     ofTexts(1, base64Gunzip),
		"base64gzip":       ofBytes(base64Gzip),
		"base64sha256":     ofBytes(digest(sha256.New, toBase64)),
		"base64sha512":     ofBytes(digest(sha512.New, toBase64)),
		"csvdecode":        stdlib.CSVDecodeFunc,
		"jsondecode":       stdlib.JSONDecodeFunc,
		"jsonencode":       stdlib.JSONEncodeFunc,
		"md5":              crypto.Md5Func,
		"rsadecrypt":       ofTexts(2, rsaDecrypt),
		"sha1":             crypto.Sha1Func,
		"sha256":           crypto.Sha256Func,
		"sha512":           crypto.Sha512Func,
		"textdecodebase64": ofTexts(2, textDecodeBase64),
		"textencodebase64": ofTexts(2, textEncodeBase64),
		"urldecode":        ofTexts(1, urlDecode),
		"urlencode":        encoding.URLEncodeFunc,
		"uuidv5":           uuid.V5Func,
		"yamldecode":       define(1, yamlDecode),
		"yamlencode":       ctyyaml.YAMLEncodeFunc,
	}
}

// encoder turns bytes into text.
type encoder func([]byte) string

var toBase64 encoder = base64.StdEncoding.EncodeToString

// fileEncoders are the functions that give a file's bytes as text. The bytes need not be text themselves.
var fileEncoders = map[string]encoder{
	"filebase64":       toBase64,
	"filebase64sha256": digest(sha256.New, toBase64),
	"filebase64sha512": digest(sha512.New, toBase64),
	"filemd5":          digest(md5.New, hex.EncodeToString),
	"filesha1":         digest(sha1.New, hex.EncodeToString),
	"filesha256":       digest(sha256.New, hex.EncodeToString),
	"filesha512":       digest(sha512.New, hex.EncodeToString),
}

func ofBytes(encode encoder) function.Function {
	return ofTexts(1, func(texts []string) (cty.Value, error) { return cty.StringVal(encode([]byte(texts[0]))), nil })
}

func digest(newHash func() hash.Hash, encode encoder) encoder {
	return func(content []byte) string {
		sum := newHash()
		sum.Write(content)
		return encode(sum.Sum(nil))
	}
}

// base64Decode stands in for the library's, which logs the bytes that it refuses.
func base64Decode(texts []string) (cty.Value, error) {
	decoded, err := base64.StdEncoding.DecodeString(texts[0])
	if err != nil || !utf8.Valid(decoded) {
		return cty.NilVal, errArgument
	}
	return cty.StringVal(string(decoded)), nil
}

// base64Gzip flushes before it closes, as Terraform does, since that changes the bytes.
func base64Gzip(content []byte) string {
	var compressed strings.Builder
	writer := gzip.NewWriter(&compressed)
	// Writing to a builder cannot fail.
	_, _ = writer.Write(content)
	_ = writer.Flush()
	_ = writer.Close()
	return toBase64([]byte(compressed.String()))
}

// base64Gunzip gives up on a text that grows far more than real ones do.
func base64Gunzip(texts []string) (cty.Value, error) {
	limit := 100 * len(texts[0])
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(texts[0])))
	if err != nil {
		return cty.NilVal, err
	}
	content, err := io.ReadAll(io.LimitReader(reader, int64(limit)))
	if len(content) == limit {
		return cty.DynamicVal, nil
	}
	return cty.StringVal(string(content)), err
}

// rsaDecrypt is unknown where the library fails, since Terraform reads more forms of key.
func rsaDecrypt(texts []string) (cty.Value, error) {
	const longestKey = 8 << 10
	if len(texts[1]) <= longestKey {
		if value, err := crypto.RsaDecrypt(cty.StringVal(texts[0]), cty.StringVal(texts[1])); err == nil {
			return value, nil
		}
	}
	return cty.DynamicVal, nil
}

func textEncodeBase64(texts []string) (cty.Value, error) {
	charset, err := ianaindex.IANA.Encoding(texts[1])
	if err != nil || charset == nil {
		return cty.NilVal, errArgument
	}
	encoded, err := charset.NewEncoder().Bytes([]byte(texts[0]))
	return cty.StringVal(toBase64(encoded)), err
}

func textDecodeBase64(texts []string) (cty.Value, error) {
	charset, err := ianaindex.IANA.Encoding(texts[1])
	if err != nil || charset == nil {
		return cty.NilVal, errArgument
	}
	encoded, err := base64.StdEncoding.DecodeString(texts[0])
	if err != nil {
		return cty.NilVal, err
	}
	decoded, err := charset.NewDecoder().String(string(encoded))
	if strings.ContainsRune(decoded, utf8.RuneError) {
		return cty.NilVal, errArgument
	}
	return cty.StringVal(decoded), err
}

func urlDecode(texts []string) (cty.Value, error) {
	decoded, err := url.QueryUnescape(texts[0])
	return cty.StringVal(decoded), err
}

var yamlAlias = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[\s,\[{:])\*[\w-]`) })

// yamlDecode gives up on more aliases than can be expanded safely.
func yamlDecode(args []cty.Value) (cty.Value, error) {
	const maxAliases = 16
	content, ok := Text(args[0])
	if !ok || len(yamlAlias().FindAllStringIndex(content, maxAliases+1)) > maxAliases {
		return cty.DynamicVal, nil
	}
	return converting(ctyyaml.YAMLDecodeFunc)(args)
}
