package tree

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// packed gives each regular file as many spaces as its size says.
func packed(headers ...tar.Header) (*Tree, error) {
	var out bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	writer := tar.NewWriter(zipped)
	for _, header := range headers {
		_ = writer.WriteHeader(&header)
		_, _ = writer.Write(bytes.Repeat([]byte(" "), int(header.Size)))
	}
	_, _ = writer.Close(), zipped.Close()
	return OpenArchive(func() (io.Reader, error) { return bytes.NewReader(out.Bytes()), nil }, ".")
}

func TestAnArchiveReadsAsItWouldUnpack(t *testing.T) {
	tree, err := packed(
		tar.Header{Name: "a/b/main.tf", Size: 1}, tar.Header{Name: "./a/b/main.tf", Size: 2}, tar.Header{Name: "a", Typeflag: tar.TypeDir},
		tar.Header{Name: "c/hard.tf", Typeflag: tar.TypeLink, Linkname: "a/b/main.tf"}, tar.Header{Name: "pipe.tf", Typeflag: tar.TypeFifo},
		tar.Header{Name: "small.txt", Size: 3}, tar.Header{Name: "large.txt", Size: MaxFileSize + 1},
		tar.Header{Name: "later.txt", Size: 1 << 20}, tar.Header{Name: "later.txt", Size: 2 << 20},
	)
	if err != nil {
		t.Fatal(err)
	}
	for name, size := range map[string]int{"a/b/main.tf": 2, "c/hard.tf": 2, "small.txt": 3, "later.txt": 2 << 20, "large.txt": -1, "pipe.tf": -1} {
		if content, err := tree.ReadFile(name); (err != nil) != (size < 0) || len(content) != max(size, 0) {
			t.Errorf("%s: %d bytes, %v", name, len(content), err)
		}
	}
	if names, _ := tree.store.list("a"); len(names) != 1 {
		t.Error(names)
	}
	if _, err := tree.Dir("small.txt"); err == nil {
		t.Error("a file is taken for a folder")
	}
}

func TestAnArchiveWithAnEndlessPathIsRefused(t *testing.T) {
	if _, err := packed(tar.Header{Name: strings.Repeat("a/", maxArchivePath)}); err == nil {
		t.Error("a path of any length is taken")
	}
}

func TestAFolderOnDiskHasTheSameBounds(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	in := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(os.WriteFile(in("large.tf"), make([]byte, MaxFileSize+1), 0o600), os.WriteFile(in("main.tf"), nil, 0o600),
		os.Symlink(in("main.tf"), in("inside.tf")), os.Symlink(filepath.Dir(dir), in("outside"))); err != nil {
		t.Fatal(err)
	}
	tree, _, err := OpenDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]error{"inside.tf": nil, "large.tf": errTooLarge, "outside/x": ErrOutside} {
		if _, err := tree.ReadFile(name); !errors.Is(err, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
