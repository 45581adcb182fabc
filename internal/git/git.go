// Package git answers four questions about a checkout: where its top is, which
// folders it ignores, which files it once had, and which repository it was cloned from.
//
// Where git cannot answer, nothing is ignored, no file is known and the repository
// has no name, so a missing or failing git never hides a finding.
package git

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Top returns the work tree that holds a folder, given by its absolute path.
func Top(dir string) (string, bool) {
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

// IgnoredFolders lists the ignored folders that hold no tracked file, as paths
// from the top of the work tree.
func IgnoredFolders(ctx context.Context, top string) []string {
	listing := run(ctx, top, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	var folders []string
	for name := range strings.SplitSeq(listing, "\x00") {
		if folder, ok := strings.CutSuffix(name, "/"); ok {
			folders = append(folders, folder)
		}
	}
	return folders
}

// HadFile reports whether HEAD or a commit before it has a file at this path from the top of the work tree.
func HadFile(ctx context.Context, top, file string) bool {
	lastChange := run(ctx, top, "--literal-pathspecs", "log", "-1", "-z", "--format=", "--name-only",
		"--root", "--full-history", "--no-merges", "--no-renames", "--no-show-signature", "HEAD", "--", file)
	// For a folder, git lists the files inside it.
	return slices.Contains(strings.Split(lastChange, "\x00"), file)
}

// Repository returns the name, such as acme/infra, of the remote called origin,
// or else of the first remote.
func Repository(ctx context.Context, top string) string {
	var first string
	for line := range strings.Lines(run(ctx, top, "config", "--local", "--get-regexp", `^remote\..*\.url$`)) {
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

// run returns git's output, or nothing if it fails.
func run(ctx context.Context, top string, args ...string) string {
	// The checkout's own configuration must not make git start another program.
	options := []string{"-c", "core.fsmonitor=false", "--git-dir=.git", "--work-tree=."}
	command := exec.CommandContext(ctx, "git", append(options, args...)...)
	command.Dir = top
	// A hook is given the index of the repository that is committing, which may be another one.
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_INDEX_FILE=")
	})
	command.Env = append(command.Env, "GIT_NO_LAZY_FETCH=1")
	output, err := command.Output()
	if err != nil {
		return ""
	}
	return string(output)
}
