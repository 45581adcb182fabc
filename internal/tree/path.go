package tree

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Within returns a path from a folder, if the path is that folder or lies below it.
func Within(dir, name string) (string, bool) {
	switch {
	case name == dir:
		return ".", true
	case dir == ".":
		return name, name != ".." && !strings.HasPrefix(name, "../")
	}
	return strings.CutPrefix(name, dir+"/")
}

// Holds reports whether a path is the folder or lies below it.
func Holds(dir, name string) bool {
	_, isInside := Within(dir, name)
	return isInside
}

// Relative returns the way from a folder to a path. Both start from the same place.
func Relative(dir, name string) string {
	if rest, ok := Within(dir, name); ok && fs.ValidPath(rest) {
		return rest
	}
	// Each ".." gets a made-up folder to climb out of.
	anchor := strings.Repeat("/top", strings.Count(dir+name, ".."))
	relative, _ := filepath.Rel(path.Join("/", anchor, dir), path.Join("/", anchor, name))
	return filepath.ToSlash(relative)
}

// RealPath returns the absolute path of a file, with no link in it.
func RealPath(name string) (string, error) {
	if !filepath.IsAbs(name) {
		working, err := os.Getwd()
		if err != nil {
			return "", err
		}
		// Joining would drop each .. with the name before it, which may be a link.
		name = working + string(filepath.Separator) + name
	}
	return filepath.EvalSymlinks(name)
}

// Below returns the path, with slashes, from a folder on disk to something in or
// below it. Both are given by absolute paths.
func Below(dir, name string) (string, bool) {
	relative, err := filepath.Rel(dir, name)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// realPathSoFar resolves the links in as much of a path as exists.
func realPathSoFar(name string) (string, error) {
	resolved, err := RealPath(name)
	if !os.IsNotExist(err) {
		return resolved, err
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	parent, err := realPathSoFar(filepath.Dir(absolute))
	return filepath.Join(parent, filepath.Base(absolute)), err
}

// IsFolder reports whether a path on disk leads to a folder.
func IsFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
