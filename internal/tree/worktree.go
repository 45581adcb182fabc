package tree

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// WorkTree is a checkout that a patch is written for. Git decides what is ignored
// and writes the patch, so that both agree with the user's own git.
type WorkTree struct {
	*Checkout
	// Pending holds edits that are not on disk. They are part of any patch, unless that changes their file again.
	Pending Changes

	root *os.Root
	// scratch is an empty git directory of our own.
	scratch string
	// listed holds the files that git does not ignore, sorted.
	listed []string
	// attributes holds the git attributes of those files.
	attributes map[string]Attributes
}

// WorkTree prepares the checkout for a patch. The caller closes the result.
func (c *Checkout) WorkTree(ctx context.Context) (*WorkTree, error) {
	root, err := os.OpenRoot(c.Top)
	if err != nil {
		return nil, err
	}
	w := &WorkTree{Checkout: c, root: root}
	if err := w.listFiles(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close releases the work tree.
func (w *WorkTree) Close() {
	_ = w.root.Close()
	_ = os.RemoveAll(w.scratch)
}

// listFiles sets up the scratch directory, and asks git which files it does not ignore.
func (w *WorkTree) listFiles(ctx context.Context) (err error) {
	if w.scratch, err = os.MkdirTemp("", "plangate-git"); err != nil {
		return err
	}
	if _, err := w.scratchGit(ctx, nil, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	output, err := run(w.git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--exclude=.terraform/"))
	if err != nil {
		return err
	}
	w.listed = strings.FieldsFunc(string(output), func(c rune) bool { return c == 0 })
	slices.Sort(w.listed)
	w.attributes, err = w.Attributes(ctx, w.listed)
	return err
}

// git returns a command on the work tree. Outside git, the .gitignore files still count.
func (w *WorkTree) git(ctx context.Context, args ...string) *exec.Cmd {
	if w.IsWorkTree {
		return git(ctx, w.Top, ".git", args...)
	}
	return git(ctx, w.Top, w.scratch, args...)
}

// scratchGit runs git in the scratch directory, free of the user's configuration.
func (w *WorkTree) scratchGit(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = w.scratch
	command.Env = []string{"GIT_DIR=" + w.scratch, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	command.Stdin = bytes.NewReader(input)
	return run(command)
}

// Files lists the files that git does not ignore.
func (w *WorkTree) Files() []string { return w.listed }

// Ignored reports whether git ignores a file, or the file that it links to.
func (w *WorkTree) Ignored(name string) bool {
	if _, isListed := slices.BinarySearch(w.listed, name); !isListed {
		return true
	}
	resolved, mode, err := w.Resolve(name)
	if err != nil || mode.IsDir() {
		return false
	}
	_, isListed := slices.BinarySearch(w.listed, resolved)
	return !isListed
}

// WouldIgnore reports whether git ignores a path, whether or not there is a file.
func (w *WorkTree) WouldIgnore(ctx context.Context, name string) bool {
	return w.git(ctx, "check-ignore", "--quiet", "--", "./"+name).Run() == nil
}

// IgnoredBy returns the file whose pattern ignores a path, or "" if git does not ignore it.
func (w *WorkTree) IgnoredBy(ctx context.Context, name string) string {
	command := w.git(ctx, "check-ignore", "--verbose", "--stdin", "-z")
	command.Stdin = strings.NewReader("./" + name)
	output, _ := command.Output()
	// The fields are the file, the line and the pattern, which may be an exception.
	fields := strings.Split(string(output), "\x00")
	if len(fields) < 3 || strings.HasPrefix(fields[2], "!") {
		return ""
	}
	return fields[0]
}

// MatchesIgnore reports whether a pattern of git's ignores any of the paths, even one that is committed.
func (w *WorkTree) MatchesIgnore(ctx context.Context, names ...string) bool {
	command := w.git(ctx, "check-ignore", "--no-index", "--stdin", "-z")
	command.Stdin = strings.NewReader("./" + strings.Join(names, "\x00./"))
	return command.Run() == nil
}

// FS gives the files on disk, ignored ones too.
func (w *WorkTree) FS() fs.FS { return os.DirFS(w.Top) }

// Exists reports whether anything has the name, even a link that leads nowhere.
func (w *WorkTree) Exists(name string) bool {
	_, err := w.root.Lstat(name)
	return err == nil
}

// IsLink reports whether a path is a symbolic link.
func (w *WorkTree) IsLink(name string) bool {
	info, err := w.root.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// Path turns a path on disk into one in the checkout, with no link in it. It need not exist.
func (c *Checkout) Path(onDisk string) (string, error) {
	absolute, err := realPathSoFar(onDisk)
	if err != nil {
		return "", err
	}
	name, isInside := Below(c.Top, absolute)
	if !isInside {
		return "", fmt.Errorf("%s is outside the repository at %s", onDisk, c.Top)
	}
	return name, nil
}

// FromTop returns a path on disk as a command at the top of the checkout would name it.
func (c *Checkout) FromTop(onDisk string) string {
	absolute, _ := realPathSoFar(onDisk)
	relative, err := filepath.Rel(c.Top, absolute)
	staysAbsolute := filepath.IsAbs(onDisk) && !filepath.IsLocal(relative)
	if err != nil || staysAbsolute {
		return onDisk
	}
	return filepath.ToSlash(relative)
}
