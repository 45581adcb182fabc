package state

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/migrate/manifest"
)

const mixed = `{"version": 4, "terraform_version": "1.15.5", "serial": 7, "lineage": "l", "check_results": [{"status": "pass"}],
 "outputs": {"big": {"value": 12345678901234567890123, "type": "number"}},
 "resources": [
  {"mode": "managed", "type": "a_b", "name": "stays", "provider": "p", "newer": true, "instances": [
    {"schema_version": 2, "attributes": {"id": "1", "ratio": 0.10000000000000000001, "html": "<&>"}, "private": "eA=="}]},
  {"module": "module.app[\"a.b \\\"c\\\"\"]", "mode": "managed", "type": "a_b", "name": "c", "provider": "p.east", "instances": [
    {"index_key": "$${x}]", "status": "tainted", "attributes": {"id": "2"}, "dependencies": ["a_b.stays"]},
    {"index_key": "$${x}]", "deposed": "00aa", "attributes": {"id": "3"}}]},
  {"module": "module.apple", "mode": "managed", "type": "a_b", "name": "c", "provider": "p", "instances": [{"attributes": {"id": "4"}}]},
  {"module": "module.eks[0].module.inner", "mode": "managed", "type": "a_b", "name": "auth", "provider": "p", "instances": [
    {"index_key": 0, "attributes": {"id": "5"}}]}]}`

var moves = []manifest.Move{
	{From: "module.app", To: "module.app"},
	{Module: "module.eks", From: "module.inner.a_b.auth[0]", To: "a_b.auth"},
}

func parse(t *testing.T, content string) *File {
	t.Helper()
	f, err := Parse([]byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func encode(t *testing.T, f *File) string {
	t.Helper()
	content, err := f.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestAMoveAndItsReverseKeepEveryField(t *testing.T) {
	f := parse(t, mixed)
	forward, back := NewMoves(moves)
	moved, staying := forward.Divide(f.Objects)
	written := parse(t, encode(t, f.Blank("other", 0).With(moved, nil)))
	want := []string{
		`module.app["a.b \"c\""].a_b.c["$$${x}]"]`, `module.app["a.b \"c\""].a_b.c["$$${x}]"] (deposed 00aa)`, `module.eks[0].a_b.auth`,
	}
	if got := Names(written.Objects); !slices.Equal(got, want) {
		t.Errorf("the new state holds %q", got)
	}
	returned, left := back.Divide(written.Objects)
	objects, conflicts := Join(staying, returned)
	canonical := func(content string) string {
		value := jsontext.Value(content)
		if err := value.Format(jsontext.ReorderRawObjects(true)); err != nil {
			t.Fatal(err)
		}
		return string(value)
	}
	if got := canonical(encode(t, f.With(objects, f.Outputs))); got != canonical(mixed) || len(left)+len(conflicts) > 0 {
		t.Errorf("got\n%s\nwant\n%s", got, canonical(mixed))
	}
}

func TestWhatIsNotAKnownStateIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		strings.Replace(mixed, `"version": 4`, `"version": 5`, 1): "version 5",
		`{"version": 3, "modules": []}`:                           "version 3",
		`{"encrypted_data": "planted"}`:                           "encrypted",
		mixed[:200]:                                               "not a state",
		`{"version": 4, "resources": "planted"}`:                  "form of a state",
		strings.Replace(mixed, `"provider": "p", `, "", 1):        "no provider",
	} {
		if _, err := Parse([]byte(content)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "planted") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTwoObjectsAtOneAddressAreToldApart(t *testing.T) {
	holding := func(mode, attributes string) []Object {
		return parse(t, `{"version": 4, "resources": [{"mode": "`+mode+`", "type": "a_b", "name": "c", "provider": "p",
			"instances": [{"attributes": `+attributes+`}]}]}`).Objects
	}
	cases := []struct {
		mode, one, other string
		isConflict       bool
	}{
		{"managed", `{"id": "a", "size": 1}`, `{"id": "a", "size": 2}`, false},
		{"managed", `{"id": "a"}`, `{"id": "b"}`, true},
		{"managed", `{"id": "ns/a", "metadata": [{"uid": "1"}]}`, `{"id": "ns/a", "metadata": [{"uid": "2"}]}`, true},
		{"managed", `{"id": "/api/a", "uid": "1"}`, `{"id": "/api/a", "uid": "2"}`, true},
		{"managed", `{"id": "none", "result": "one"}`, `{"id": "none", "result": "other"}`, true},
		{"managed", `{"id": "none", "result": "one"}`, `{"result":"one","id":"none"}`, false},
		{"data", `{"id": "a"}`, `{"id": "b"}`, false},
	}
	for _, c := range cases {
		joined, conflicts := Join(holding(c.mode, c.one), holding(c.mode, c.other))
		if len(joined) != 1 || (len(conflicts) > 0) != c.isConflict {
			t.Errorf("%s and %s: %d objects and %d conflicts", c.one, c.other, len(joined), len(conflicts))
		}
	}
}

func TestTheCountMissesNoInstance(t *testing.T) {
	f := parse(t, mixed)
	forward, _ := NewMoves(moves)
	moved, staying := forward.Divide(f.Objects)
	here := f.With(staying, nil)
	if missing := forward.Missing(f.Objects, here, f.With(moved, nil)); len(missing) > 0 {
		t.Errorf("%q are all there", Names(missing))
	}
	for i := range moved {
		there := f.With(slices.Delete(slices.Clone(moved), i, i+1), nil)
		if missing := forward.Missing(f.Objects, here, there); len(missing) != 1 {
			t.Errorf("without %s, %q are missing", moved[i], Names(missing))
		}
	}
	others, _ := forward.Divide(parse(t, strings.Replace(mixed, `"id": "5"`, `"id": "6"`, 1)).Objects)
	if missing := forward.Missing(f.Objects, here, f.With(others, nil)); len(missing) != 1 {
		t.Errorf("with another object at one address, %q are missing", Names(missing))
	}
}
