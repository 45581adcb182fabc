package tree

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Checkout is a tree on disk.
type Checkout struct {
	*Tree
	// Top is the absolute path of the tree's top, with no link in it.
	Top string
	// ShownTop is the top as findings spell it: absolute only if the user's path was.
	ShownTop string
	// IsWorkTree is set when the top is that of a git work tree.
	IsWorkTree bool
}

// OpenDir returns the tree around a folder on disk, and the folder's path in it.
// The tree is the git work tree, else the working directory if it holds the
// folder, else the folder itself.
func OpenDir(dir string) (*Checkout, string, error) {
	target, err := RealPath(dir)
	if err != nil {
		return nil, "", err
	}
	working, err := RealPath(".")
	if err != nil {
		return nil, "", err
	}
	top, isWorkTree := GitTop(target)
	if !isWorkTree {
		top = target
		if _, ok := Below(working, target); ok {
			top = working
		}
	}
	checkout, inner, err := openAt(top, dir)
	if err == nil {
		checkout.IsWorkTree = isWorkTree
	}
	return checkout, inner, err
}

// openAt returns the tree at an absolute path, and the path in it of a folder as the user spelt it.
func openAt(top, dir string) (*Checkout, string, error) {
	target, err := RealPath(dir)
	if err != nil {
		return nil, "", err
	}
	working, err := RealPath(".")
	if err != nil {
		return nil, "", err
	}
	inner, _ := Below(top, target)

	checkout := &Checkout{Top: top, ShownTop: top}
	// The way up from the folder may not lead to the top, if the way down had a link.
	spelt := filepath.Join(dir, Relative(inner, "."))
	if reached, err := RealPath(spelt); err == nil && reached == top {
		checkout.ShownTop = spelt
	}
	show := func(name string) string { return filepath.ToSlash(filepath.Join(checkout.ShownTop, name)) }
	if fromTop, ok := Below(top, working); ok && !filepath.IsAbs(dir) {
		checkout.ShownTop = Relative(fromTop, ".")
		show = func(name string) string { return Relative(fromTop, name) }
	}
	checkout.Tree = &Tree{store: &disk{top: top}, Show: show}
	return checkout, inner, nil
}

// disk remembers each folder's entries, since resolving a path asks for the type
// of every folder on the way.
type disk struct {
	top string
	// folders maps a folder to its []fs.DirEntry.
	folders sync.Map
}

func (d *disk) locate(name string) (string, error) {
	local, err := filepath.Localize(name)
	return filepath.Join(d.top, local), err
}

func (d *disk) entries(dir string) ([]fs.DirEntry, error) {
	if known, ok := d.folders.Load(dir); ok {
		return known.([]fs.DirEntry), nil
	}
	full, err := d.locate(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(full)
	if err == nil {
		d.folders.Store(dir, entries)
	}
	return entries, err
}

func (d *disk) stat(name string) (fs.FileMode, string, error) {
	if name == "." {
		return fs.ModeDir, "", nil
	}
	dir, base := path.Split(name)
	if dir == "" {
		dir = "./"
	}
	entries, _ := d.entries(dir[:len(dir)-1])
	i, listed := slices.BinarySearchFunc(entries, base, func(entry fs.DirEntry, name string) int {
		return strings.Compare(entry.Name(), name)
	})
	if listed && entries[i].Type()&fs.ModeSymlink == 0 {
		return entries[i].Type(), "", nil
	}
	// A file system that ignores case also answers to names that it does not list.
	return d.lstat(name)
}

func (d *disk) lstat(name string) (fs.FileMode, string, error) {
	full, err := d.locate(name)
	if err != nil {
		return 0, "", err
	}
	info, err := os.Lstat(full)
	if err != nil {
		return 0, "", err
	}
	if info.Mode()&fs.ModeSymlink == 0 {
		return info.Mode().Type(), "", nil
	}
	target, err := os.Readlink(full)
	if filepath.IsAbs(target) {
		// An absolute link is fine as long as it stays inside.
		target, _ = filepath.Rel(filepath.Dir(full), target)
	}
	return fs.ModeSymlink, filepath.ToSlash(target), err
}

func (d *disk) list(dir string) ([]string, error) {
	entries, err := d.entries(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (d *disk) read(name string) ([]byte, error) {
	full, err := d.locate(name)
	if err != nil {
		return nil, err
	}
	// Go spends four more system calls on a file that is opened to block, and most files are tiny.
	file, err := os.OpenFile(full, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxFileSize {
		return nil, errTooLarge
	}
	content := make([]byte, info.Size())
	_, err = io.ReadFull(file, content)
	return content, err
}
