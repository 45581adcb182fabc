package source

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Limits on an archive.
const (
	maxArchiveBytes   = 1 << 30
	maxArchiveEntries = 200_000
	maxArchivePath    = 1024
	// Files that are not Terraform's are kept only for file(), as far as this allows.
	maxOtherFile  = 256 << 10
	maxOtherBytes = 8 << 20
)

// archive holds a tar file's Terraform files in memory, so none touches the disk.
type archive map[string]*entry

type entry struct {
	mode     fs.FileMode
	target   string
	content  []byte
	err      error
	children []string
}

// OpenArchive reads a .tar.gz. Its errors are of type *Error, and wrap those of r.
func OpenArchive(r io.Reader) (*Tree, error) {
	files := archive{".": {mode: fs.ModeDir}}
	if err := files.fill(r); err != nil {
		return nil, &Error{Cause: "the configuration archive cannot be read: " + err.Error(), wrapped: err}
	}
	return &Tree{store: files, Show: func(name string) string { return name }}, nil
}

func (a archive) fill(r io.Reader) error {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: unzipped, N: maxArchiveBytes}
	tooLarge := fmt.Errorf("it unpacks to more than the limit of %d GiB", maxArchiveBytes>>30)
	reader := tar.NewReader(limited)
	sourceBytes, otherBytes := int64(0), int64(0)
	for count := 0; count < maxArchiveEntries && len(a) < maxArchiveEntries; count++ {
		header, err := reader.Next()
		switch {
		case limited.N == 0 || err == nil && header.Size > limited.N:
			return tooLarge
		case errors.Is(err, io.EOF):
			// Only the end of the stream shows whether its checksum is right.
			_, err = io.Copy(io.Discard, limited)
			return err
		case err != nil:
			return err
		}
		name := path.Clean(strings.TrimLeft(header.Name, "/"))
		if !fs.ValidPath(name) || len(name) > maxArchivePath {
			return fmt.Errorf("an entry's path leads outside it, or is longer than %d bytes", maxArchivePath)
		}
		item := &entry{mode: header.FileInfo().Mode().Type()}
		switch isSource := isTerraformFile(name); {
		case header.Typeflag == tar.TypeSymlink:
			item.target = header.Linkname
		case header.Typeflag == tar.TypeLink:
			item.mode, item.target = fs.ModeSymlink, strings.Repeat("../", strings.Count(name, "/"))+header.Linkname
		case !item.mode.IsRegular():
		case isSource && header.Size <= maxFileSize:
			if sourceBytes += header.Size; sourceBytes > maxSourceBytes {
				return errTooMuchSource
			}
			item.content, err = io.ReadAll(reader)
		case !isSource && header.Size <= maxOtherFile && otherBytes+header.Size <= maxOtherBytes:
			otherBytes += header.Size
			item.content, err = io.ReadAll(reader)
		default:
			item.err = errTooLarge
		}
		if err != nil {
			return err
		}
		a.add(name, item)
	}
	return fmt.Errorf("it has more than the limit of %d entries", maxArchiveEntries)
}

func isTerraformFile(name string) bool {
	extension := path.Ext(strings.TrimSuffix(name, ".json"))
	return slices.Contains([]string{".tf", ".tofu", ".tfvars", ".hcl"}, extension) || strings.HasSuffix(name, manifestPath)
}

// add records an entry and the folders above it, which an archive may leave out.
func (a archive) add(name string, item *entry) {
	if old := a[name]; old != nil {
		if !old.mode.IsDir() {
			a[name] = item
		}
		return
	}
	a[name] = item
	parent := path.Dir(name)
	if a[parent] == nil {
		a.add(parent, &entry{mode: fs.ModeDir})
	}
	a[parent].children = append(a[parent].children, path.Base(name))
}

func (a archive) stat(name string) (fs.FileMode, string, error) {
	if item := a[name]; item != nil {
		return item.mode, item.target, nil
	}
	return 0, "", fs.ErrNotExist
}

func (a archive) list(dir string) ([]string, error) {
	return slices.Sorted(slices.Values(a[dir].children)), nil
}

func (a archive) read(name string) ([]byte, error) { return a[name].content, a[name].err }
