package tree

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// committed makes a git repository of the files, and runs more git commands in it.
func committed(t *testing.T, files map[string]string, commands ...string) *WorkTree {
	t.Helper()
	top := t.TempDir()
	for name, content := range files {
		full := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(full), 0o700), os.WriteFile(full, []byte(content), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range append([]string{"init", "add .", "-c user.name=a -c user.email=a@example.test commit -m all"}, commands...) {
		if output, err := exec.Command("git", append([]string{"-C", top}, strings.Fields(line)...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %s", line, output)
		}
	}
	checkout, _, err := OpenDir(top)
	if err != nil {
		t.Fatal(err)
	}
	w, err := checkout.WorkTree(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	return w
}

func TestACheckoutCannotMakeGitRunAProgram(t *testing.T) {
	w := committed(t, map[string]string{"monitor": "#!/bin/sh\ntouch ran\n", ".gitignore": "cache/", "cache/main.tf": ""},
		"config core.fsmonitor ./monitor")
	if ignored := w.IgnoredFolders(t.Context(), "."); len(ignored) != 1 {
		t.Errorf("git was not asked: %v", ignored)
	}
	if w.Exists("ran") {
		t.Error("git ran the checkout's program")
	}
}

func TestAPatchNeverHoldsAnIgnoredFile(t *testing.T) {
	w := committed(t, map[string]string{".gitignore": "secret.tfvars", "secret.tfvars": "planted", "main.tf": "old\n"})
	patch, err := w.Patch(t.Context(), Changes{"main.tf": {Content: []byte("new\n"), Mode: Regular}})
	if err != nil || !strings.Contains(string(patch), "-old\n+new\n") {
		t.Errorf("%v: %s", err, patch)
	}
	if patch, err := w.Patch(t.Context(), Changes{"secret.tfvars": nil}); err == nil {
		t.Errorf("%s", patch)
	}
}

func TestChangesReadAsIfTheyWereMade(t *testing.T) {
	w := committed(t, map[string]string{"old/main.tf": "kept", "old/gone.tf": "gone"})
	after := w.After(Changes{
		"old/gone.tf":       nil,
		"new/deep/empty.tf": {Mode: Regular},
		"new/link.tf":       {Content: []byte("../old/main.tf"), Mode: Link},
	})
	for dir, want := range map[string]string{"old": "main.tf", "new": "deep link.tf", "new/deep": "empty.tf"} {
		if names, err := after.Names(dir); err != nil || strings.Join(names, " ") != want {
			t.Errorf("%s has %v: %v", dir, names, err)
		}
	}
	if content, err := after.ReadFile("new/link.tf"); string(content) != "kept" {
		t.Errorf("the link gives %q: %v", content, err)
	}
	if _, err := after.ReadFile("old/gone.tf"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted file gives %v", err)
	}
}

func TestRelative(t *testing.T) {
	for _, c := range [][3]string{{"a", "a/b", "b"}, {"a", "a", "."}, {"a/b", "c", "../../c"}, {".", "../x", "../x"}, {"../a", "../b", "../b"}} {
		if got := Relative(c[0], c[1]); got != c[2] {
			t.Errorf("from %s to %s: %s", c[0], c[1], got)
		}
	}
}
