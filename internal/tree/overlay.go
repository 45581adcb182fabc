package tree

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Overlay is what a tool such as Terragrunt puts into a folder before it runs
// Terraform there. Each field wins over those before it.
type Overlay struct {
	// Dir is the folder that is filled, and made if need be. It has no link in its path.
	Dir string
	// Mounts copy other files and folders of the tree into it.
	Mounts []Mount
	// Files are keyed by their path from Dir. Nil content removes a file.
	Files map[string][]byte
	// Links holds the paths of those Files that are links, whose content is their target.
	Links map[string]bool
}

// Mount copies the file or folder From to the path To from the overlay's folder.
type Mount struct {
	// Tree holds From. It is nil for the tree that the overlay lies on.
	Tree     *Tree
	From, To string
}

// With returns the tree as it would be after the overlay was written.
func (t *Tree) With(overlay Overlay) *Tree {
	return &Tree{store: overlaid{base: t, Overlay: overlay}, Show: t.Show, origin: t.origin}
}

// copied returns the file or folder that the overlay copies to a path in the tree.
func (o overlaid) copied(name string) (*Tree, string, bool) {
	inner, ok := Within(o.Dir, name)
	if !ok {
		return nil, "", false
	}
	for _, mount := range slices.Backward(o.Mounts) {
		rest, ok := Within(mount.To, inner)
		if files, from := cmp.Or(mount.Tree, o.base), path.Join(mount.From, rest); ok && files.Has(from) {
			return files, from, true
		}
	}
	return nil, "", false
}

type overlaid struct {
	base *Tree
	Overlay
}

// written returns the overlay's own entry for a path.
func (o overlaid) written(name string) (content []byte, ok bool) {
	inner, inside := Within(o.Dir, name)
	content, ok = o.Files[inner]
	return content, ok && inside
}

func (o overlaid) stat(name string) (fs.FileMode, string, error) {
	if content, ok := o.written(name); ok {
		if content == nil {
			return 0, "", fs.ErrNotExist
		}
		if o.Links[Relative(o.Dir, name)] {
			return fs.ModeSymlink, string(content), nil
		}
		return 0, "", nil
	}
	// A copy holds what a link leads to, so links are followed where they were.
	if files, from, ok := o.copied(name); ok {
		_, mode, err := files.Resolve(from)
		return mode, "", err
	}
	mode, target, err := o.base.store.stat(name)
	if err != nil && (Holds(name, o.Dir) || len(o.writtenIn(name)) > 0) {
		return fs.ModeDir, "", nil
	}
	return mode, target, err
}

// writtenIn names what the overlay's files and mounts add to a folder, with the folders on the way to them.
func (o overlaid) writtenIn(dir string) []string {
	inner, inside := Within(o.Dir, dir)
	if !inside {
		return nil
	}
	var names []string
	add := func(name string) {
		if rest, ok := Within(inner, name); ok && rest != "." {
			first, _, _ := strings.Cut(rest, "/")
			names = append(names, first)
		}
	}
	for name, content := range o.Files {
		if content != nil {
			add(name)
		}
	}
	for _, mount := range o.Mounts {
		if Holds(inner, mount.To) && cmp.Or(mount.Tree, o.base).Has(mount.From) {
			add(mount.To)
		}
	}
	return names
}

func (o overlaid) list(dir string) ([]string, error) {
	names, err := o.base.store.list(dir)
	inner, inside := Within(o.Dir, dir)
	if !inside {
		return names, err
	}
	for _, mount := range o.Mounts {
		if rest, ok := Within(mount.To, inner); ok {
			entries, _ := cmp.Or(mount.Tree, o.base).List(path.Join(mount.From, rest))
			for _, entry := range entries {
				names = append(names, entry.Name)
			}
		}
	}
	names = append(names, o.writtenIn(dir)...)
	if len(names) == 0 {
		return nil, err
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		content, ok := o.written(path.Join(dir, name))
		return ok && content == nil
	}), nil
}

func (o overlaid) read(name string) ([]byte, error) {
	if content, ok := o.written(name); ok {
		return content, nil
	}
	if files, from, ok := o.copied(name); ok {
		return files.ReadFile(from)
	}
	return o.base.store.read(name)
}
