package tree

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// Limits on a whole archive. They bound the time and the memory for its index.
const (
	maxArchiveBytes   = 4 << 30
	maxArchiveEntries = 1_000_000
	maxArchivePath    = 4096
	// maxKeptBytes is as much as the source of one root module may hold.
	maxKeptBytes = 64 << 20
)

var (
	errArchiveTooLarge = fmt.Errorf("it unpacks to more than the limit of %d GiB", maxArchiveBytes>>30)
	errTooManyEntries  = fmt.Errorf("it has more than the limit of %d entries", maxArchiveEntries)
	errBadEntryPath    = fmt.Errorf("an entry's path leads outside it, or is longer than %d bytes", maxArchivePath)
)

// archive is a .tar.gz as a store, with nothing on disk. It knows every entry, but
// holds only the files that the root is likely to read. For any other, it reads
// the archive again. So the rest of a repository can cost time, and nothing else.
type archive struct {
	open func() (io.Reader, error)

	lock    sync.Mutex
	entries map[string]*entry
	// pinnedBytes counts the files that were read, which stay in memory.
	pinnedBytes int
	// unkeptName is the first file that was asked for and could not be had, and unkept the cause.
	unkeptName string
	unkept     error
}

type entry struct {
	mode     fs.FileMode
	target   string
	children []string
	// listed is set on a folder whose Terraform files are about to be read.
	listed bool

	// number is the entry's place in the archive, where a name can come twice.
	number int
	size   int64
	// content is nil while the file is not in memory.
	content []byte
	pinned  bool
}

// OpenArchive indexes a .tar.gz, for reading the root module in the folder root.
// It may call open again later.
func OpenArchive(open func() (io.Reader, error), root string) (*Tree, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	a := &archive{open: open, entries: map[string]*entry{".": {mode: fs.ModeDir}}}
	if err := a.index(r, root); err != nil {
		return nil, fmt.Errorf("the configuration archive cannot be read: %w", err)
	}
	return &Tree{store: a, Show: func(name string) string { return name }}, nil
}

// Unkept names the first file that was needed from an archive and could not be held in memory, and says why.
func (t *Tree) Unkept() (name string, err error) {
	a, ok := t.store.(*archive)
	if !ok {
		return "", nil
	}
	a.lock.Lock()
	defer a.lock.Unlock()
	return a.unkeptName, a.unkept
}

func (a *archive) index(r io.Reader, root string) error {
	likely := newPrefetch(root, root)
	return eachEntry(r, func(number int, name string, header *tar.Header, content io.Reader) error {
		e := newEntry(number, name, header)
		a.add(name, e)
		if len(a.entries) > maxArchiveEntries {
			return errTooManyEntries
		}
		if e.mode.IsRegular() && likely.takes(name, e.size, false) {
			return e.load(content)
		}
		return nil
	})
}

// refill replaces what is in memory with the wanted file and those likely to follow.
func (a *archive) refill(wanted string) error {
	r, err := a.open()
	if err != nil {
		return err
	}
	for _, e := range a.entries {
		if !e.pinned {
			e.content = nil
		}
	}
	dir := path.Dir(wanted)
	likely := newPrefetch(dir, path.Dir(dir))
	return eachEntry(r, func(number int, name string, header *tar.Header, content io.Reader) error {
		e := a.entries[name]
		if e == nil || e.number != number || e.size != header.Size || !e.mode.IsRegular() || e.pinned {
			return nil
		}
		if name == wanted || likely.takes(name, e.size, a.entries[path.Dir(name)].listed) {
			return e.load(content)
		}
		return nil
	})
}

func eachEntry(r io.Reader, visit func(number int, name string, header *tar.Header, content io.Reader) error) error {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: unzipped, N: maxArchiveBytes}
	reader := tar.NewReader(limited)
	for number := range maxArchiveEntries + 1 {
		header, err := reader.Next()
		switch {
		case limited.N == 0 || (err == nil && header.Size > limited.N):
			return errArchiveTooLarge
		case errors.Is(err, io.EOF):
			// Only the end of the stream shows whether its checksum is right.
			_, err = io.Copy(io.Discard, limited)
			return err
		case err != nil:
			return err
		}
		name := path.Clean(strings.TrimLeft(header.Name, "/"))
		if name == ".." || strings.HasPrefix(name, "../") || len(name) > maxArchivePath {
			return errBadEntryPath
		}
		if err := visit(number, name, header, reader); err != nil {
			return err
		}
	}
	return errTooManyEntries
}

func newEntry(number int, name string, header *tar.Header) *entry {
	e := &entry{mode: header.FileInfo().Mode().Type(), number: number, size: header.Size}
	switch header.Typeflag {
	case tar.TypeSymlink:
		e.target = header.Linkname
	case tar.TypeLink:
		// A hard link's target starts from the archive's top.
		e.mode = fs.ModeSymlink
		e.target = strings.Repeat("../", strings.Count(name, "/")) + header.Linkname
	}
	return e
}

func (e *entry) load(r io.Reader) error {
	content := make([]byte, e.size)
	if _, err := io.ReadFull(r, content); err != nil {
		return err
	}
	e.content = content
	return nil
}

// add records an entry and the folders above it, which an archive may leave out.
func (a *archive) add(name string, e *entry) {
	if old := a.entries[name]; old != nil {
		if !old.mode.IsDir() {
			a.entries[name] = e
		}
		return
	}
	a.entries[name] = e
	dir := path.Dir(name)
	if a.entries[dir] == nil {
		a.add(dir, &entry{mode: fs.ModeDir})
	}
	parent := a.entries[dir]
	parent.children = append(parent.children, path.Base(name))
}

func (a *archive) stat(name string) (fs.FileMode, string, error) {
	if e := a.entries[name]; e != nil {
		return e.mode, e.target, nil
	}
	return 0, "", fs.ErrNotExist
}

func (a *archive) list(dir string) ([]string, error) {
	a.lock.Lock()
	defer a.lock.Unlock()
	e := a.entries[dir]
	if e == nil {
		return nil, fs.ErrNotExist
	}
	e.listed = true
	return slices.Sorted(slices.Values(e.children)), nil
}

func (a *archive) read(name string) ([]byte, error) {
	a.lock.Lock()
	defer a.lock.Unlock()
	e := a.entries[name]
	if err := a.ensure(name, e); err != nil {
		if a.unkept == nil {
			a.unkeptName = name
			a.unkept = err
		}
		return nil, err
	}
	if !e.pinned && a.pinnedBytes+len(e.content) <= maxKeptBytes {
		e.pinned = true
		a.pinnedBytes += len(e.content)
	}
	return e.content, nil
}

func (a *archive) ensure(name string, e *entry) error {
	switch {
	case e.content != nil:
		return nil
	case e.size > MaxFileSize:
		return errTooLarge
	}
	if err := a.refill(name); err != nil {
		return fmt.Errorf("the archive could not be read again for this file: %w", err)
	}
	if e.content == nil {
		return errors.New("the archive changed between two downloads")
	}
	return nil
}
