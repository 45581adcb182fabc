package text

import "testing"

func TestANameCannotLeaveItsSpanOrItsLine(t *testing.T) {
	for name, want := range map[string]string{
		"a`b":         "`a\\u0060b`",
		"a\nFAIL":     "`a\\nFAIL`",
		"a\x1b[2J":    "`a\\x1b[2J`",
		"a\u202eb":    "`a\\u202eb`",
		`app["grün"]`: "`app[\"grün\"]`",
	} {
		if got := Span(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
