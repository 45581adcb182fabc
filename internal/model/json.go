package model

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/addr"
)

// Scalar returns the string or number at a path of names, or nothing. A list stands for its
// first element. It is many times as quick as Decode, since it builds no other value.
func (j JSON) Scalar(path addr.Path) string {
	dec := jsontext.NewDecoder(bytes.NewBuffer(j), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := dec.ReadToken()
		kind := token.Kind()
		switch {
		case err != nil:
			return ""
		case kind == '[':
		case kind == '{' && len(path) > 0 && seekMember(dec, string(path[0])):
			path = path[1:]
		case len(path) == 0 && kind == '"', len(path) == 0 && kind == '0':
			return token.String()
		default:
			return ""
		}
	}
}

// seekMember reads on in an object, up to the value of the member.
func seekMember(dec *jsontext.Decoder, name string) bool {
	for {
		key, err := dec.ReadToken()
		if err != nil || key.Kind() != '"' {
			return false
		}
		if key.String() == name {
			return true
		}
		if dec.SkipValue() != nil {
			return false
		}
	}
}
