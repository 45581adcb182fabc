package source

import (
	"strings"
	"testing"
)

func TestOnlyStringsThatWouldStallTheParserAreRefused(t *testing.T) {
	lines := strings.Repeat("x\n", 300_000)
	if _, err := parse("main.tf", []byte("a = <<END\n"+lines+"END\n")); err == nil || !strings.Contains(err.Error(), tooLong) {
		t.Errorf("one long heredoc: got %v, want a refusal", err)
	}
	short := "<<END\n" + lines[:200] + "END\n,"
	if _, err := parse("main.tf", []byte("a = ["+strings.Repeat(short, 1_000)+"]\n")); err != nil {
		t.Errorf("many short heredocs: %v", err)
	}
}

func TestEveryWayOfNestingIsRefusedBeforeTheParser(t *testing.T) {
	deep := func(unit string) string { return strings.Repeat(unit, maxNesting+1) }
	for name, source := range map[string]string{
		"indexes":                        "a = b" + deep("[c]"),
		"lines in brackets":              "a = (" + deep("!\n"),
		"lines in a for":                 "a = {for k in b : k => " + deep("!\n"),
		"a for on its own line":          "a = { # why\n\nfor k in b : k => " + deep("!\n"),
		"directives":                     `a = "` + deep("%{if b}"),
		"directives after a comment":     `a = "` + deep("%{ /**/ for b in c}"),
		"an end in another string":       `a = "` + deep(`%{if b}${"%{endif}"}`),
		"a closer of another kind":       deep("a {\nb = )\n"),
		"closers with nothing before it": deep("}") + deep("("),
	} {
		if _, err := parse("main.tf", []byte(source)); err == nil || !strings.HasSuffix(err.Error(), tooDeep) {
			t.Errorf("%s: %v", name, err)
		}
	}
	// The parser skips each of these closing braces.
	if _, err := parse("main.tf", []byte(strings.Repeat("a {\nb }\n", maxFileBlocks+1))); err == nil || !strings.HasSuffix(err.Error(), tooManyBlocks) {
		t.Errorf("broken blocks: %v", err)
	}
	if _, ok := expression(deep("(") + "1" + deep(")")); ok {
		t.Error("an expression in a string is parsed at any depth")
	}
}

func TestWhatIsLongAndFlatIsParsed(t *testing.T) {
	long := func(unit string) string { return strings.Repeat(unit, 2*maxNesting) }
	for name, source := range map[string]string{
		"blocks":     long("a {\n b = c[0] + 1\n}\n"),
		"a list":     "a = [" + long("-1,") + "]",
		"an object":  "a = {\n" + long("b = !c # why\n") + "}",
		"directives": `a = "` + long("%{if b}${c[0]}%{else}%{for d in e}%{endfor}%{endif}") + `"`,
	} {
		if _, err := parse("main.tf", []byte(source)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
