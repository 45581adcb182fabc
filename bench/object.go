//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// object is a JSON object that keeps the order of its keys, since Terraform's order affects a reader's speed.
type object struct {
	keys []string
	// values holds each member as JSON.
	values map[string]string
}

func parseObject(text string) *object {
	o := &object{values: map[string]string{}}
	dec := jsontext.NewDecoder(strings.NewReader(text))
	_, err := dec.ReadToken()
	must(err)
	for dec.PeekKind() != '}' {
		var (
			key   string
			value jsontext.Value
		)
		must(json.UnmarshalDecode(dec, &key))
		must(json.UnmarshalDecode(dec, &value))
		must(value.Compact())
		o.set(key, string(value))
	}
	return o
}

func parseObjects(text string) []*object {
	var elements []jsontext.Value
	must(json.Unmarshal([]byte(text), &elements))
	objects := make([]*object, len(elements))
	for i, element := range elements {
		objects[i] = parseObject(string(element))
	}
	return objects
}

func joinObjects(objects []*object) string {
	return repeat(len(objects), func(i int) string { return objects[i].String() })
}

func (o *object) set(key, value string) {
	if o.values[key] == "" {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

func (o *object) insertBefore(next, key, value string) {
	o.keys = slices.Insert(o.keys, slices.Index(o.keys, next), key)
	o.values[key] = value
}

func (o *object) remove(key string) {
	o.keys = slices.DeleteFunc(o.keys, func(other string) bool { return other == key })
	delete(o.values, key)
}

// edit changes the object at a path.
func (o *object) edit(change func(*object), path ...string) {
	if len(path) == 0 {
		change(o)
		return
	}
	inner := parseObject(o.values[path[0]])
	inner.edit(change, path[1:]...)
	o.set(path[0], inner.String())
}

func (o *object) String() string {
	member := func(i int) string { return fmt.Sprintf("%q:%s", o.keys[i], o.values[o.keys[i]]) }
	return "{" + repeat(len(o.keys), member) + "}"
}
