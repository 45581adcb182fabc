//go:build integration

package integration

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	hclExample   = regexp.MustCompile("(?s)```hcl\n(.*?)```")
	variableName = regexp.MustCompile(`(?m)^variable "(\w+)"`)
)

// Each example becomes a module of one root, so that the large providers start only once.
func TestTheRulePagesExamplesAreValidAndTheirFixesPass(t *testing.T) {
	if !isolated(t) {
		return
	}
	r := shell{t, t.TempDir(), terraformEnv(t)}
	pages, err := filepath.Glob(filepath.Join(top, "docs/rules/*.md"))
	must(t, err)
	// Validating a root module leaves its variables unknown, and this makes those of the examples so.
	calls := "variable \"unknown\" {}\n"
	for _, page := range pages {
		rule := strings.TrimSuffix(filepath.Base(page), ".md")
		_, fix, _ := strings.Cut(read(t, page), "## Fix")
		for i, match := range hclExample.FindAllStringSubmatch(read(t, page), -1) {
			name, example := fmt.Sprint(rule, "-", i+1), match[1]
			write(t, filepath.Join(r.dir, name, "main.tf"), example)
			// The fix for this rule is needed only in a mixed state.
			if strings.Contains(fix, match[0]) && rule != "unordered-access" {
				r.try(plangate, "scan", name, "--fail-on-warn").expect(t, 0)
			}
			// A module in an example is one that cannot be downloaded.
			if strings.Contains(example, "module \"") {
				continue
			}
			calls += fmt.Sprintf("module %q {\nsource = \"./%[1]s\"\n", name)
			for _, variable := range variableName.FindAllStringSubmatch(example, -1) {
				calls += variable[1] + " = var.unknown\n"
			}
			calls += "}\n"
		}
	}
	outcome{stdout: calls}.expect(t, 0, "same-state-cluster-4", "kubeconfig-provider-4")
	r.run("terraform", "fmt", "-check", "-recursive")
	write(t, filepath.Join(r.dir, "main.tf"), calls)
	r.run("terraform", "init")
	r.run("terraform", "validate")
}
