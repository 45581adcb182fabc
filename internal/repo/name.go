package repo

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/internal/tree"
)

// Naming is what the operator and the runner say about names. Every field may be empty.
type Naming struct {
	// Repository wins over FromCI, which wins over git's remote.
	Repository, FromCI string
	// Workspace takes the place of a root's whole name.
	Workspace string
}

// Name is what waivers and users' Rego know a root by, in every command.
type Name struct {
	// Repository is such as acme/infra, and Workspace such as acme/infra/envs/prod.
	Repository, Workspace string
}

// Unplaced names a root whose folder is not known.
func (n Naming) Unplaced() Name {
	name := Name{Repository: cmp.Or(n.Repository, n.FromCI), Workspace: n.Workspace}
	// Atlantis calls the top of a repository ".".
	if strings.Contains(name.Workspace, "/") {
		name.Workspace = path.Clean(name.Workspace)
	}
	return name
}

// Of names a root REPOSITORY/its/path. The path is the real one: through a link under
// labs/, production would otherwise get the labs' waivers.
func (n Naming) Of(root Root) Name {
	name := n.Unplaced()
	// What CI says is about the repository that it checked out, not the clones below it.
	if root.IsNested {
		name.Repository = n.Repository
	}
	if name.Repository == "" {
		name.Repository = root.Remote()
	}
	switch {
	case n.Workspace != "" && root.Path != "":
		name.Workspace = root.withoutLinks(path.Join(n.Workspace, root.Path))
	case n.Workspace != "":
		name.Workspace = root.withoutLinks(name.Workspace)
	case name.Repository == "":
	case root.IsNested && n.Repository != "":
		name.Workspace = path.Join(name.Repository, root.Path)
	case root.IsWorkTree || isWorkingDirectory(root.Top):
		name.Workspace = path.Join(name.Repository, root.Place())
	}
	return name
}

// withoutLinks corrects a given name that ends in a path to the root, as one built from
// Atlantis's REPO_REL_DIR does.
func (r Root) withoutLinks(workspace string) string {
	steps := strings.Split(workspace, "/")
	for i := range steps {
		written := strings.Join(steps[i:], "/")
		dir, err := r.Repository.Dir(written)
		switch {
		case err != nil || dir != r.Place():
		case dir == written:
			return workspace
		default:
			return path.Join(append(steps[:i:i], dir)...)
		}
	}
	return workspace
}

func isWorkingDirectory(dir string) bool {
	working, _ := tree.RealPath(".")
	return working == filepath.Clean(dir)
}
