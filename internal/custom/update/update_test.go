package update

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

func policiesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, err := read(dir, ".")
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	for name, content := range files {
		found[name] = string(content)
	}
	return found
}

func updateFrom(t *testing.T, dir string, sources ...string) error {
	t.Helper()
	files, err := Download(t.Context(), sources, Options{})
	if err != nil {
		return err
	}
	folder, err := Install(t.Context(), dir, files)
	if err != nil {
		return err
	}
	return folder.Close()
}

func TestAnUpdateDeletesOnlyWhatAnUpdateAdded(t *testing.T) {
	dir := folderOf(t, map[string]string{"own.rego": "own", "both.rego": "own"})
	for _, step := range []struct{ source, want map[string]string }{
		{
			map[string]string{"both.rego": "1", "old/a.rego": "1", "kept.rego": "1", ".git/config": ""},
			map[string]string{"own.rego": "own", "both.rego": "1", "old/a.rego": "1", "kept.rego": "1"},
		},
		{
			map[string]string{"kept.rego": "2", "old": "now a file"},
			map[string]string{"own.rego": "own", "both.rego": "1", "kept.rego": "2", "old": "now a file"},
		},
	} {
		if err := updateFrom(t, dir, folderOf(t, step.source)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(step.want, policiesIn(t, dir)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestABadSourceChangesNothing(t *testing.T) {
	good := folderOf(t, map[string]string{"main.rego": "good"})
	linked := folderOf(t, map[string]string{"other.rego": ""})
	if err := os.Symlink(filepath.Join(good, "main.rego"), filepath.Join(linked, "outside.rego")); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		folderOf(t, map[string]string{"main.rego": "different"}): "an earlier source has a different main.rego",
		folderOf(t, map[string]string{"README.md": ""}):          "no Rego and no data",
		linked:                        "escapes",
		filepath.Join(good, "absent"): "no such file",
		"gcs::./bucket":               "conftest pull",
	} {
		dir := t.TempDir()
		err := updateFrom(t, dir, good, source)
		if left := policiesIn(t, dir); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("want %q, got %v and %v", want, err, left)
		}
	}
}

func TestAnUpdateThatStoppedHalfwayIsRefusedUntilTheNext(t *testing.T) {
	// The folder in the way of b.rego stops the update after a.rego.
	dir := folderOf(t, map[string]string{"b.rego/own": ""})
	source := folderOf(t, map[string]string{"a.rego": "", "b.rego": ""})
	if err := updateFrom(t, dir, source); err == nil {
		t.Fatal("the update went through")
	}
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "did not finish") {
		t.Fatal(err)
	}
	if err := updateFrom(t, dir, folderOf(t, map[string]string{"c.rego": ""})); err != nil {
		t.Fatal(err)
	}
	folder, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	if _, err := fs.Stat(os.DirFS(dir), "a.rego"); err == nil {
		t.Error("a file of the stopped update is left")
	}
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	const source = "git::https://planted%2Ftoken@git.example/repo.git//policy?ref=v1&sshkey=planted"
	got := redact("--update "+source+": could not read Password for 'planted/token'; see https://ci:planted@git.example/x?ref=v2", source)
	if want := "--update git::https://git.example/repo.git//policy?…: could not read Password for '…'; see https://git.example/x?ref=v2"; got != want {
		t.Error(got)
	}
}
