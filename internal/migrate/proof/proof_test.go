package proof

import (
	"fmt"
	"strings"
	"testing"
)

func planOf(t *testing.T, actions, after, afterUnknown string) []Difference {
	t.Helper()
	if actions == "" {
		return nil
	}
	p, err := Read(fmt.Appendf(nil, `{"format_version": "1.2", "resource_changes": [
		{"address": "data.a_b.c", "mode": "data", "change": {"actions": ["read"]}},
		{"address": "a_b.same", "mode": "managed", "change": {"actions": ["no-op"]}},
		{"address": "a_b.c", "mode": "managed", "change": {"actions": [%s],
			"before": {"name": "n", "data": {"a": "1", "b": "2"}}, "after": %s, "after_unknown": %s}}]}`, actions, after, afterUnknown))
	if err != nil {
		t.Fatal(err)
	}
	return p.Differences
}

func same(address string) string { return address }

func TestOnlyDifferencesThatWereThereAreAccepted(t *testing.T) {
	const (
		update  = `"update"`
		replace = `"delete", "create"`
	)
	type plan struct{ actions, after, unknown string }
	changesA := plan{update, `{"name": "n", "data": {"a": "planted", "b": "2"}}`, `{}`}
	unknownData := plan{update, `{"name": "n"}`, `{"data": true}`}
	cases := []struct {
		name          string
		before, after plan
		want          string
	}{
		{"the same change", changesA, changesA, ""},
		{"a new change", plan{}, changesA, "a_b.c: update (data)"},
		{"another value", changesA, plan{update, `{"name": "n", "data": {"a": "other", "b": "2"}}`, `{}`}, "a_b.c: update (data)"},
		{"another key", changesA, plan{update, `{"name": "n", "data": {"a": "planted"}}`, `{}`}, "a_b.c: update (data)"},
		{"another attribute", changesA, plan{update, `{"name": "m", "data": {"a": "planted", "b": "2"}}`, `{}`}, "a_b.c: update (name)"},
		{"a value where it was unknown", unknownData, changesA, ""},
		{"unknown where it was a value", changesA, unknownData, "a_b.c: update (data)"},
		{"a replacement for an update", changesA, plan{replace, changesA.after, `{"id": true}`}, "a_b.c: delete and create (data)"},
		{"an update for a replacement", plan{replace, changesA.after, `{"id": true}`}, changesA, ""},
		{"a deletion", changesA, plan{`"delete"`, `null`, `{}`}, "a_b.c: delete"},
		{"only a mark", plan{}, plan{update, `{"name": "n", "data": {"a": "1", "b": "2"}}`, `{}`}, "a_b.c: update (only in what is marked sensitive)"},
	}
	for _, c := range cases {
		baseline := Baseline(planOf(t, c.before.actions, c.before.after, c.before.unknown))
		added := baseline.Added(planOf(t, c.after.actions, c.after.after, c.after.unknown), same)
		if got := strings.Trim(fmt.Sprint(added), "[]"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
		if strings.Contains(fmt.Sprintf("%#v", baseline), "planted") {
			t.Errorf("%s: the baseline holds a value", c.name)
		}
	}
}

func TestAValueThatNoTwoPlansAgreeOnMayBeAnything(t *testing.T) {
	at := func(a, b string) []Difference {
		return planOf(t, `"update"`, fmt.Sprintf(`{"name": "n", "data": {"a": %q, "b": %q}}`, a, b), `{}`)
	}
	baseline := Baseline(at("10:00", "x")).Repeated(at("10:01", "x"))
	if len(baseline.Added(at("10:02", "x"), same)) != 0 || len(baseline.Added(at("10:02", "y"), same)) != 1 {
		t.Error("only the value that differed between the two plans may differ")
	}
}

func TestOutputsAreAsAStateSpellsThem(t *testing.T) {
	p, err := Read([]byte(`{"format_version": "1.2", "planned_values": {"outputs": {
		"set": {"sensitive": true, "type": ["set", "number"], "value": [12345678901234567890123]},
		"untyped": {"sensitive": false, "value": {"a": "b"}}, "null": {"sensitive": false, "value": null}, "unknown": {"sensitive": false}}}}`))
	want := `map[null: set:{"value":[12345678901234567890123],"type":["set","number"],"sensitive":true} unknown: untyped:{"value":{"a":"b"},"type":["object",{"a":"string"}]}]`
	if got := strings.ReplaceAll(fmt.Sprint(p.Outputs), ":null", ":"); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWhatIsNoFinishedPlanProvesNothing(t *testing.T) {
	for _, content := range []string{``, `{}`, `{"format_version": "1.2", "errored": true}`} {
		if _, err := Read([]byte(content)); err == nil {
			t.Errorf("%q was read", content)
		}
	}
}
