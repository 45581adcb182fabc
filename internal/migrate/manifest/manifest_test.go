package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyAKnownManifestInsideTheRepositoryIsRead(t *testing.T) {
	encoded, err := Manifest{Roots: []Root{{Old: "a", New: "b"}}, Copies: []Copy{{From: "a/x", To: "b/x"}}}.Encode()
	if err != nil {
		t.Fatal(err)
	}
	written := string(encoded)
	for content, want := range map[string]string{
		"\ufeff" + strings.ReplaceAll(written, "\n", "\r\n"):        "<nil>",
		strings.Replace(written, `"version": 1`, `"version": 2`, 1): "has version 2",
		strings.Replace(written, "b/x", "../x", 1):                  "not a path inside the repository",
		`{"version": 1}`:  "names no root",
		`{"version": 1,}`: "is not as split wrote it",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, File), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(dir); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
