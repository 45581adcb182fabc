package policies_test

import (
	"testing"

	"github.com/open-policy-agent/opa/v1/tester"
)

func TestRego(t *testing.T) {
	results, err := tester.Run(t.Context(), ".")
	if err != nil || len(results) == 0 {
		t.Fatal("no tests ran: ", err)
	}
	for _, result := range results {
		if !result.Pass() {
			t.Error(result, result.Error)
		}
	}
}
