package fix_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/plangate/plangate/internal/cli"
)

// Each archive in testdata is a repository. Its header says what it proves, and may have a line
// `args ARGUMENTS`. A file whose content starts with -> is a link. The file `want` holds the diff,
// the account and the exit code, and UPDATE=1 writes it again.
func TestFixes(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txtar")
	if len(names) == 0 {
		t.Fatal("found no archives")
	}
	for _, name := range names {
		name, _ = filepath.Abs(name)
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			must(t, err)
			want := &archive.Files[len(archive.Files)-1]
			checkOut(t, archive.Files[:len(archive.Files)-1])
			_, line, _ := strings.Cut(string(archive.Comment), "\nargs ")
			args := append([]string{"fix"}, strings.Fields(line)...)

			diff, account, code := run(args...)
			got := diffHeader.ReplaceAllString(diff, "") + account + fmt.Sprintln("exit", code)
			if os.Getenv("UPDATE") != "" {
				want.Data = []byte(got)
				must(t, os.WriteFile(name, txtar.Format(archive), 0o600))
			}
			if got != string(want.Data) {
				t.Fatalf("got:\n%s", got)
			}
			if status := git(t, "", "status", "--porcelain"); status != "" {
				t.Fatalf("without --write, files changed:\n%s", status)
			}
			if !strings.Contains(line, "--cluster") && !strings.Contains(line, "--auth") {
				checkFindings(t, strings.Fields(line), account)
			}
			checkWriting(t, args, diff, code)
		})
	}
}

var diffHeader = regexp.MustCompile(`(?m)^(diff --git|index |--- ).*\n`)

// checkWriting wants --write to make just the diff's changes, and a second run to make none.
func checkWriting(t *testing.T, args []string, diff string, code int) {
	if _, _, again := run(append(args, "--write")...); again != code {
		t.Errorf("exit %d with --write", again)
	}
	if second, _, _ := run(args...); second != "" {
		t.Errorf("a second run changes more:\n%s", second)
	}
	if diff != "" {
		git(t, diff, "apply", "--reverse")
	}
	if status := git(t, "", "status", "--porcelain"); status != "" {
		t.Errorf("--write and the diff differ:\n%s", status)
	}
}

// checkFindings wants a scan to offer the command, and SARIF an edit, exactly where it fixes something.
func checkFindings(t *testing.T, paths []string, account string) {
	output, _, _ := run(slices.Concat([]string{"scan", "-o", "sarif"}, paths)...)
	var log struct {
		Runs []struct {
			Results []struct {
				Message struct{ Text string }
				Fixes   []json.RawMessage
			}
		}
	}
	must(t, json.Unmarshal([]byte(output), &log))
	offers := 0
	for _, result := range log.Runs[0].Results {
		if isOffered := strings.Contains(result.Message.Text, "plangate fix"); isOffered != (len(result.Fixes) > 0) {
			t.Errorf("the text and the edit disagree: %s", result.Message.Text)
		}
		offers += len(result.Fixes)
	}
	// One root's fix can mend those that share its files, before their turn.
	if fixed := strings.Count(account, "FIXED - "); offers < fixed || (offers > fixed && !slices.Contains(paths, "-r")) {
		t.Errorf("%d findings offer a fix, and %d were fixed", offers, fixed)
	}
}

func TestSARIFHoldsTheEditAndNoNeighbouringValue(t *testing.T) {
	before := "\ufeff" + strings.ReplaceAll(`provider "kubernetes" {
  config_context = "gke_orchard_europe-west1_shop" # café 🍎
  password       = "hunter2"
  username       = "admin"
}
resource "kubernetes_namespace_v1" "shop" {}
`, "\n", "\r\n")
	checkOut(t, []txtar.File{{Name: "main.tf", Data: []byte(before)}})
	output, _, _ := run("scan", "-o", "sarif")
	var log struct {
		Runs []struct {
			Results []struct {
				Fixes []struct {
					ArtifactChanges []struct {
						Replacements []struct {
							DeletedRegion   struct{ StartLine, StartColumn, EndLine, EndColumn int }
							InsertedContent struct{ Text string }
						}
					}
				}
			}
		}
	}
	must(t, json.Unmarshal([]byte(output), &log))
	edited := strings.TrimPrefix(before, "\ufeff")
	lines := strings.SplitAfter(edited, "\n")
	offset := func(line, column int) int {
		units := utf16.Encode([]rune(lines[line-1]))[:column-1]
		return len(strings.Join(lines[:line-1], "")) + len(string(utf16.Decode(units)))
	}
	for _, r := range slices.Backward(log.Runs[0].Results[0].Fixes[0].ArtifactChanges[0].Replacements) {
		at := r.DeletedRegion
		edited = edited[:offset(at.StartLine, at.StartColumn)] + r.InsertedContent.Text + edited[offset(at.EndLine, at.EndColumn):]
	}
	run("fix", "--write")
	after, err := os.ReadFile("main.tf")
	must(t, err)
	if "\ufeff"+edited != string(after) || strings.Count(edited, "\n") != strings.Count(edited, "\r\n") {
		t.Errorf("SARIF gives:\n%q\nand --write:\n%q", edited, after)
	}
	if strings.Contains(output, "hunter2") {
		t.Error("SARIF repeats the password")
	}
}

func checkOut(t *testing.T, files []txtar.File) {
	t.Chdir(t.TempDir())
	for _, file := range files {
		must(t, os.MkdirAll(filepath.Dir(file.Name), 0o700))
		if target, isLink := strings.CutPrefix(string(file.Data), "->"); isLink {
			must(t, os.Symlink(strings.TrimSpace(target), file.Name))
		} else {
			must(t, os.WriteFile(file.Name, file.Data, 0o600))
		}
	}
	git(t, "", "init", "--quiet")
	git(t, "", "add", "--all")
	git(t, "", "-c", "user.name=test", "-c", "user.email=test@test.invalid", "commit", "--quiet", "--message=root")
}

func run(args ...string) (stdout, stderr string, code int) {
	var out, problems bytes.Buffer
	code = cli.Main(args, nil, &out, &problems)
	return out.String(), problems.String(), code
}

func git(t *testing.T, input string, args ...string) string {
	t.Helper()
	command := exec.Command("git", args...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatal(err, string(output))
	}
	return string(output)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
