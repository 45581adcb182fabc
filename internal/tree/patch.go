package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// Mode is a file's mode as git spells it.
type Mode string

// The modes.
const (
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Link       Mode = "120000"
)

// Blob is a file, or a link whose content is its target.
type Blob struct {
	Content []byte
	Mode    Mode
}

// Changes maps a path to what it will hold. A nil blob deletes it.
type Changes map[string]*Blob

// Write records a regular file.
func (c Changes) Write(name string, content []byte) {
	c[name] = &Blob{Content: content, Mode: Regular}
}

// After returns the tree as it would be with the changes made.
func (t *Tree) After(changes Changes) *Tree {
	overlay := Overlay{Dir: ".", Files: map[string][]byte{}, Links: map[string]bool{}}
	for name, blob := range changes {
		overlay.Files[name] = nil
		if blob != nil {
			// An empty file must not be taken for a deleted one.
			overlay.Files[name] = append([]byte{}, blob.Content...)
			overlay.Links[name] = blob.Mode == Link
		}
	}
	return t.With(overlay)
}

// Blob returns what a path holds, without following a link there.
func (w *WorkTree) Blob(name string) (*Blob, error) {
	if pending := w.Pending[name]; pending != nil {
		return pending, nil
	}
	return w.blobOnDisk(name)
}

func (w *WorkTree) blobOnDisk(name string) (*Blob, error) {
	info, err := w.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := w.root.Readlink(name)
		return &Blob{Content: []byte(target), Mode: Link}, err
	}
	blob := &Blob{Mode: Regular}
	if info.Mode()&0o100 != 0 {
		blob.Mode = Executable
	}
	blob.Content, err = w.root.ReadFile(name)
	return blob, err
}

// Patch returns the changes in the form that git apply takes.
func (w *WorkTree) Patch(ctx context.Context, changes Changes) ([]byte, error) {
	before := Changes{}
	after := Changes{}
	maps.Copy(after, w.Pending)
	maps.Copy(after, changes)
	for name, change := range after {
		blob, err := w.blobOnDisk(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if w.Ignored(name) {
			return nil, fmt.Errorf("%s would have to change, but git ignores it; commit it or move it away", name)
		}
		if w.Private(name) {
			return nil, fmt.Errorf("%s would have to change, but git filters it, and a patch would hold it in clear; "+
				"move what must change to a file that git does not filter", name)
		}
		before[name] = blob
		if change != nil && change.Mode == Regular && blob.Mode == Executable {
			after[name] = &Blob{Content: change.Content, Mode: Executable}
		}
	}
	var stream bytes.Buffer
	writeCommit(&stream, "before", before)
	writeCommit(&stream, "after", after)
	if _, err := w.scratchGit(ctx, stream.Bytes(), "fast-import", "--quiet"); err != nil {
		return nil, err
	}
	return w.scratchGit(ctx, nil, "diff-tree", "--patch", "--binary", "--find-renames", "--histogram", "before", "after")
}

var pathEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// writeCommit uses git's import format, which takes bytes as they are, with no
// conversion of line endings.
func writeCommit(stream *bytes.Buffer, branch string, files Changes) {
	fmt.Fprintf(stream, "commit refs/heads/%s\ncommitter plangate <> 0 +0000\ndata 0\n", branch)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if blob := files[name]; blob != nil {
			fmt.Fprintf(stream, "M %s inline \"%s\"\n", blob.Mode, pathEscapes.Replace(name))
			fmt.Fprintf(stream, "data %d\n%s\n", len(blob.Content), blob.Content)
		}
	}
}
