package rewrite

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/plan"
	"github.com/plangate/plangate/internal/tree"
)

// copyOrMove puts a file in a new place. What git ignores or filters stays out of the patch.
func (w *writer) copyOrMove(name, to string, isMoved bool) error {
	if isState(name) {
		return nil
	}
	if w.repo.Private(name) || w.isGenerated(name) {
		w.Copies[to] = manifest.Copy{From: name, To: to}
		return nil
	}
	entry, err := w.repo.Blob(name)
	if err != nil {
		return err
	}
	// A plan or a state can have any name, and holds secrets.
	if isPlanOrState, _ := plan.Resembles(bytes.NewReader(entry.Content)); isPlanOrState {
		return nil
	}
	if entry.Mode == tree.Link && !path.IsAbs(string(entry.Content)) {
		entry = w.relocatedLink(name, to, string(entry.Content), isMoved)
	}
	w.Changes[to] = entry
	// These go on guarding the files that stay behind, in this checkout or in a colleague's.
	isGitsOwn := path.Base(name) == ".gitignore" || path.Base(name) == ".gitattributes"
	if isMoved && !isGitsOwn {
		w.Changes[name] = nil
	}
	return nil
}

// relocatedLink returns what stands for a relative link in its new place.
func (w *writer) relocatedLink(name, to, written string, isMoved bool) *tree.Blob {
	target := path.Join(path.Dir(name), written)
	if isMoved && tree.Holds(w.Old, target) {
		// The link's target may move too, so the content takes the link's place.
		resolved, _, _ := w.repo.Resolve(name)
		if blob, err := w.repo.Blob(resolved); err == nil {
			return blob
		}
	}
	return &tree.Blob{Content: []byte(tree.Relative(path.Dir(to), target)), Mode: tree.Link}
}

// isGenerated reports whether a resource writes the file, whose content then comes from the state.
func (w *writer) isGenerated(name string) bool {
	return slices.ContainsFunc(w.uses, func(u *pathUse) bool {
		isWriter := catalog.BuiltinMigration().WritesFile(u.node.Resource)
		return isWriter && u.role == stored && slices.Contains(u.matches, name)
	})
}

func isState(name string) bool { return strings.Contains(name, ".tfstate") }

// filesUnder lists the files in and below a folder, ignored ones too. It skips .terraform and .git.
func (w *writer) filesUnder(dir string) (files []string) {
	_ = fs.WalkDir(w.repo.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir
		case entry.IsDir() && (entry.Name() == ".terraform" || entry.Name() == ".git"):
			return fs.SkipDir
		case !entry.IsDir():
			files = append(files, name)
		}
		return nil
	})
	return files
}

func (w *writer) copyOrMoveFolder(dir string, isMoved bool) error {
	resolved, err := w.repo.Dir(dir)
	if err != nil {
		return err
	}
	for _, name := range w.filesUnder(resolved) {
		if err := w.copyOrMove(name, w.inNew(dir)+strings.TrimPrefix(name, resolved), isMoved); err != nil {
			return err
		}
	}
	return nil
}
