package imports

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/model"
)

// attributes reads an instance's values, minding their sensitivity. It reads the
// JSON in place, since a large plan has many objects and each is asked for little.
type attributes struct{ *model.Instance }

// text is empty for an attribute that is not set.
func (a attributes) text(name string) string {
	values := a.Before
	if len(values) == 0 || string(values) == "null" {
		values = a.After
	}
	var found string
	_ = json.Unmarshal(lookUp(jsontext.Value(values), strings.Split(name, ".")), &found)
	return found
}

// isSensitive reports whether the attribute, or a value around it, is marked.
func (a attributes) isSensitive(name string) bool {
	for _, marks := range a.Sensitive {
		// Most objects have no mark, and the search is much cheaper than a decoder.
		hasMark := bytes.Contains(marks, []byte("true"))
		if hasMark && string(lookUp(jsontext.Value(marks), strings.Split(name, "."))) == "true" {
			return true
		}
	}
	return false
}

// lookUp follows a path, into the first element of each list. It stops at a true on
// the way, which is how a plan marks a whole block.
func lookUp(value jsontext.Value, path []string) jsontext.Value {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true))
	for len(path) > 0 && decoder.PeekKind() != 't' {
		token, _ := decoder.ReadToken()
		if token.Kind() == '[' {
			continue
		}
		if token.Kind() != '{' || !seek(decoder, path[0]) {
			return nil
		}
		path = path[1:]
	}
	found, _ := decoder.ReadValue()
	return found
}

// seek moves on to the value of an object's member.
func seek(decoder *jsontext.Decoder, name string) bool {
	for decoder.PeekKind() == '"' {
		if key, _ := decoder.ReadToken(); key.String() == name {
			return true
		}
		if decoder.SkipValue() != nil {
			break
		}
	}
	return false
}

// describe gives an object its import ID, or else says what to do without one.
func (o *object) describe(instance *model.Instance) {
	how := catalog.BuiltinMigration().Import(instance.Addr.Type)
	a := attributes{instance}
	o.Instead = how.Instead
	o.Changes = how.Changes
	if how.Version != "" && !a.isSensitive(how.Version) {
		o.Version = a.text(how.Version)
	}
	if how.Instead != "" {
		return
	}
	yourself := ", so import it yourself. In terms of its attributes, the ID is `" + how.IDs[0] + "`."
	ifSensitive := "Its name is marked sensitive" + yourself
	if slices.ContainsFunc(how.MadeFrom, a.isSensitive) {
		o.Instead = ifSensitive
		return
	}
	for _, template := range how.IDs {
		id, isSensitive := a.fill(template)
		if isSensitive {
			o.Instead = ifSensitive
			return
		}
		if id != "" {
			o.id = id
			return
		}
	}
	o.Instead = "The plan does not hold its ID" + yourself
}

var field = regexp.MustCompile(`\{[\w.]+\}`)

// fill returns nothing unless each of the template's fields has a value.
func (a attributes) fill(template string) (id string, isSensitive bool) {
	isComplete := true
	id = field.ReplaceAllStringFunc(template, func(name string) string {
		name = strings.Trim(name, "{}")
		value := a.text(name)
		isComplete = isComplete && value != ""
		isSensitive = isSensitive || a.isSensitive(name)
		return value
	})
	if !isComplete {
		return "", isSensitive
	}
	return id, isSensitive
}
