package cli_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/rules"
)

var (
	example = regexp.MustCompile("(?s)```hcl\n(.*?)```|\\[This plan\\]\\(\\.\\./\\.\\./(.*?)\\)")
	printed = regexp.MustCompile("(?s)```text\n(.*?)```")
)

// A page's first example gives the printed finding, and the others do not.
func TestEachRuleHasAPageWhoseExamplesHold(t *testing.T) {
	help, err := rules.Help()
	if folders, _ := os.ReadDir(filepath.Join(top, "policies/rules")); err != nil || len(folders) != len(help) {
		t.Fatalf("%d rules have a level, and %d a folder: %v", len(help), len(folders), err)
	}
	for _, h := range help {
		page := string(read(t, top, "docs/rules", string(h.Rule)+".md"))
		examples := example.FindAllStringSubmatch(page, -1)
		if len(examples) < 2 || !strings.Contains(page, h.Title+". Default level: `"+string(h.Level)+"`") || !strings.Contains(page, "## Limits") || h.Fix == "" || h.Impact == "" {
			t.Fatalf("%s needs metadata, and a page with its title, level, two examples and limits", h.Rule)
		}
		for i, match := range examples {
			t.Chdir(t.TempDir())
			args := []string{"scan"}
			if match[1] != "" {
				write(t, "main.tf", []byte(match[1]))
			} else {
				args = []string{"test", "plan.json"}
				write(t, "plan.json", read(t, top, match[2]))
			}
			code, output := run(nil, args...)
			if i == 0 && !strings.Contains(output, printed.FindStringSubmatch(page)[1]) || i > 0 && (code > 1 || strings.Contains(output, string(h.Rule))) {
				t.Errorf("%s, example %d:\n%s", h.Rule, i+1, output)
			}
		}
	}
}

func TestTheReadmeShowsWhatIsPrinted(t *testing.T) {
	t.Chdir(top)
	// simulate starts its own program again as a worker, so it needs a real process.
	output, _ := exec.Command("plangate", "simulate", "examples/same-state").CombinedOutput()
	shown := printed.FindStringSubmatch(string(read(t, "README.md")))[1]
	if !strings.Contains(string(output), shown) {
		t.Error(string(output))
	}
}

func TestTheManualsLinksAndFlagsExist(t *testing.T) {
	var help string
	for _, command := range []string{"test", "scan", "serve", "verify", "audit", "doctor", "guard", "split", "simulate"} {
		_, output := run(nil, command, "--help")
		help += output
	}
	pages, _ := fs.Glob(os.DirFS(top), "docs/*.md")
	rulePages, _ := fs.Glob(os.DirFS(top), "docs/rules/*.md")
	manual := ""
	for _, name := range slices.Concat(pages, rulePages, []string{"README.md"}) {
		page := string(read(t, top, name))
		manual += page
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(?:#([\w-]+))?\)`).FindAllStringSubmatch(page, -1) {
			target := filepath.Join(top, filepath.Dir(name), link[1])
			if _, err := os.Stat(target); err != nil ||
				link[2] != "" && !strings.Contains(strings.ToLower(strings.ReplaceAll(string(read(t, target)), " ", "-")), "#-"+link[2]+"\n") {
				t.Errorf("%s links to %s", name, link[0])
			}
		}
	}
	for _, flag := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`).FindAllStringSubmatch(help, -1) {
		if !strings.Contains(manual, flag[1]) {
			t.Errorf("the manual does not mention %s", flag[1])
		}
	}
}
