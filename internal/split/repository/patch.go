package repository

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

// Entry is a file, or a link whose content is its target.
type Entry struct {
	Content []byte
	Mode    Mode
}

// Changes maps a path to what it will hold. A nil entry deletes it.
type Changes map[string]*Entry

// Write records a regular file.
func (c Changes) Write(name string, content []byte) {
	c[name] = &Entry{Content: content, Mode: Regular}
}

// Entry returns what is on disk at a path, without following a link there.
func (r *Repository) Entry(name string) (*Entry, error) {
	info, err := r.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := r.root.Readlink(name)
		return &Entry{Content: []byte(target), Mode: Link}, err
	}
	entry := &Entry{Mode: Regular}
	if info.Mode()&0o100 != 0 {
		entry.Mode = Executable
	}
	entry.Content, err = r.root.ReadFile(name)
	return entry, err
}

// Patch returns the changes in the form that git apply takes.
func (r *Repository) Patch(ctx context.Context, changes Changes) ([]byte, error) {
	before := Changes{}
	after := maps.Clone(changes)
	for name, change := range changes {
		entry, err := r.Entry(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if r.Ignored(name) {
			return nil, fmt.Errorf("%s would have to change, but git ignores it; commit it or move it away", name)
		}
		before[name] = entry
		if change != nil && change.Mode == Regular && entry.Mode == Executable {
			after[name] = &Entry{Content: change.Content, Mode: Executable}
		}
	}
	var stream bytes.Buffer
	writeCommit(&stream, "before", before)
	writeCommit(&stream, "after", after)
	if _, err := r.scratchGit(ctx, stream.Bytes(), "fast-import", "--quiet"); err != nil {
		return nil, err
	}
	return r.scratchGit(ctx, nil, "diff-tree", "--patch", "--binary", "--find-renames", "--histogram", "before", "after")
}

var pathEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// writeCommit uses git's import format, which takes bytes as they are, with no
// conversion of line endings.
func writeCommit(stream *bytes.Buffer, branch string, files Changes) {
	fmt.Fprintf(stream, "commit refs/heads/%s\ncommitter plangate <> 0 +0000\ndata 0\n", branch)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if entry := files[name]; entry != nil {
			fmt.Fprintf(stream, "M %s inline \"%s\"\n", entry.Mode, pathEscapes.Replace(name))
			fmt.Fprintf(stream, "data %d\n%s\n", len(entry.Content), entry.Content)
		}
	}
}
