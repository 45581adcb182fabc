package cli_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/cli"
)

func run(stdin []byte, args ...string) (code int, output string) {
	var out bytes.Buffer
	code = cli.Main(args, bytes.NewReader(stdin), &out, &out)
	return code, out.String()
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
}

// verdict returns the rules that fail and those that warn.
func verdict(t *testing.T, stdin []byte, args ...string) (fails, warns []string) {
	t.Helper()
	type entry struct{ Metadata struct{ Rule string } }
	var results []struct{ Failures, Warnings []entry }
	code, output := run(stdin, append(args, "-o", "json")...)
	if err := json.Unmarshal([]byte(output), &results); err != nil {
		t.Fatalf("exit %d: %s", code, output)
	}
	for _, result := range results {
		for _, f := range result.Failures {
			fails = append(fails, f.Metadata.Rule)
		}
		for _, f := range result.Warnings {
			warns = append(warns, f.Metadata.Rule)
		}
	}
	if code != min(len(fails), 1) {
		t.Errorf("exit %d with the failures %v", code, fails)
	}
	return fails, warns
}

// testdata/cases/README.md explains the columns.
func TestRealCases(t *testing.T) {
	dir := filepath.Join(top, "testdata/cases")
	for _, row := range strings.Split(strings.TrimSpace(string(read(t, dir, "expected.tsv"))), "\n")[1:] {
		columns := strings.Split(row, "\t")
		list := func(i int) []string {
			return strings.FieldsFunc(strings.Trim(columns[i], "-"), func(r rune) bool { return r == ',' })
		}
		check := func(mode string, stdin []byte, args ...string) {
			t.Run(columns[0]+" "+mode, func(t *testing.T) {
				fails, warns := verdict(t, stdin, args...)
				for _, rule := range slices.Concat(list(1), fails) {
					if slices.Contains(list(1), rule) != slices.Contains(fails, rule) && !slices.Contains(list(2), rule) {
						t.Errorf("fails %v, want %v", fails, list(1))
					}
				}
				for _, want := range list(3) {
					rule, forbidden := strings.CutPrefix(want, "!")
					if want == "none" && len(warns) > 0 || want != "none" && slices.Contains(warns, rule) == forbidden {
						t.Errorf("warns %v, want %s", warns, want)
					}
				}
			})
		}
		path := filepath.Join(dir, columns[0])
		if filepath.Ext(path) != ".json" {
			check("source", nil, "scan", path)
			continue
		}
		if check("with source", nil, "test", path); columns[4] == "no" {
			check("alone", read(t, path), "test", "-")
		}
	}
}
