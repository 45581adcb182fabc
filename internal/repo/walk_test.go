package repo

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/catalog"
)

func TestTooManyFoldersAreRefused(t *testing.T) {
	top := t.TempDir()
	deep := filepath.Join(top, "a", "b")
	if err := errors.Join(os.MkdirAll(deep, 0o700), os.WriteFile(filepath.Join(deep, "main.tf"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	root, err := NewFinder(t.Context(), catalog.Builtin(), nil).Open(top)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := root.walk(root.Dir, 2); err == nil || !strings.Contains(err.Error(), "limit of 2 folders") {
		t.Error(err)
	}
	if w, err := root.walk(root.Dir, 3); err != nil || len(w.folders) != 1 {
		t.Error(w, err)
	}
}
