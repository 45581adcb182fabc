package eval

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/model"
)

func parsed(t *testing.T, text string) hclsyntax.Expression {
	t.Helper()
	expr, diagnostics := hclsyntax.ParseExpression([]byte(text), "test.hcl", hcl.InitialPos)
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	return Meter(expr)
}

// wrapperWith returns a file in which env("A") is unknown, name() is the name, and each local is given.
func wrapperWith(e *Evaluator, name string, locals model.Object) Env {
	bound := model.Object{}
	env := e.File(model.Object{"local": bound}, func(called string) Function {
		return map[string]Function{
			"env":  func(args []*Term) (model.Expr, error) { return Unknown(Variable, args[0].Sketch()), nil },
			"name": func([]*Term) (model.Expr, error) { return model.Constant(cty.StringVal(name)), nil },
		}[called]
	})
	for name, expr := range locals {
		bound[name] = env.Term(expr)
	}
	return env
}

func TestAPartIsKnownOnlyIfNothingUnknownCanReplaceIt(t *testing.T) {
	for written, want := range map[string]Presence{
		`merge(env("A"), { a = "x" })`:         Present,
		`merge({ a = "x" }, env("A"))`:         Possible,
		`env("A") == "" ? { a = "x" } : {}`:    Possible,
		`env("A") == "" ? { b = "x" } : {}`:    Absent,
		`merge({ b = env("A") }, { c = "x" })`: Absent,
	} {
		term := wrapperWith(ForWrapper(t.Context(), &Shared{}), "", nil).Term(parsed(t, written))
		text, _ := term.At("a").Text()
		if has := term.Has("a"); has != want || (text == "x") != (want == Present) {
			t.Errorf("%s: has %v with the value %q, want %v", written, has, text, want)
		}
	}
}

func TestCasesCoverEachBranchAndNeverContradictThemselves(t *testing.T) {
	for written, want := range map[string][]string{
		`"%{if env("A") == "a"}=a%{endif}%{if env("A") == "b"}=b%{endif}"`:                {"=a", "=b"},
		`"%{if env("A") == "a"}=a%{endif}%{if !(env("A") == "a")}=b%{endif}"`:             {"=a", "=b"},
		`"%{if env("A") == "a"}=a%{endif}%{if env("B") == "b"}=b%{endif}"`:                {"=a=b", "=b", "=a"},
		`"%{if contains(["a", "b"], env("A"))}=a%{endif}%{if env("A") == "b"}=b%{endif}"`: {"=a", "", "=a=b"},
		`"=${env("A") == "a" ? "no" : "code"}"`:                                           {"=?"},
		`join("", [for x in ["a", env("A")] : format("=%s", x)])`:                         {"=a=?"},
		`replace("a = MARK", "MARK", env("A"))`:                                           {"a = ?"},
		`jsonencode({ a = [1, env("A")] })`:                                               {`{"a":[1,?]}`},
	} {
		term := wrapperWith(ForWrapper(t.Context(), &Shared{}), "", nil).Term(parsed(t, written))
		var cases Cases
		var got []string
		for when := range cases.All() {
			var text strings.Builder
			for _, piece := range when.Code(term) {
				text.WriteString(piece.Text)
				if piece.Unknown {
					text.WriteString("?")
				}
			}
			if cases.Keep(when) {
				got = append(got, text.String())
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}

// Work is counted and not timed. Each unit must get its own answer, and a later one
// for less than a loop over the document would cost.
func TestUnitsShareADocumentAndNotTheirAnswers(t *testing.T) {
	const units = 500
	var entries []string
	for i := range units {
		entries = append(entries, fmt.Sprintf(`{"name": "u%d", "host": "h%[1]d"}`, i))
	}
	locals := model.Object{
		"text":  model.Constant(cty.StringVal("[" + strings.Join(entries, ",") + "]")),
		"fleet": parsed(t, `try(jsondecode(local.text), [])`),
		"named": parsed(t, `{ for unit in local.fleet : unit.name => unit }`),
	}
	for _, written := range []string{
		`local.named[name()].host`,
		`lookup(local.named, name(), {}).host`,
		`one([for unit in local.fleet : unit.host if unit.name == name()])`,
		`[for key, unit in local.named : unit.host if name() == key][0]`,
	} {
		expr := parsed(t, written)
		shared := &Shared{}
		var work []int
		for _, i := range []int{3, 7, 3, 400} {
			e := ForWrapper(t.Context(), shared)
			if host, _ := wrapperWith(e, fmt.Sprint("u", i), locals).Term(expr).Text(); host != fmt.Sprint("h", i) {
				t.Errorf("%s: unit %d got %q", written, i, host)
			}
			work = append(work, e.work)
		}
		if work[3] > 8*units {
			t.Errorf("%s: the units cost %v", written, work)
		}
	}
}

func TestCollectionsAreToldApartByTheirPlaceInMemory(t *testing.T) {
	list := cty.ListVal([]cty.Value{
		cty.ObjectVal(map[string]cty.Value{"a": cty.True}), cty.ObjectVal(map[string]cty.Value{"a": cty.False}),
	})
	first, second := list.Index(cty.Zero), list.Index(cty.NumberIntVal(1))
	if id := identityOf(first); id.place == 0 || id != identityOf(list.Index(cty.Zero)) || id == identityOf(second) {
		t.Errorf("cty keeps its collections otherwise now: %v, %v", id, identityOf(second))
	}
}
