package tree

import (
	"context"
	"slices"
	"strings"
)

// Attributes maps the name of a git attribute to its value, or to set or unset.
type Attributes map[string]string

// HasFilter reports whether git passes the file through a program before it stores it,
// as git-crypt and transcrypt have it do.
func (a Attributes) HasFilter() bool { return a["filter"] != "" && a["filter"] != "unset" }

// Attributes returns the git attributes of each path that has any, whether or not there is a file.
func (w *WorkTree) Attributes(ctx context.Context, names []string) (map[string]Attributes, error) {
	command := w.git(ctx, "check-attr", "--stdin", "-z", "--all")
	command.Stdin = strings.NewReader(strings.Join(names, "\x00"))
	output, err := run(command)
	if err != nil {
		return nil, err
	}
	all := map[string]Attributes{}
	for fields := range slices.Chunk(strings.Split(string(output), "\x00"), 3) {
		if len(fields) < 3 {
			break
		}
		name := fields[0]
		if all[name] == nil {
			all[name] = Attributes{}
		}
		all[name][fields[1]] = fields[2]
	}
	return all, nil
}

// Private reports whether git ignores or filters a file, or the file that it links to.
// Its content must then stay out of anything that could be committed.
func (w *WorkTree) Private(name string) bool {
	if w.Ignored(name) || w.attributes[name].HasFilter() {
		return true
	}
	resolved, _, err := w.Resolve(name)
	return err == nil && w.attributes[resolved].HasFilter()
}
