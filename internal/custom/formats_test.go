package custom

import (
	"strings"
	"testing"
)

func TestDeepNestingIsRefusedInEveryFormat(t *testing.T) {
	for format, start := range map[Format]string{HCL: "a = ", TOML: "a = ", YAML: "a: ", JSON: ""} {
		_, err := format.Documents([]byte(start + strings.Repeat("[", 50_000)))
		if err == nil || !strings.Contains(err.Error(), "limit") && !strings.Contains(err.Error(), "max depth") {
			t.Errorf("%s: %v", format, err)
		}
	}
}
