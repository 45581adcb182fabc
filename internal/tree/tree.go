// Package tree is the one view of files: from a disk, an archive, or an overlay on
// either. It also asks git about a checkout, and turns changes into a patch.
//
// It never writes to the user's files, and knows nothing of what they mean.
package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/finding"
)

// Tree is the files that a reader may see. No path leads out of it, whatever
// symbolic links and .. say. Paths in it use slashes and start from its top.
// It is safe for concurrent use.
type Tree struct {
	store store
	// Show turns a path in the tree into the one that findings give.
	Show func(name string) string
	// origin is nil unless the files are copies of others.
	origin Origin
	// plainFolders holds the folders that are known to have no link in their path.
	plainFolders sync.Map
}

// Origin says where a line of a copied or generated file was written. Both
// positions name their file by its path in the tree.
type Origin func(copied finding.Position) finding.Position

// store holds a tree's files. Its methods never get a path with a link in it.
type store interface {
	// stat returns the type of an entry and, for a link, its target.
	stat(name string) (mode fs.FileMode, target string, err error)
	// list returns a folder's names in order, in a slice that the caller may change.
	list(dir string) ([]string, error)
	read(name string) ([]byte, error)
}

// MaxFileSize is the size of the largest file that a tree reads.
const MaxFileSize = 4 << 20

var (
	// ErrOutside refuses a path that leaves the tree.
	ErrOutside  = errors.New("the path leads outside the repository or archive")
	errTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileSize>>20)
)

// WithOrigin returns the same files, with findings that point at their origin.
func (t *Tree) WithOrigin(origin Origin) *Tree {
	return &Tree{store: t.store, Show: t.Show, origin: origin}
}

// HasOrigin reports whether the files are copies of others.
func (t *Tree) HasOrigin() bool { return t.origin != nil }

// Position returns a line of a file as findings give it. Line 0 is the whole file.
func (t *Tree) Position(name string, line int) finding.Position {
	position := t.Origin(name, line)
	position.File = t.Show(position.File)
	return position
}

// Origin is Position with a path in the tree.
func (t *Tree) Origin(name string, line int) finding.Position {
	position := finding.Position{File: name, Line: line}
	if t.origin != nil {
		return t.origin(position)
	}
	return position
}

// Resolve follows the links in a path, and returns the type of what it names.
func (t *Tree) Resolve(name string) (string, fs.FileMode, error) {
	const maxLinks = 40
	current := "."
	mode := fs.ModeDir
	// Most paths name a file in a folder that was resolved before.
	if dir, base := path.Split(name); dir != "" {
		if _, isPlain := t.plainFolders.Load(dir[:len(dir)-1]); isPlain {
			current = dir[:len(dir)-1]
			name = base
		}
	}
	pending := strings.Split(name, "/")
	for links := 0; len(pending) > 0; {
		next := path.Join(current, pending[0])
		pending = pending[1:]
		if next == ".." {
			return "", 0, ErrOutside
		}
		if !mode.IsDir() {
			return "", 0, fs.ErrNotExist
		}
		found, target, err := t.store.stat(next)
		switch {
		case err != nil:
			return "", 0, err
		case found&fs.ModeSymlink == 0:
			current = next
			mode = found
		case links == maxLinks:
			return "", 0, errors.New("the path has a loop of symbolic links")
		case path.IsAbs(target):
			return "", 0, ErrOutside
		default:
			links++
			pending = append(strings.Split(target, "/"), pending...)
		}
	}
	return current, mode, nil
}

// Has reports whether the path leads to a file or a folder.
func (t *Tree) Has(name string) bool {
	_, _, err := t.Resolve(name)
	return err == nil
}

// Dir returns the folder that a path leads to.
func (t *Tree) Dir(name string) (string, error) {
	resolved, mode, err := t.Resolve(name)
	if err == nil && !mode.IsDir() {
		err = errors.New("it is not a folder")
	}
	if err == nil {
		t.plainFolders.Store(resolved, true)
	}
	return resolved, err
}

// ReadFile returns a file's bytes, which the caller must not change.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	resolved, mode, err := t.Resolve(name)
	if err != nil {
		return nil, err
	}
	if !mode.IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return t.store.read(resolved)
}

// Entry is a file, a folder or a link in a folder.
type Entry struct {
	Name string
	// Type is the entry's own, so a link is not followed.
	Type fs.FileMode
}

// List returns a folder's entries in order.
func (t *Tree) List(dir string) ([]Entry, error) {
	dir, err := t.Dir(dir)
	if err != nil {
		return nil, err
	}
	names, err := t.store.list(dir)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(names))
	for i, name := range names {
		mode, _, err := t.store.stat(path.Join(dir, name))
		if err != nil {
			return nil, err
		}
		entries[i] = Entry{Name: name, Type: mode.Type()}
	}
	return entries, nil
}

// Names returns the names in a folder that has no link in its path, in order.
func (t *Tree) Names(dir string) ([]string, error) { return t.store.list(dir) }
