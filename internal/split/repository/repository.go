// Package repository reads the files around a root module, and turns changes to
// them into a patch. It never writes to the work tree. Git decides what is
// ignored and writes the patch, so that both agree with the user's own git.
package repository

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/git"
	"github.com/plangate/plangate/internal/source"
)

// Repository is a work tree. Paths in it use slashes and start from its top.
type Repository struct {
	// Top is the absolute path of the folder in which a patch applies.
	Top   string
	root  *os.Root
	isGit bool
	// scratch is an empty git directory of our own.
	scratch string
	// listed holds the files that git does not ignore, sorted.
	listed []string
	// pending are changes that reads see as if they were made.
	pending Changes
}

// Open returns the repository around a folder, and the folder's path in it.
// Outside git, the top is the working directory if that is above the folder,
// and else the folder's parent.
func Open(ctx context.Context, dir string) (*Repository, string, error) {
	inner, err := realPath(dir)
	if err != nil {
		return nil, "", err
	}
	top, isGit := findTop(inner)
	r := &Repository{Top: top, isGit: isGit}
	if r.root, err = os.OpenRoot(top); err != nil {
		return nil, "", err
	}
	if err := r.listFiles(ctx); err != nil {
		r.Close()
		return nil, "", err
	}
	name, err := r.Path(inner)
	return r, name, err
}

// Close releases the repository.
func (r *Repository) Close() {
	_ = r.root.Close()
	_ = os.RemoveAll(r.scratch)
}

func findTop(dir string) (top string, isGit bool) {
	if top, ok := git.Top(dir); ok {
		return top, true
	}
	working, err := realPath(".")
	if err == nil && strings.HasPrefix(dir, working+string(filepath.Separator)) {
		return working, false
	}
	return filepath.Dir(dir), false
}

// realPath resolves the links in as much of a path as exists.
func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if !os.IsNotExist(err) {
		return resolved, err
	}
	parent, err := realPath(filepath.Dir(absolute))
	return filepath.Join(parent, filepath.Base(absolute)), err
}

// Path turns a path on disk into one in the repository. It need not exist.
func (r *Repository) Path(onDisk string) (string, error) {
	absolute, err := realPath(onDisk)
	if err != nil {
		return "", err
	}
	name, isInside := source.Below(r.Top, absolute)
	if !isInside {
		return "", fmt.Errorf("%s is outside the repository at %s", onDisk, r.Top)
	}
	return name, nil
}

// Resolve follows the links in a path of the repository.
func (r *Repository) Resolve(name string) (string, error) {
	return r.Path(filepath.Join(r.Top, name))
}

// FS gives the files on disk, ignored ones too.
func (r *Repository) FS() fs.FS { return os.DirFS(r.Top) }

// Read returns a file's content, through any link that stays in the repository.
func (r *Repository) Read(name string) ([]byte, error) {
	switch entry, isChanged := r.pending[name]; {
	case isChanged && entry == nil:
		return nil, fs.ErrNotExist
	case isChanged && entry.Mode == Link:
		return r.Read(path.Join(path.Dir(name), string(entry.Content)))
	case isChanged:
		return entry.Content, nil
	}
	resolved, err := r.Resolve(name)
	if err != nil {
		return nil, err
	}
	return r.root.ReadFile(resolved)
}

// After returns a view in which Read and List see the changes as made.
func (r *Repository) After(changes Changes) *Repository {
	view := *r
	view.pending = changes
	return &view
}

// List returns the paths of a folder's files and links, in no order.
func (r *Repository) List(dir string) (names []string) {
	entries, _ := fs.ReadDir(r.FS(), dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if _, isChanged := r.pending[name]; !isChanged && !entry.IsDir() {
			names = append(names, name)
		}
	}
	for name, entry := range r.pending {
		if entry != nil && path.Dir(name) == dir {
			names = append(names, name)
		}
	}
	return names
}

// Exists reports whether anything has the name.
func (r *Repository) Exists(name string) bool {
	_, err := r.root.Lstat(name)
	return err == nil
}

// Files lists the files that git does not ignore.
func (r *Repository) Files() []string { return r.listed }

// IsLink reports whether a path is a symbolic link.
func (r *Repository) IsLink(name string) bool {
	info, err := r.root.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// Ignored reports whether git ignores a file, or the file that it links to.
func (r *Repository) Ignored(name string) bool {
	_, isListed := slices.BinarySearch(r.listed, name)
	if !isListed {
		return true
	}
	resolved, err := r.Resolve(name)
	if err != nil {
		return false
	}
	if info, err := r.root.Stat(resolved); err != nil || info.IsDir() {
		return false
	}
	_, isListed = slices.BinarySearch(r.listed, resolved)
	return !isListed
}

// Within reports whether a path is the folder or lies below it.
func Within(name, dir string) bool {
	if dir == "." {
		return fs.ValidPath(name)
	}
	return name == dir || strings.HasPrefix(name, dir+"/")
}

// Relative returns the path from a folder to a name. Unlike source.Relative, it lets
// either start with "..".
func Relative(dir, name string) string {
	// Each ".." gets a made-up folder to climb out of.
	anchor := strings.Repeat("/top", strings.Count(dir+name, ".."))
	relative, _ := filepath.Rel(path.Join("/", anchor, dir), path.Join("/", anchor, name))
	return filepath.ToSlash(relative)
}

// FromTop returns a path on disk as a command at the top of the repository would name it.
func (r *Repository) FromTop(onDisk string) string {
	absolute, _ := realPath(onDisk)
	relative, err := filepath.Rel(r.Top, absolute)
	if err != nil || (filepath.IsAbs(onDisk) && !filepath.IsLocal(relative)) {
		return onDisk
	}
	return filepath.ToSlash(relative)
}
