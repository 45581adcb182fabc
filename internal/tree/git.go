package tree

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// GitTop returns the work tree that holds a folder, given by its absolute path.
func GitTop(dir string) (string, bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

// IgnoredFolders lists the ignored folders that hold no tracked file, in the work tree
// or the submodule that starts at the folder top. The paths start there too.
func (c *Checkout) IgnoredFolders(ctx context.Context, top string) []string {
	dir := filepath.Join(c.Top, top)
	listing := ask(ctx, dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	var folders []string
	for name := range strings.SplitSeq(listing, "\x00") {
		if folder, ok := strings.CutSuffix(name, "/"); ok {
			folders = append(folders, folder)
		}
	}
	return folders
}

// HadFile reports whether HEAD or a commit before it has a file at this path from the top of the work tree.
func (c *Checkout) HadFile(ctx context.Context, file string) bool {
	lastChange := ask(ctx, c.Top, "--literal-pathspecs", "log", "-1", "-z", "--format=", "--name-only",
		"--root", "--full-history", "--no-merges", "--no-renames", "--no-show-signature", "HEAD", "--", file)
	// For a folder, git lists the files inside it.
	return slices.Contains(strings.Split(lastChange, "\x00"), file)
}

// Remote returns the name, such as acme/infra, of the remote called origin,
// or else of the first remote.
func (c *Checkout) Remote(ctx context.Context) string {
	var first string
	for line := range strings.Lines(ask(ctx, c.Top, "config", "--local", "--get-regexp", `^remote\..*\.url$`)) {
		key, address, _ := strings.Cut(strings.TrimSpace(line), " ")
		if key == "remote.origin.url" {
			return repositoryAt(address)
		}
		if first == "" {
			first = address
		}
	}
	return repositoryAt(first)
}

// repositoryAt takes the name from a remote's address, in the form that Atlantis
// and the hosts' own CI give it. A remote on the local disk has none.
func repositoryAt(address string) string {
	host, name, _ := strings.Cut(address, ":")
	if strings.Contains(address, "://") {
		parsed, err := url.Parse(address)
		if err != nil {
			return ""
		}
		host = parsed.Host
		name = parsed.Path
	}
	isLocal := len(host) < 2 || strings.Contains(host, "/")
	if isLocal {
		return ""
	}
	name = strings.TrimSuffix(strings.Trim(name, "/"), ".git")
	// Azure DevOps and Bitbucket Server put fixed words in their paths.
	if strings.HasSuffix(host, "ssh.dev.azure.com") {
		return strings.TrimPrefix(name, "v3/")
	}
	if project, ok := strings.CutPrefix(name, "scm/"); ok && strings.Count(project, "/") == 1 {
		return project
	}
	return strings.Replace(name, "/_git/", "/", 1)
}

// ask returns git's output, or nothing if it fails. Nothing is then ignored, no file is
// known and the repository has no name, so a missing git never hides a finding.
func ask(ctx context.Context, top string, args ...string) string {
	output, err := run(git(ctx, top, ".git", args...))
	if err != nil {
		return ""
	}
	return string(output)
}

// git returns a command on the work tree at top, whose history is in gitDir.
func git(ctx context.Context, top, gitDir string, args ...string) *exec.Cmd {
	// The checkout's own configuration must not make git start another program.
	options := []string{"-c", "core.fsmonitor=false", "--git-dir=" + gitDir, "--work-tree=."}
	command := exec.CommandContext(ctx, "git", append(options, args...)...)
	command.Dir = top
	// A hook is given the index of the repository that is committing, which may be another one.
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_INDEX_FILE=")
	})
	command.Env = append(command.Env, "GIT_NO_LAZY_FETCH=1")
	return command
}

func run(command *exec.Cmd) ([]byte, error) {
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("this command needs git to read a repository: %w %s", err, strings.TrimSpace(stderr.String()))
	}
	return output, nil
}
