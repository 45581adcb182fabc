package tree

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// Apply runs git apply in a copy of the work tree, or in the work tree itself, with the
// line endings and filters that the user's own git would use.
func (w *WorkTree) Apply(ctx context.Context, dir string, args ...string) error {
	gitDir := w.scratch
	if w.IsWorkTree {
		gitDir = filepath.Join(w.Top, ".git")
	}
	command := git(ctx, dir, gitDir, append([]string{"apply", "--whitespace=nowarn"}, args...)...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("git apply: %w\n%s", err, strings.TrimSpace(string(output)))
	}
	return nil
}
