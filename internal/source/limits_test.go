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
