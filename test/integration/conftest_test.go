//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// conftestFolder holds the policies, and plans that the built-in rules pass.
func conftestFolder(t *testing.T) shell {
	sh := shell{t: t, dir: t.TempDir()}
	must(t, os.CopyFS(sh.dir, os.DirFS("testdata/conftest")))
	write(t, filepath.Join(sh.dir, "plans/a.json"), read(t, top, "testdata/cases/safe-split-cluster-state/create.json"))
	write(t, filepath.Join(sh.dir, "plans/b.json"), read(t, top, "examples/split-state/plan.json"))
	return sh
}

var (
	goVersion = regexp.MustCompile(`go1[\d.]+`)
	// Before 0.71 conftest starts the numbers again for each file.
	tapNumbers = regexp.MustCompile(`(?m)^((not )?ok) \d+|^1\.\.\d+$`)
)

// unordered takes out the order of results and findings, which conftest does not
// keep stable.
func unordered(output string) []string {
	lines := strings.FieldsFunc(tapNumbers.ReplaceAllString(goVersion.ReplaceAllString(output, "go"), "$1"), func(r rune) bool { return r == '\n' })
	var results []map[string]any
	if json.Unmarshal([]byte(output), &results) == nil {
		lines = nil
		for _, result := range results {
			for key, value := range result {
				list, ok := value.([]any)
				if !ok {
					list = []any{value}
				}
				for _, item := range list {
					lines = append(lines, fmt.Sprint(result["filename"], result["namespace"], key, item))
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func TestWeAgreeWithConftest(t *testing.T) {
	sh := conftestFolder(t)
	for _, arguments := range []string{
		"-p rich -d data plans/a.json", "-p rich -d data --all-namespaces plans", "-p rich -n teams.network plans/b.json --fail-on-warn",
		"-p rich -d data -n main,teams.network --ignore b.json --no-fail plans", "-p rich -d data --fail-on-warn --suppress-exceptions plans/a.json",
		"-p old --rego-version v0 plans", "-p old --rego-version v0 --quiet plans/b.json", "-p combined --combine plans/b.json plans/a.json",
		"-p combined --combine --quiet plans", "-c settings.toml plans/a.json", "-p rich -d data --parser json - < plans/a.json",
		"--junit-hide-message -p old --rego-version v0 plans/a.json", "plans/a.json",
		"-p echo plans/a.json files/*.tf --no-fail", "-p echo plans/a.json files", "-p echo --combine plans/a.json files/main.tf files/tool.toml",
		"-p echo files/list.json files/stream.yaml", "-p echo - < files/stream.yaml", "-p echo --parser toml - < files/tool.toml",
	} {
		for _, format := range []string{"stdout", "json", "tap", "table", "junit", "github", "azuredevops"} {
			t.Run(format+" "+arguments, func(t *testing.T) {
				sh := shell{t, sh.dir, append(os.Environ(), "PLANGATE_SKIP_BUILTINS_FOR=rich,old,combined,echo", "PLANGATE_NO_PLAN=true")}
				if !strings.Contains(arguments, "-p ") && !strings.Contains(arguments, "-c ") {
					sh.env = append(sh.env, "CONFTEST_POLICY=old", "CONFTEST_REGO_VERSION=v0", "CONFTEST_NO_FAIL=true")
				}
				line := " test --no-color -o " + format + " " + arguments
				theirs, ours := sh.try("sh", "-c", "conftest"+line), sh.try("sh", "-c", plangate+line)
				if theirs.stderr+ours.stderr != "" || theirs.code != ours.code {
					t.Fatalf("conftest: %d %s\nplangate: %d %s", theirs.code, theirs.stderr, ours.code, ours.stderr)
				}
				if diff := cmp.Diff(unordered(theirs.stdout), unordered(ours.stdout)); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestVerifyAgreesWithConftest(t *testing.T) {
	sh := conftestFolder(t)
	for _, format := range []string{"stdout", "json", "tap", "junit"} {
		arguments := []string{"verify", "--no-color", "-p", "rich", "-p", "tests", "-o", format}
		theirs, ours := sh.try("conftest", arguments...).expect(t, 1), sh.try(plangate, arguments...).expect(t, 1)
		if diff := cmp.Diff(unordered(theirs.stdout), unordered(ours.stdout)); diff != "" {
			t.Error(format, diff)
		}
	}
}

// Each row is one of the differences that docs/conftest.md lists.
func TestWeDifferWhereConftestPassesUnchecked(t *testing.T) {
	for _, c := range []struct {
		rego, arguments string
		code            int
		output          string
	}{
		{"deny if input.resource_changes", "plans/a.json", 1, "data.main.deny holds"},
		{`deny := "text"`, "plans/a.json", 1, "- text"},
		{`deny["key"] := "value"`, "plans/a.json", 1, "- value"},
		{`deny.tags contains "dotted"`, "plans/a.json", 1, "- dotted"},
		{`deny contains ""`, "plans/a.json", 1, "gives no message"},
		{"deny contains 7", "plans/a.json", 3, "of type number"},
		{`denyTags contains "x"`, "plans/a.json", 3, "nothing evaluates the rule denyTags"},
		{`warning contains "x"`, "plans/a.json", 3, "nothing evaluates the rule warning"},
		{"deny contains r.address if some r in input.plan.resource_changes", "plans/a.json", 1, "aws_eks_cluster"},
		{"deny contains input.run.workspace.name", "plans/a.json", 3, "data.plangate.run"},
		{`deny contains "x"`, "-n absent plans/a.json", 3, `no package "absent"`},
		{"", "-p rich/other.rego plans/a.json", 3, "none of your rules would run"},
		{`deny contains "x" if input.resource_changes`, "- < /dev/null", 3, "the input is empty"},
		{`deny contains "x" if input.resource_changes`, "-c settings.toml -d data -n main data/limits/limits.yaml", 3, "not a Terraform plan"},
		{`deny contains "x" if parse_config_file("absent.json")`, "plans/a.json", 3, "absent.json"},
	} {
		sh := conftestFolder(t)
		write(t, filepath.Join(sh.dir, "p/main.rego"), "package main\n"+c.rego+"\n")
		sh.try("sh", "-c", "conftest test -p p "+c.arguments).expect(t, 0)
		sh.try("sh", "-c", plangate+" test -p p "+c.arguments).expect(t, c.code, c.output)
	}
}
