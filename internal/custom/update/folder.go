package update

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// The files that this package keeps in a policy folder.
const (
	ownPrefix = ".plangate-"
	lockFile  = ownPrefix + "lock"
	// listFile names the files that the last update added, one on each line.
	listFile = ownPrefix + "downloaded"
	// stagingDir holds new files until all are written.
	stagingDir = ownPrefix + "staging"
	// movingFile is there from the first change to the policies until the last.
	// If it outlives the lock, the update was killed.
	movingFile = stagingDir + "/moving"
)

// Folder is a locked policy folder.
type Folder struct {
	lock *flock.Flock
	// Overflow is set if the folder is read-only, as a mounted volume often is.
	// It is a temporary folder that holds the download instead.
	Overflow string
}

// Close lets other checks change the folder.
func (f Folder) Close() error {
	switch {
	case f.Overflow != "":
		return os.RemoveAll(f.Overflow)
	case f.lock != nil:
		return f.lock.Close()
	}
	return nil
}

// Open keeps updates out of the folder until it is closed. It writes nothing,
// so it takes no lock on a folder that was never updated.
func Open(ctx context.Context, dir string) (Folder, error) {
	name := filepath.Join(dir, lockFile)
	if _, err := os.Stat(name); err != nil {
		return Folder{}, nil //nolint:nilerr // Loading the policies reports a folder that cannot be read.
	}
	folder := Folder{lock: flock.New(name, flock.SetFlag(os.O_RDONLY))}
	if err := acquire(ctx, folder.lock.TryRLockContext); err != nil {
		return Folder{}, fmt.Errorf("lock %s: %w", dir, err)
	}
	if _, err := os.Stat(filepath.Join(dir, movingFile)); err == nil {
		return Folder{}, errors.Join(
			fmt.Errorf("the last update of %s did not finish; run the check with --update again", dir), folder.Close())
	}
	return folder, nil
}

// Install puts the files in the folder, in the place of those that the last
// update added. Other checks stay out of the folder until it is closed.
func Install(ctx context.Context, dir string, files Files) (Folder, error) {
	folder := Folder{lock: flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o666))}
	err := os.MkdirAll(dir, 0o755)
	if err == nil {
		err = acquire(ctx, folder.lock.TryLockContext)
	}
	switch {
	case err == nil:
		err = install(dir, files)
	case isReadOnly(dir, err):
		folder.Overflow, err = os.MkdirTemp("", "plangate-policies-")
		if err == nil {
			err = install(folder.Overflow, files)
		}
	}
	if err != nil {
		return Folder{}, errors.Join(
			fmt.Errorf("--update writes to the first folder that -p names, %s: %w", dir, err), folder.Close())
	}
	return folder, nil
}

// isReadOnly reports whether the folder is there, and the error refuses to write to it.
func isReadOnly(dir string, err error) bool {
	_, statErr := os.Stat(dir)
	exists := statErr == nil
	return exists && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS))
}

func acquire(ctx context.Context, try func(context.Context, time.Duration) (bool, error)) error {
	const retryAfter = 5 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	_, err := try(ctx, retryAfter)
	return err
}

// change is what an update does to a folder.
type change struct {
	root *os.Root
	// staged lists the new and changed files. Each is staged under its index.
	staged []string
	// stale files came from the last update, and are not in this one.
	stale []string
	// added leaves out the files that the folder had before any update, so
	// that no later update deletes them.
	added []string
}

func install(dir string, files Files) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	c := &change{root: root}
	if err := c.stage(files); err != nil {
		return err
	}
	// Until the end the list covers both updates, in case this one is killed.
	if err := c.writeList(slices.Concat(c.added, c.stale)); err != nil {
		return err
	}
	if err := root.WriteFile(movingFile, nil, 0o644); err != nil {
		return err
	}
	if err := c.apply(); err != nil {
		return err
	}
	if err := c.writeList(c.added); err != nil {
		return err
	}
	return root.RemoveAll(stagingDir)
}

func stagedName(index int) string { return path.Join(stagingDir, strconv.Itoa(index)) }

func (c *change) stage(files Files) error {
	list, err := c.root.ReadFile(listFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	addedBefore := map[string]bool{}
	for name := range strings.FieldsFuncSeq(string(list), func(r rune) bool { return r == '\n' }) {
		addedBefore[name] = true
		if _, kept := files[name]; !kept {
			c.stale = append(c.stale, name)
		}
	}
	if err := c.root.MkdirAll(stagingDir, 0o755); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		present, err := c.root.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) || addedBefore[name] || c.replacesStale(name) {
			c.added = append(c.added, name)
		}
		if err == nil && bytes.Equal(present, files[name]) {
			continue
		}
		if err := c.root.WriteFile(stagedName(len(c.staged)), files[name], 0o644); err != nil {
			return err
		}
		c.staged = append(c.staged, name)
	}
	return nil
}

// replacesStale reports whether the file's path has a stale file where it needs
// a folder, or a folder of stale files where it ends.
func (c *change) replacesStale(name string) bool {
	return slices.ContainsFunc(c.stale, func(stale string) bool {
		return strings.HasPrefix(name, stale+"/") || strings.HasPrefix(stale, name+"/")
	})
}

func (c *change) apply() error {
	for _, name := range c.stale {
		if err := c.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// Remove refuses a folder that is not empty.
		for dir := path.Dir(name); dir != "." && c.root.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
	}
	for i, name := range c.staged {
		if err := c.root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if err := c.root.Rename(stagedName(i), name); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) writeList(names []string) error {
	const staged = stagingDir + "/list"
	if err := c.root.WriteFile(staged, []byte(strings.Join(names, "\n")), 0o644); err != nil {
		return err
	}
	return c.root.Rename(staged, listFile)
}
