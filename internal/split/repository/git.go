package repository

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// listFiles sets up the scratch directory, and asks git which files it does not ignore.
func (r *Repository) listFiles(ctx context.Context) (err error) {
	if r.scratch, err = os.MkdirTemp("", "plangate-split"); err != nil {
		return err
	}
	if _, err := r.scratchGit(ctx, nil, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	output, err := run(r.git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--exclude=.terraform/"))
	r.listed = strings.FieldsFunc(string(output), func(c rune) bool { return c == 0 })
	slices.Sort(r.listed)
	return err
}

// WouldIgnore reports whether git ignores a path, whether or not there is a file.
func (r *Repository) WouldIgnore(ctx context.Context, name string) bool {
	return r.git(ctx, "check-ignore", "--quiet", "--", "./"+name).Run() == nil
}

// git returns a command on the work tree. Outside git, the .gitignore files still count.
func (r *Repository) git(ctx context.Context, args ...string) *exec.Cmd {
	// A repository's own configuration can name a file monitor, which git would run.
	options := []string{"-c", "core.fsmonitor=false", "-C", r.Top}
	if !r.isGit {
		options = append(options, "--git-dir", r.scratch, "--work-tree", r.Top)
	}
	return exec.CommandContext(ctx, "git", append(options, args...)...)
}

// scratchGit runs git in the scratch directory, free of the user's configuration.
func (r *Repository) scratchGit(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = r.scratch
	command.Env = []string{"GIT_DIR=" + r.scratch, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	command.Stdin = bytes.NewReader(input)
	return run(command)
}

func run(command *exec.Cmd) ([]byte, error) {
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("split needs git to read a repository: %w %s", err, strings.TrimSpace(stderr.String()))
	}
	return output, nil
}
