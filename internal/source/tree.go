package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Tree is the files that a reader may see. No path leads out of it, whatever
// symbolic links and .. say. Paths in it use slashes and start from its top.
type Tree struct {
	store store
	// Show turns a path in the tree into the one that findings give.
	Show func(name string) string
}

// store holds a tree's files. Its methods never get a path with a link in it.
type store interface {
	// stat returns the type of an entry and, for a link, its target.
	stat(name string) (mode fs.FileMode, target string, err error)
	list(dir string) ([]string, error)
	read(name string) ([]byte, error)
	io.Closer
}

var (
	errOutside  = errors.New("the path leads outside the repository or archive")
	errTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB", maxFileSize>>20)
)

// Close releases the tree.
func (t *Tree) Close() error { return t.store.Close() }

// resolve follows the links in a path, and returns the type of what it names.
func (t *Tree) resolve(name string) (string, fs.FileMode, error) {
	const maxLinks = 40
	current, mode := ".", fs.ModeDir
	pending := strings.Split(name, "/")
	for links := 0; len(pending) > 0; {
		next := path.Join(current, pending[0])
		pending = pending[1:]
		if !fs.ValidPath(next) {
			return "", 0, errOutside
		}
		found, target, err := t.store.stat(next)
		switch {
		case err != nil:
			return "", 0, err
		case found&fs.ModeSymlink == 0:
			current, mode = next, found
		case links == maxLinks:
			return "", 0, errors.New("the path has a loop of symbolic links")
		case path.IsAbs(target):
			return "", 0, errOutside
		default:
			links++
			pending = append(strings.Split(target, "/"), pending...)
		}
	}
	return current, mode, nil
}

func (t *Tree) dir(name string) (string, error) {
	resolved, mode, err := t.resolve(name)
	if err == nil && !mode.IsDir() {
		err = errors.New("it is not a folder")
	}
	return resolved, err
}

func (t *Tree) file(name string) ([]byte, error) {
	resolved, mode, err := t.resolve(name)
	if err != nil {
		return nil, err
	}
	if !mode.IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return t.store.read(resolved)
}

// OpenDir returns the tree around a folder on disk, and the folder's path in
// it. The user named that folder or one above it. The tree is the git work tree,
// else the working directory if it holds the named folder, else the named folder.
func OpenDir(dir, named string) (*Tree, string, error) {
	inner, err := realPath(dir)
	if err != nil {
		return nil, "", err
	}
	outer, err := realPath(named)
	if err != nil {
		return nil, "", err
	}
	top := boundary(inner, outer)
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, "", err
	}
	name, _ := filepath.Rel(top, inner)
	show := func(file string) string {
		relative, _ := filepath.Rel(name, filepath.FromSlash(file))
		return filepath.ToSlash(filepath.Join(dir, relative))
	}
	return &Tree{store: disk{root}, Show: show}, filepath.ToSlash(name), nil
}

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func boundary(dir, named string) string {
	for top := dir; ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top
		}
		if top == filepath.Dir(top) {
			break
		}
	}
	if working, err := realPath("."); err == nil {
		if relative, err := filepath.Rel(working, named); err == nil && filepath.IsLocal(relative) {
			return working
		}
	}
	return named
}

type disk struct{ *os.Root }

func (d disk) stat(name string) (fs.FileMode, string, error) {
	info, err := d.Lstat(name)
	if err != nil {
		return 0, "", err
	}
	if info.Mode()&fs.ModeSymlink == 0 {
		return info.Mode(), "", nil
	}
	target, err := d.Readlink(name)
	if filepath.IsAbs(target) {
		// An absolute link is fine as long as it stays inside.
		target, _ = filepath.Rel(filepath.Join(d.Name(), filepath.Dir(name)), target)
	}
	return info.Mode(), filepath.ToSlash(target), err
}

func (d disk) list(dir string) ([]string, error) {
	entries, err := fs.ReadDir(d.FS(), dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (d disk) read(name string) ([]byte, error) {
	file, err := d.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, errTooLarge
	}
	return content, err
}
