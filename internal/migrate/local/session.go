// Package local runs Terraform, OpenTofu and Terragrunt on this machine. It runs them
// only in copies of the repository, so that no init, override or edit can reach the
// user's files, even if the process is killed.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/transfer"
	"github.com/plangate/plangate/internal/tree"
)

// Session holds the copies for one run of migrate.
type Session struct {
	Repo     *tree.WorkTree
	Manifest manifest.Manifest
	// Out is the folder that split wrote, and Work an empty one for the copies. Both are absolute.
	Out, Work   string
	LockTimeout time.Duration

	// patched and unpatched are the tops of the copies, once they are made.
	patched, unpatched string
	programs           map[string]*tfexec.Terraform
	folders            int
}

// top returns the top of the copy that has a configuration.
func (s *Session) top(ctx context.Context, code transfer.Code) (string, error) {
	var err error
	if code == transfer.Unpatched {
		if s.unpatched == "" {
			s.unpatched, err = s.copyUnpatched(ctx)
		}
		return s.unpatched, err
	}
	if s.patched == "" {
		s.patched, err = s.copyPatched(ctx)
	}
	return s.patched, err
}

// newFolder returns a path in the work folder that nothing has yet.
func (s *Session) newFolder(name string) string {
	s.folders++
	return filepath.Join(s.Work, fmt.Sprint(name, "-", s.folders))
}

func (s *Session) copyPatched(ctx context.Context) (string, error) {
	top, err := s.copyRepository(ctx)
	if err != nil {
		return "", err
	}
	return top, writeCopies(s.Repo.Top, top, s.Manifest.Copies)
}

// createdFile matches the lines of a patch that add a file.
var createdFile = regexp.MustCompile(`(?m)^--- /dev/null\n\+\+\+ b/([^\t\n*?\[\\]+)`)

// copyUnpatched deletes the files that the patch adds, and has git reverse the rest. The user
// may so have corrected the new root by hand.
func (s *Session) copyUnpatched(ctx context.Context) (string, error) {
	patch := filepath.Join(s.Out, manifest.PatchFile)
	content, err := os.ReadFile(patch)
	if err != nil {
		return "", err
	}
	top, err := s.copyRepository(ctx)
	if err != nil {
		return "", err
	}
	args := []string{"--reverse"}
	for _, match := range createdFile.FindAllSubmatch(content, -1) {
		if name := string(match[1]); filepath.IsLocal(name) {
			_ = os.Remove(filepath.Join(top, name))
			args = append(args, "--exclude="+name)
		}
	}
	if err := s.Repo.Apply(ctx, top, append(args, patch)...); err != nil {
		return "", fmt.Errorf("the patch could not be reversed, since its files have changed: %w", err)
	}
	return top, nil
}

// copyRepository puts the copy at the repository's own path below a new folder, with links
// to all that is around it. A path that leaves the repository so leads to the same files.
func (s *Session) copyRepository(ctx context.Context) (string, error) {
	base := s.newFolder("copy")
	inBase := func(name string) string { return filepath.Join(base, name[len(filepath.VolumeName(name)):]) }
	top := inBase(s.Repo.Top)
	if err := os.MkdirAll(top, 0o700); err != nil {
		return "", err
	}
	for dir := s.Repo.Top; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		linkEntries(filepath.Dir(dir), inBase(filepath.Dir(dir)))
	}
	c := copier{Session: s, top: top, ignored: s.Repo.IgnoredFolders(ctx, ".")}
	if err := filepath.WalkDir(s.Repo.Top, c.visit); err != nil {
		return "", fmt.Errorf("the repository could not be copied: %w", err)
	}
	for _, root := range s.Manifest.Roots {
		for _, dir := range []string{root.Old, root.New} {
			if err := s.linkModules(root, filepath.Join(top, dir)); err != nil {
				return "", err
			}
		}
	}
	return top, nil
}

// linkEntries links to what a folder holds, where the other has nothing of that name. It is
// only a convenience, so it passes over what it may not read or link.
func linkEntries(from, to string) {
	entries, _ := os.ReadDir(from)
	for _, entry := range entries {
		_ = os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
	}
}

// linkModules gives a root the very versions of the modules that made the objects.
func (s *Session) linkModules(root manifest.Root, dir string) error {
	from := filepath.Join(s.Repo.Top, root.Old, ".terraform", "modules")
	list, err := os.ReadFile(filepath.Join(from, "modules.json"))
	if errors.Is(err, fs.ErrNotExist) || root.Terragrunt {
		return nil
	}
	to := filepath.Join(dir, ".terraform", "modules")
	if err == nil {
		err = replaceFile(filepath.Join(to, "modules.json"), list)
	}
	linkEntries(from, to)
	return err
}

type copier struct {
	*Session
	top string
	// ignored lists the folders that git ignores whole.
	ignored []string
}

func (c copier) visit(from string, entry fs.DirEntry, err error) error {
	name, _ := tree.Below(c.Repo.Top, from)
	to := filepath.Join(c.top, name)
	switch {
	case errors.Is(err, fs.ErrPermission) || name == ".":
		return nil
	case err != nil:
		return err
	case entry.IsDir():
		return c.visitFolder(name, from, to)
	case entry.Type() == fs.ModeSymlink:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case entry.Type().IsRegular():
		return copyFile(from, to)
	}
	return nil
}

func (c copier) visitFolder(name, from, to string) error {
	base := filepath.Base(from)
	isNearRoot := slices.ContainsFunc(c.Manifest.Roots, func(root manifest.Root) bool {
		return tree.Holds(root.Old, name) || tree.Holds(name, root.Old) ||
			tree.Holds(root.New, name) || tree.Holds(name, root.New)
	})
	switch {
	case base == ".terraform" || base == ".terragrunt-cache" || from == c.Out:
		return fs.SkipDir
	case base == ".git" || (slices.Contains(c.ignored, name) && !isNearRoot && !c.holdsOut(from)):
		// Such a folder may be huge, and is only read.
		_ = os.Symlink(from, to)
		return fs.SkipDir
	}
	return os.Mkdir(to, 0o755)
}

func (c copier) holdsOut(dir string) bool {
	_, holds := tree.Below(dir, c.Out)
	return holds
}

// copyFile links to a file that is very large, or that it may not read.
func copyFile(from, to string) error {
	const mostBytes = 32 << 20
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if info.Size() > mostBytes {
		return os.Symlink(from, to)
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return os.Symlink(from, to)
	}
	return os.WriteFile(to, content, info.Mode().Perm())
}

// replaceFile never writes through a link, which may lead to the user's own file. Nil content deletes the file.
func replaceFile(name string, content []byte) error {
	if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if content == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, content, 0o600)
}

// overlay holds files by absolute path, with nil content for one that is absent.
type overlay map[string][]byte

// during puts the files in place while a function runs. It keeps what the function
// made of them, so that one folder can serve several backends in turn.
func (o overlay) during(run func() error) (err error) {
	for name, content := range o {
		original, _ := os.ReadFile(name)
		defer func() {
			o[name], _ = os.ReadFile(name)
			err = errors.Join(err, replaceFile(name, original))
		}()
		if err := replaceFile(name, content); err != nil {
			return err
		}
	}
	return run()
}
