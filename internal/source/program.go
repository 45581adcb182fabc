package source

import (
	"bytes"
	"path"
	"regexp"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/tree"
)

// Program is what a root's files say about the program that runs it.
type Program struct {
	IsOpenTofu bool
	// Version is empty unless a version manager's file pins it.
	Version string
}

var (
	exactVersion = regexp.MustCompile(`^\s*v?(\d+\.\d+\.\d+)`)
	toolVersion  = regexp.MustCompile(`(?m)^(terraform|opentofu)\s+(\d+\.\d+\.\d+)`)
)

// ProgramOf goes by the lock file, and then by the nearest file of a version manager, since
// those may pin both programs.
func ProgramOf(files *tree.Tree, root string) Program {
	lock, _ := files.ReadFile(path.Join(root, ".terraform.lock.hcl"))
	locked := Program{IsOpenTofu: bytes.Contains(lock, []byte(addr.OpenTofuRegistry))}
	for dir := root; ; dir = path.Dir(dir) {
		for _, pinned := range pinnedIn(files, dir) {
			if len(lock) == 0 || pinned.IsOpenTofu == locked.IsOpenTofu {
				return pinned
			}
		}
		if dir == "." {
			return locked
		}
	}
}

func pinnedIn(files *tree.Tree, dir string) (pinned []Program) {
	for _, name := range []string{".opentofu-version", ".terraform-version"} {
		content, _ := files.ReadFile(path.Join(dir, name))
		if match := exactVersion.FindSubmatch(content); match != nil {
			pinned = append(pinned, Program{IsOpenTofu: name == ".opentofu-version", Version: string(match[1])})
		}
	}
	content, _ := files.ReadFile(path.Join(dir, ".tool-versions"))
	for _, match := range toolVersion.FindAllSubmatch(content, -1) {
		pinned = append(pinned, Program{IsOpenTofu: string(match[1]) == "opentofu", Version: string(match[2])})
	}
	return pinned
}
