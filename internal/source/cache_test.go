package source

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/tree"
)

// Parsed one by one, these copies would be past the limit on tokens.
func TestEqualFilesAreParsedOnceAndKeepTheirOwnPositions(t *testing.T) {
	const copies = 60
	module := "provider \"kubernetes\" {}\n#" + strings.Repeat(",", maxTokens/(copies-5))
	files := map[string]string{}
	for i := range copies {
		files["main.tf"] += fmt.Sprintf("module \"m%d\" { source = \"./m%[1]d\" }\n", i)
		files[fmt.Sprintf("m%d/main.tf", i)] = module
	}
	reader := NewReader(treeOf(t, files), catalog.Builtin())
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			reading, err := reader.Read(t.Context(), ".", Options{})
			if err != nil {
				t.Error(err)
				return
			}
			for name, call := range reading.Module.Calls {
				if at := call.Module.Providers[0].Meta.Position.String(); at != name+"/main.tf:1" {
					t.Errorf("the provider of %s is at %s", name, at)
				}
			}
		})
	}
	readers.Wait()
}

func TestEachCopyOfABrokenFileIsNamed(t *testing.T) {
	reader := NewReader(treeOf(t, map[string]string{"a/main.tf": "{", "b/main.tf": "{"}), catalog.Builtin())
	for _, dir := range []string{"a", "b"} {
		if _, err := reader.Read(t.Context(), dir, Options{}); err == nil || !strings.HasPrefix(err.Error(), dir+"/main.tf:1: ") {
			t.Errorf("%s: %v", dir, err)
		}
	}
}

func TestCopiesHaveALimitToo(t *testing.T) {
	blocks := strings.Repeat("locals {}\n", maxFileBlocks-1)
	files := map[string]string{}
	for i := range maxCopiedBlocks/maxFileBlocks + 1 {
		files[fmt.Sprintf("f%d.tf", i)] = blocks
	}
	_, err := NewReader(treeOf(t, files), catalog.Builtin()).Read(t.Context(), ".", Options{})
	if !errors.Is(err, errTooManyCopies) {
		t.Error(err)
	}
}

func treeOf(t *testing.T, files map[string]string) *tree.Tree {
	top := t.TempDir()
	for name, content := range files {
		full := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(full), 0o700), os.WriteFile(full, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	checkout, _, err := tree.OpenDir(top)
	if err != nil {
		t.Fatal(err)
	}
	checkout.Show = path.Clean
	return checkout.Tree
}
