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

// excepted stands for a rule that an exception kept from running.
func (r *rule) excepted() finding.Finding {
	name := r.help[0].RegoName
	return finding.Finding{Rule: name, RegoName: name, Level: finding.Waived, Message: r.exception.text}
}

// findings reads the query's solutions.
func (q ruleQuery) findings(solutions []*ast.Term) ([]finding.Finding, error) {
	switch {
	case len(solutions) == 0:
		return nil, nil
	case q.ofDefinition:
		return q.read(ast.NewSet(solutions...), "")
	}
	return q.read(solutions[0].Value, "")
}

// collection is a set or an array.
type collection interface {
	Iter(func(*ast.Term) error) error
}

// read takes a rule's value as its author meant it. conftest reads only a set
// of strings and objects, and takes any other value for a pass. The key is the
// one under which a keyed rule put the value.
func (q ruleQuery) read(value ast.Value, key string) (found []finding.Finding, err error) {
	switch value := value.(type) {
	case ast.Boolean:
		if value {
			found = append(found, q.finding(key))
		}
		return found, nil
	case collection:
		err = value.Iter(func(element *ast.Term) error {
			f, err := q.element(element.Value)
			found = append(found, f)
			return err
		})
		return found, err
	case ast.Object:
		isResult := key != "" && value.Get(msgKey) != nil
		if q.keyed && !isResult {
			err = value.Iter(func(name, member *ast.Term) error {
				inner, err := q.read(member.Value, cmp.Or(stringOf(name), name.String()))
				found = append(found, inner...)
				return err
			})
			return found, err
		}
	}
	f, err := q.element(value)
	return []finding.Finding{f}, err
}

func (q ruleQuery) finding(message string) finding.Finding {
	query, _ := json.Marshal(q.text)
	return finding.Finding{
		Rule: q.help.Rule, RegoName: q.help.RegoName, Level: q.help.Level,
		Title: q.help.Title, Impact: q.help.Impact, Fix: q.help.Fix, Link: q.help.Link,
		Message:  cmp.Or(message, q.text+" holds, and gives no message"),
		Metadata: map[string]finding.RawJSON{"query": query},
	}
}

func (q ruleQuery) element(value ast.Value) (finding.Finding, error) {
	switch value := value.(type) {
	case ast.String:
		return q.finding(string(value)), nil
	case ast.Object:
		return q.object(value)
	}
	return finding.Finding{}, fmt.Errorf("a result is of type %s; it must be a string, or an object with a msg",
		ast.ValueName(value))
}

func (q ruleQuery) object(value ast.Object) (finding.Finding, error) {
	message, ok := member[ast.String](value, "msg")
	if !ok {
		return finding.Finding{}, errors.New(`a result is an object with no string under "msg"`)
	}
	f := q.finding(string(message))
	address, _ := member[ast.String](value, "address")
	f.Address = string(address)
	if location, ok := member[ast.Object](value, "_loc"); ok {
		file, _ := member[ast.String](location, "file")
		line, _ := member[ast.Number](location, "line")
		f.Position.File = string(file)
		f.Position.Line, _ = line.Int()
	}
	return f, value.Iter(func(key, term *ast.Term) error {
		name := cmp.Or(stringOf(key), key.String())
		if name == "msg" || name == "_loc" || name == "query" {
			return nil
		}
		plain, err := ast.JSON(term.Value)
		if err == nil {
			f.Metadata[name], err = json.Marshal(plain)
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

// stringOf is empty for a term of another type.
func stringOf(term *ast.Term) string {
	value, _ := term.Value.(ast.String)
	return string(value)
}
