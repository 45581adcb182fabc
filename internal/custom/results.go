package custom

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/finding"
)

var msgKey = ast.StringTerm("msg")

// findings reads a rule's value as its author meant it. conftest reads only a
// set of strings and objects, and takes any other value for a pass. The key is
// the one under which a keyed rule put the value.
func (r rule) findings(value ast.Value, key string) (found []finding.Finding, err error) {
	switch value := value.(type) {
	case ast.Boolean:
		if value {
			found = append(found, r.finding(key))
		}
	case *ast.Array:
		err = value.Iter(func(element *ast.Term) error {
			f, err := r.element(element.Value)
			found = append(found, f)
			return err
		})
	case ast.Object:
		if !r.keyed || key != "" && value.Get(msgKey) != nil {
			f, err := r.element(value)
			return append(found, f), err
		}
		err = value.Iter(func(name, member *ast.Term) error {
			label, _ := name.Value.(ast.String)
			inner, err := r.findings(member.Value, cmp.Or(string(label), name.String()))
			found = append(found, inner...)
			return err
		})
	default:
		f, err := r.element(value)
		return append(found, f), err
	}
	return found, err
}

func (r rule) finding(message string) finding.Finding {
	query, _ := json.Marshal(r.query.text)
	return finding.Finding{
		Rule: r.name, Level: r.level, Message: cmp.Or(message, r.query.text+" holds, and gives no message"),
		Metadata: map[string]finding.RawJSON{"query": query},
	}
}

func (r rule) element(value ast.Value) (finding.Finding, error) {
	switch value := value.(type) {
	case ast.String:
		return r.finding(string(value)), nil
	case ast.Object:
		return r.object(value)
	}
	return finding.Finding{}, fmt.Errorf("a result is of type %s; it must be a string, or an object with a msg", ast.ValueName(value))
}

func (r rule) object(value ast.Object) (finding.Finding, error) {
	message, ok := member[ast.String](value, "msg")
	if !ok {
		return finding.Finding{}, errors.New(`a result is an object with no string under "msg"`)
	}
	f := r.finding(string(message))
	address, _ := member[ast.String](value, "address")
	f.Address = string(address)
	if location, ok := member[ast.Object](value, "_loc"); ok {
		file, _ := member[ast.String](location, "file")
		line, _ := member[ast.Number](location, "line")
		f.Position.File = string(file)
		f.Position.Line, _ = line.Int()
	}
	return f, value.Iter(func(key, term *ast.Term) error {
		name, _ := key.Value.(ast.String)
		if name == "msg" || name == "_loc" || name == "query" {
			return nil
		}
		plain, err := ast.JSON(term.Value)
		if err == nil {
			f.Metadata[string(name)], err = json.Marshal(plain)
		}
		return err
	})
}

func member[T ast.Value](object ast.Object, name string) (value T, ok bool) {
	if term := object.Get(ast.StringTerm(name)); term != nil {
		value, ok = term.Value.(T)
	}
	return value, ok
}
