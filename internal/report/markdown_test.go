package report

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/finding"
)

func TestOnlyAWebAddressBecomesALink(t *testing.T) {
	for page, isLink := range map[string]bool{"https://wiki.example/rule": true, "javascript:alert(1)": false, "file:///etc/passwd": false} {
		got := Markdown(finding.Finding{Rule: "ACME-1", RegoName: "main.deny", Message: "no", Link: page})
		if strings.Contains(got, "[About this rule](") != isLink {
			t.Error(got)
		}
	}
}
