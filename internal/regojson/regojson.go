// Package regojson builds OPA values straight from JSON, leaving out what a
// policy cannot read.
package regojson

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
)

// From converts a Go value by way of its JSON form.
func From[T any](value T) (ast.Value, error) {
	encoded, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	return Decode(jsontext.NewDecoder(bytes.NewBuffer(encoded), jsontext.AllowDuplicateNames(true)), Whole)
}

// Decode reads the selected parts of the next value.
func Decode(dec *jsontext.Decoder, selection *Selection) (ast.Value, error) {
	b := builder{dec: dec, scalars: map[string]*ast.Term{}}
	term, err := b.value(selection)
	if err != nil {
		return nil, err
	}
	return term.Value, nil
}

type builder struct {
	dec *jsontext.Decoder
	// scalars holds one term for each short string and number, by its JSON.
	scalars map[string]*ast.Term
	// stack holds the members of the arrays and objects that are open.
	stack []*ast.Term
	// openArrays counts the arrays that are being built.
	openArrays int
}

var errNoValue = errors.New("a JSON value is missing")

func (b *builder) value(selection *Selection) (*ast.Term, error) {
	open := b.dec.PeekKind()
	if open != '{' && open != '[' {
		return b.scalar()
	}
	if _, err := b.dec.ReadToken(); err != nil {
		return nil, err
	}
	if open == '[' {
		b.openArrays++
		defer func() { b.openArrays-- }()
	}
	base := len(b.stack)
	for next := b.dec.PeekKind(); next != '}' && next != ']'; next = b.dec.PeekKind() {
		if err := b.member(open, selection); err != nil {
			return nil, err
		}
	}
	if _, err := b.dec.ReadToken(); err != nil {
		return nil, err
	}
	members := b.stack[base:]
	b.stack = b.stack[:base]
	if open == '[' {
		return ast.ArrayTerm(append([]*ast.Term(nil), members...)...), nil
	}
	object := ast.NewObjectWithCapacity(len(members) / 2)
	for i := 0; i < len(members); i += 2 {
		object.Insert(members[i], members[i+1])
	}
	return ast.NewTerm(object), nil
}

// member pushes an array's element, or an object's key and value.
func (b *builder) member(open jsontext.Kind, selection *Selection) error {
	inner := selection.anyMember()
	var key *ast.Term
	if open == '{' {
		var err error
		if key, err = b.scalar(); err != nil {
			return err
		}
		name, _ := key.Value.(ast.String)
		inner = selection.member(string(name))
	}
	if inner == nil {
		return b.skip()
	}
	term, err := b.value(inner)
	if key != nil {
		b.stack = append(b.stack, key)
	}
	b.stack = append(b.stack, term)
	return err
}

// skip passes over a value. Reading a value whole is twice as fast as skipping it
// token by token, but holds it in memory. So only what is in an array is read
// whole, since a plan is large by the length of its arrays.
func (b *builder) skip() error {
	open := b.dec.PeekKind()
	if b.openArrays > 0 || (open != '{' && open != '[') {
		_, err := b.dec.ReadValue()
		return err
	}
	_, err := b.dec.ReadToken()
	for err == nil && b.dec.PeekKind() != '}' && b.dec.PeekKind() != ']' {
		if open == '[' {
			_, err = b.dec.ReadValue()
		} else {
			err = b.skip()
		}
	}
	if err == nil {
		_, err = b.dec.ReadToken()
	}
	return err
}

func (b *builder) scalar() (*ast.Term, error) {
	const longestShared = 128
	raw, err := b.dec.ReadValue()
	if err != nil {
		return nil, err
	}
	term, known := b.scalars[string(raw)]
	if known {
		return term, nil
	}
	switch raw.Kind() {
	case '"':
		// The only possible error is invalid UTF-8, which comes back replaced.
		plain, _ := jsontext.AppendUnquote(nil, raw)
		term = ast.StringTerm(string(plain))
	case '0':
		term = ast.NewTerm(ast.Number(raw))
	case 't', 'f':
		term = ast.BooleanTerm(raw.Kind() == 't')
	case 'n':
		term = ast.NullTerm()
	default:
		return nil, errNoValue
	}
	if len(raw) <= longestShared {
		b.scalars[string(raw)] = term
	}
	return term, nil
}
