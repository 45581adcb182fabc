package custom

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/regojson"
)

func mustLoad(t *testing.T, rego string, environment bool) *Policies {
	t.Helper()
	path := filepath.Join(t.TempDir(), "main.rego")
	if err := os.WriteFile(path, []byte("package main\n"+rego), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := Load(Options{Policies: []string{path}, Namespaces: []string{"main"}, RegoVersion: ast.RegoV1, Timeout: time.Minute, Environment: environment})
	if err != nil {
		t.Fatal(err, "\n", rego)
	}
	return p
}

func check(t *testing.T, p *Policies, input ast.Value) []finding.Result {
	t.Helper()
	results, err := p.Check(t.Context(), Subject{Name: "plan.json", Input: input})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

var keys = []string{"a", "b", "c"}

func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(8); {
	case depth == 0 || kind == 0:
		return []any{nil, true, false, 0, 1, "a", "b"}[r.IntN(7)]
	case kind == 1:
		return []any{randomValue(r, depth-1), randomValue(r, depth-1)}
	}
	object := map[string]any{}
	for _, key := range keys {
		if r.IntN(6) > 0 {
			object[key] = randomValue(r, depth-1)
		}
	}
	return object
}

// In each statement, REF is a reference that starts at the input or at an
// earlier variable, and NEW a new variable.
var statements = []string{
	"NEW := REF", "some NEW in REF", "REF", "not FIXED", "REF == REF", "REF != REF", "count(REF) > 1", "is_object(REF)", "NEW := count(REF)",
	"NEW := same(REF)", "NEW := [x | x := REF]", `NEW := object.get(REF, "a", 0)`, "NEW := helper", "NEW := branch", "walk(REF, [_, NEW])",
	"every x in REF { x }", `{"a": NEW} = REF`, "NEW := pairs[[FIXED]]", "NEW := input[FIXED]", "NEW := helper with input as FIXED", "REF in REF",
	"NEW := REF; NEW.a; NEW == same(FIXED)", "NEW := REF; NEW.a; wrapped := [FIXED]; NEW == wrapped[0]", "NEW := REF; NEW.b; pairs[[NEW]]",
	"NEW := REF; NEW.b; helper == 1 with input as NEW", `NEW := data.main[["helper", "branch"][_]]`, `NEW := $"{FIXED}"`,
	"has_a(REF)", "not has_a(FIXED)", "NEW := field(REF)", `NEW := at(REF, "b")`, "NEW := at(REF, FIXED)", "equal_to(REF, REF)", "twice(REF, REF)",
	"same(REF, FIXED)", "NEW := first(REF)", "NEW := wrap(REF).inner", "NEW := wrap(REF)", "NEW := either(REF)", "NEW := members(REF)",
	"NEW := members(REF)[_]", "NEW := count(members(REF))", "NEW := count({x | x := REF[_]})", "some NEW in things", "things[REF]", "NEW := count(things)",
	"NEW := keyed[_]", "NEW := keyed.a", "NEW := nested.one[_]", "NEW := {k: x | x := REF[k]}", "NEW := {REF: 1}", "NEW := [REF, REF]", "NEW := {REF, REF}",
	`NEW := object.get(REF, ["a", "b"], REF)`, "NEW := object.get(REF, FIXED, 0)", "NEW := object.keys(REF)", `"a" in REF`, "REF != null", "REF = 1", "REF = REF",
	"NEW := array.concat(members(REF), [REF])", "every k, x in REF { x.a; k != 1 }", "every x in members(REF) { has_a(x) }", "some _, NEW in REF",
	"[_, NEW] = REF", "NEW := type_name(REF)", "NEW := field(FIXED) with field as same", "NEW := object.union({}, REF)",
}

const helpers = `has_a(x) if x.a
field(x) := x.b
at(x, key) := x[key]
equal_to(x, y) if x == y
twice(x, x) := true
first([x, _]) := x
wrap(x) := {"inner": x, "size": 1}
either(x) := x.a if x.b
else := x.c
members(x) := [y | some y in x]
things contains x if x := REF
keyed[k] := x if some k, x in FIXED
nested.one[k] := x if some k, x in FIXED
`

func randomPolicy(r *rand.Rand, root string) string {
	bound := []string{root}
	ref := func(steps ...string) string {
		text := bound[len(bound)-1-r.IntN(min(len(bound), 2))]
		if length := r.IntN(3); length > 0 || text == root {
			for range max(length, 1) {
				text += steps[r.IntN(len(steps))]
			}
		}
		return text
	}
	fill := func(text string) string {
		for strings.Contains(text, "REF") || strings.Contains(text, "FIXED") {
			text = strings.Replace(strings.Replace(text, "REF", ref(".a", ".b", ".c", "[_]", "[0]"), 1), "FIXED", ref(".a", ".b", ".c"), 1)
		}
		return text
	}
	policy := fill("same(x) := x\nhelper := FIXED\nbranch := FIXED if FIXED\nelse := FIXED\npairs contains [x] if x := REF\n" + helpers)
	var body []string
	for i := range 1 + r.IntN(3) {
		statement := fill(statements[r.IntN(len(statements))])
		if name := fmt.Sprint("v", i); strings.Contains(statement, "NEW") {
			statement, bound = strings.ReplaceAll(statement, "NEW", name), append(bound, name)
		}
		body = append(body, statement)
	}
	return policy + "deny contains msg if {\n" + strings.Join(body, "\n") + fill([]string{"\nmsg := json.marshal(REF)\n}", "\nmsg := \"holds\"\n}"}[r.IntN(2)])
}

func TestPruningNeverChangesAResult(t *testing.T) {
	r, compiled, pruned, fired := rand.New(rand.NewPCG(7, 7)), 0, 0, 0
	path := filepath.Join(t.TempDir(), "main.rego")
	for i := range 700 {
		combined := i%6 == 0
		rego := randomPolicy(r, map[bool]string{false: "input", true: "input[0].contents"}[combined])
		_ = os.WriteFile(path, []byte("package main\n"+rego), 0o600)
		p, err := Load(Options{Policies: []string{path}, Namespaces: []string{"main"}, RegoVersion: ast.RegoV1, Timeout: time.Minute})
		if err != nil {
			// Some are type errors.
			continue
		}
		compiled++
		for range 6 {
			document := map[string]any{"a": randomValue(r, 3), "b": randomValue(r, 3), "c": randomValue(r, 2)}
			encoded, _ := json.Marshal(document)
			documents, err := p.Read(strings.NewReader(string(encoded)), combined)
			if err != nil {
				t.Fatal(err)
			}
			part, whole := documents[0], ast.MustInterfaceToValue(document)
			if part.Compare(whole) != 0 {
				pruned++
			}
			if combined {
				part, _ = p.Combine(map[string][]ast.Value{"p": {part}})
				whole, _ = p.Combine(map[string][]ast.Value{"p": {whole}})
			}
			want, err := p.Check(t.Context(), Subject{Name: "plan.json", Input: whole})
			if err != nil && strings.Contains(err.Error(), "eval_conflict_error") {
				// Values may conflict only in what was left out.
				continue
			}
			if diff := cmp.Diff(want, check(t, p, part)); diff != "" {
				t.Fatalf("%s\n%s\n%s", rego, encoded, diff)
			}
			fired += min(len(want[0].Findings), 1)
		}
	}
	if compiled < 400 || pruned < 1000 || fired < 400 {
		t.Errorf("too weak: %d policies compiled, %d inputs were pruned, %d gave findings", compiled, pruned, fired)
	}
}

func TestOrdinaryStylesBuildOnlyWhatTheyRead(t *testing.T) {
	const plan = `{"resource_changes": [{"address": "a", "type": "x", "change": {"actions": ["create"], "after": {"big": [1], "tags": {}}}}], "state": {}}`
	for _, rego := range []string{
		`tagged(r) if r.change.after.tags.team
		deny contains r.address if { some r in input.resource_changes; not tagged(r) }`,
		`of_type(plan, type) := [r | some r in plan.resource_changes; r.type == type]
		deny contains r.address if { some r in of_type(input, "x"); object.get(r, ["change", "after", "tags"], {}) == {} }`,
		`import input as tfplan
		created contains r if { some r in tfplan.resource_changes; "create" in r.change.actions }
		deny contains r.address if { some r in created; count(created) == 1; r.change.after != null }`,
		`by_address[r.address] := r.change.after if some r in input.resource_changes
		deny contains address if { some address, after in by_address; every tag in after.tags { tag != "" } }`,
	} {
		p := mustLoad(t, rego, false)
		documents, err := p.Read(strings.NewReader(plan), false)
		if err != nil {
			t.Fatal(err)
		}
		built := documents[0].String()
		if strings.Contains(built, "big") || strings.Contains(built, "state") || len(check(t, p, documents[0])[0].Findings) != 1 {
			t.Errorf("%s\n%s", rego, built)
		}
	}
}

func TestASetOfResourcesKeepsItsSizeAndOrder(t *testing.T) {
	const plan = `{"resource_changes": [
		{"address": "b", "type": "t", "name": "1", "change": {"actions": ["update"]}},
		{"address": "b", "type": "t", "name": "2", "change": {"actions": ["delete"]}, "deposed": "x"},
		{"address": "c", "type": "t", "name": "3", "change": {"actions": ["delete"]}, "action_reason": "gone"},
		{"address": "a", "type": "t", "name": "4", "change": {"actions": ["update"]}}]}`
	for _, key := range []string{"type", "name"} {
		p := mustLoad(t, `all contains r if some r in input.resource_changes
			deny contains concat("", [r.`+key+` | some r in all])`, false)
		documents, err := p.Read(strings.NewReader(plan), false)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(check(t, p, ast.MustParseTerm(plan).Value), check(t, p, documents[0])); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOnlyWhatIsReadIsBuilt(t *testing.T) {
	p := mustLoad(t, `deny contains r.address if { some r in input.changes; r.type == "x" }
		test_it if count(deny) == 0 with input as {}
		unused := input.state`, false)
	documents, err := p.Read(strings.NewReader(`{"changes": [{"address": "a", "type": "x", "values": {}}, 7], "state": {}}`), false)
	if want := `{"changes": [{"address": "a", "type": "x"}, 7]}`; err != nil || documents[0].String() != want {
		t.Errorf("%v, %v", documents, err)
	}
}

func TestPoliciesSeeTheEnvironmentOnlyIfAllowedAndNeverOurs(t *testing.T) {
	t.Setenv("TEAM", "web")
	t.Setenv("PLANGATE_HMAC_KEY", "key")
	input, _ := regojson.From(struct{}{})
	for allowed, want := range map[bool]int{false: 0, true: 1} {
		p := mustLoad(t, `deny contains opa.runtime().env[name] if some name in ["TEAM", "PLANGATE_HMAC_KEY"]`, allowed)
		if got := check(t, p, input)[0].Findings; len(got) != want {
			t.Errorf("allowed %v: %v", allowed, got)
		}
	}
}
