package gate_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/trace"
)

// TestShapes scans each archive in testdata/shapes. An archive's header is one
// sentence on what it proves, a blank line, and then lines of these forms:
//
//	scan DIR                the folder to scan; the default is the top
//	plan FILE               check this plan instead, with the source if there is any
//	recursive               scan every root; findings then end with "in DIR"
//	provisional             judge as before a plan
//	var NAME=VALUE          as --var
//	fail|warn RULE ADDRESS  an expected finding
//	  by EVIDENCE: CHAIN    how the finding above is proved, if it is about a cluster
//	  note TEXT             a note of the finding above that names a variable
//	error TEXT              an expected error, which starts with TEXT
//	no findings
func TestShapes(t *testing.T) {
	files, err := filepath.Glob("testdata/shapes/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no archives: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			s := parseShape(t, string(archive.Comment))
			findings, errors := s.scan(t, checkOut(t, archive))
			if !slices.Equal(findings, s.findings) {
				t.Errorf("%s\ngot:\n%s\nwant:\n%s", s.claim, strings.Join(findings, "\n"), strings.Join(s.findings, "\n"))
			}
			if !slices.EqualFunc(errors, s.errors, strings.HasPrefix) {
				t.Errorf("%s\ngot errors %q, want %q", s.claim, errors, s.errors)
			}
		})
	}
}

// shape is an archive's header.
type shape struct {
	claim, dir, plan       string
	recursive, provisional bool
	values                 []source.Values
	findings, errors       []string
}

func parseShape(t *testing.T, header string) shape {
	t.Helper()
	claim, lines, _ := strings.Cut(strings.TrimSpace(header), "\n\n")
	s, clean := shape{claim: claim}, false
	for line := range strings.SplitSeq(lines, "\n") {
		switch word, rest, _ := strings.Cut(line, " "); {
		case word == "scan":
			s.dir = rest
		case word == "plan":
			s.plan = rest
		case line == "recursive":
			s.recursive = true
		case line == "provisional":
			s.provisional = true
		case word == "var":
			value, err := source.Var(rest)
			if err != nil {
				t.Fatal(err)
			}
			s.values = append(s.values, value)
		case word == "fail" || word == "warn":
			s.findings = append(s.findings, line)
		case word == "" && len(s.findings) > 0:
			s.findings[len(s.findings)-1] += "\n" + line
		case word == "error":
			s.errors = append(s.errors, rest)
		case line == "no findings":
			clean = true
		default:
			t.Fatalf("unknown header line %q", line)
		}
	}
	if clean == (len(s.findings)+len(s.errors) > 0) {
		t.Fatal(`the header must either list what it expects or say "no findings"`)
	}
	slices.Sort(s.findings)
	return s
}

// checkOut writes the archive as a git work tree, so that its modules can reach each other.
func checkOut(t *testing.T, archive *txtar.Archive) string {
	t.Helper()
	top := t.TempDir()
	if err := txtar.Write(archive, top); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(top, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	return top
}

// scan returns the findings and errors in the header's form.
func (s shape) scan(t *testing.T, top string) (findings, errors []string) {
	t.Helper()
	g := gate.Gate{Settings: &settings.Settings{}}
	roots := 0
	for subject, err := range g.Roots(filepath.Join(top, s.dir), s.recursive, s.values) {
		if err != nil {
			t.Fatal(err)
		}
		roots++
		subject.Provisional = s.provisional
		facts, _ := g.Facts(t.Context(), s.withPlan(t, top, subject))
		results, err := g.Check(t.Context(), s.withPlan(t, top, subject))
		if err != nil {
			errors = append(errors, strings.ReplaceAll(err.Error(), filepath.ToSlash(top)+"/", ""))
		}
		place := ""
		if s.recursive {
			dir, _ := filepath.Rel(top, subject.Name)
			place = " in " + filepath.ToSlash(dir)
		}
		for _, result := range results {
			for _, f := range result.Findings {
				findings = append(findings, fmt.Sprintf("%s %s %s%s%s", f.Level, f.Rule, f.Address, place, proof(f, facts)))
			}
		}
	}
	if roots == 0 {
		t.Fatal("nothing was scanned")
	}
	slices.Sort(findings)
	return findings, errors
}

func (s shape) withPlan(t *testing.T, top string, subject gate.Subject) gate.Subject {
	t.Helper()
	if s.plan == "" {
		return subject
	}
	plan, err := os.ReadFile(filepath.Join(top, s.plan))
	if err != nil {
		t.Fatal(err)
	}
	return gate.Subject{Plan: bytes.NewReader(plan), Source: subject.Source, SourceGuessed: true}
}

// proof tells a cluster that was traced from one that was only presumed, since
// both give the same finding.
func proof(f finding.Finding, readings []*trace.Facts) string {
	var evidence []string
	for _, facts := range readings {
		for _, connection := range facts.Connections {
			for _, link := range connection.Links {
				if link.Cluster == f.Address && slices.Contains(f.Chain, connection.Label) {
					evidence = append(evidence, string(link.Evidence))
				}
			}
		}
	}
	slices.Sort(evidence)
	lines := ""
	if len(evidence) > 0 {
		lines = fmt.Sprintf("\n  by %s: %s", strings.Join(slices.Compact(evidence), " and "), strings.Join(f.Chain, " → "))
	}
	for _, note := range f.Notes {
		if strings.Contains(note, "var.") {
			lines += "\n  note " + note
		}
	}
	return lines
}
