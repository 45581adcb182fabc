package rules

import (
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/trace"
)

func TestAFindingTakesItsTextFromItsBestProvedViolation(t *testing.T) {
	help, _ := Help()
	facts := &trace.Facts{Groups: []*trace.Group{{Workloads: []string{"b"}}, {Workloads: []string{"a"}}}}
	for _, c := range []struct{ weak, strong violation }{
		{violation{Advisory: true}, violation{}},
		{violation{Presumed: true}, violation{}},
		{violation{Notes: []string{"This rests on a variable."}}, violation{}},
	} {
		c.weak.Rule, c.weak.Message, c.weak.Group = Untraced, "a weak one", new(0)
		c.strong.Rule, c.strong.Message, c.strong.Group = Untraced, "the strong one", new(1)
		for _, violations := range [][]violation{{c.weak, c.strong}, {c.strong, c.weak}} {
			found, err := fold(violations, facts, help)
			if err != nil || len(found) != 1 || found[0].Message != c.strong.Message || found[0].Advisory || !slices.Equal(found[0].Workloads, []string{"a", "b"}) {
				t.Errorf("%+v, %v", found, err)
			}
		}
	}
	if _, err := fold([]violation{{Rule: "unlisted"}}, facts, help); err == nil {
		t.Error("a rule with no level passes")
	}
}
