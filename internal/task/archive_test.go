package task_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/task"
	"github.com/plangate/plangate/runtask"
	"github.com/plangate/plangate/runtask/fakehcp"
)

func file(content string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(content)} }

// readsAFile is a root whose verdict hangs on a module and a file outside it.
func readsAFile(path string) fstest.MapFS {
	return fstest.MapFS{
		"z/prod/main.tf": file(`provider "kubernetes" {
			host        = "https://cluster.example"
			config_path = file("${path.module}/../data/path.txt")
		}
		module "a" { source = "../lib/a" }
		module "b" { source = "../lib/b" }`),
		"z/lib/a/main.tf": file(`resource "kubernetes_namespace" "a" {}` + strings.Repeat(" ", 1<<20)),
		"z/lib/b/main.tf": file(strings.Repeat(" ", 1<<20)),
		"z/data/path.txt": file(path),
	}
}

// beforePlan returns the verdict, and how often the archive was read.
func beforePlan(t *testing.T, files fstest.MapFS) (v runtask.Verdict, passes int) {
	archive, err := fakehcp.Pack(files)
	if err != nil {
		t.Fatal(err)
	}
	v, err = task.Check(t.Context(), &gate.Gate{Settings: &settings.Settings{}}, runtask.Run{
		Details: runtask.Details{Stage: runtask.PrePlan, WorkingDirectory: "z/prod"},
		Archive: func() (io.Reader, error) {
			passes++
			return bytes.NewReader(archive), nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return v, passes
}

func TestTheRestOfAnArchiveChangesNoVerdict(t *testing.T) {
	rest := fstest.MapFS{"broken/main.tf": file("{"), "huge/main.tf": file(strings.Repeat(" ", 5<<20)), "caf\xc3\xa9/x": file("")}
	source := file(strings.Repeat(" ", 1<<20))
	for i := range 70 {
		rest[fmt.Sprintf("envs/%d/main.tf", i)] = source
	}
	document := file(strings.Repeat(" ", 128<<10))
	for i := range 80 {
		rest[fmt.Sprintf("docs/%d.md", i)] = document
	}
	for path, want := range map[string]string{"/dev/null": "No findings.", "~/.kube/config": "1 failure (kubeconfig-provider)."} {
		files := readsAFile(path)
		alone, passesAlone := beforePlan(t, files)
		maps.Copy(files, rest)
		among, passesAmong := beforePlan(t, files)
		if alone.Message != want || among.Message != want {
			t.Errorf("%s: %q alone and %q in a large repository, want %q", path, alone.Message, among.Message, want)
		}
		if passesAlone != 1 || passesAmong < 2 || passesAmong > 3 {
			t.Errorf("%s: %d passes alone, and %d in a large repository", path, passesAlone, passesAmong)
		}
	}
}

func TestANeededFileThatCannotBeKeptIsNamed(t *testing.T) {
	v, _ := beforePlan(t, readsAFile(strings.Repeat("x", 4<<20+1)))
	if v.Passed || v.Outcomes[0].ID != "untraced-connection" || !strings.Contains(v.Outcomes[0].Body, "z/data/path.txt: the file is larger") {
		t.Errorf("%+v", v)
	}
}

func TestAfterThePlanANeededFileThatCannotBeKeptIsNamed(t *testing.T) {
	const dir = "../../testdata/cases/helm3-config-path-function/"
	plan, _ := os.ReadFile(dir + "create.json")
	source, _ := os.ReadFile(dir + "main.tf")
	reading := strings.Replace(string(source), "pathexpand(", `file("large.txt") == "" ? null : pathexpand(`, 1)
	archive, _ := fakehcp.Pack(fstest.MapFS{"main.tf": file(reading), "large.txt": file(strings.Repeat("x", 4<<20+1))})
	run := runtask.Run{Details: runtask.Details{Stage: runtask.PostPlan}, Plan: opener(plan), Archive: opener(archive)}
	v, err := task.Check(t.Context(), &gate.Gate{Settings: &settings.Settings{}}, run)
	if err != nil || v.Passed || !strings.Contains(v.Message, "large.txt: the file is larger") {
		t.Errorf("%+v, %v", v, err)
	}
}

func TestAnArchiveThatIsRefusedAfterThePlanIsTheSameAsNone(t *testing.T) {
	g := &gate.Gate{Settings: &settings.Settings{}}
	refused := func() (io.Reader, error) { return nil, runtask.ErrRefused }
	for _, name := range []string{"tag-change/noop.json", "helm3-config-path-function/create.json", "safe-split-data-source-exec/noop.json"} {
		plan, _ := os.ReadFile("../../testdata/cases/" + name)
		run := runtask.Run{Details: runtask.Details{Stage: runtask.PostPlan}, Plan: opener(plan)}
		none, _ := task.Check(t.Context(), g, run)
		run.Archive = refused
		got, err := task.Check(t.Context(), g, run)
		if err != nil || got.Passed != none.Passed || fmt.Sprint(got.Outcomes) != fmt.Sprint(none.Outcomes) || !strings.Contains(got.Message, "was refused") {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, none)
		}
	}
	before, err := task.Check(t.Context(), g, runtask.Run{Details: runtask.Details{Stage: runtask.PrePlan}, Archive: refused})
	if err != nil || before.Passed {
		t.Errorf("before the plan: %+v, %v", before, err)
	}
}
