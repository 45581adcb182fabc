// Package update downloads policies into a folder that parallel checks share.
//
// Every source is downloaded whole before the folder is touched, so a failed
// download changes nothing. The folder changes only under an exclusive lock,
// and checks load their policies under a shared one.
package update

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// timeLimit bounds all the downloads together, and also the wait for a lock.
	timeLimit = 5 * time.Minute
	maxFiles  = 50_000
	maxBytes  = 256 << 20
)

// Files holds the contents of downloaded files, by their paths in the folder.
type Files map[string][]byte

// Options say how to reach the sources.
type Options struct {
	// TLS says whether an OCI registry speaks HTTPS. If it is nil, all do but
	// those on a loopback address, as in conftest.
	TLS *bool
}

// Download fetches the sources, which have conftest's syntax. Its errors hold
// no credentials, since they end up in pull request comments.
func Download(ctx context.Context, sources []string, options Options) (Files, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("it took longer than the limit of %s", timeLimit))
	defer cancel()
	all := Files{}
	for _, source := range sources {
		files, err := download(ctx, source, options)
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if err == nil {
			err = all.add(files)
		}
		if err != nil {
			return nil, errors.New(redact(fmt.Sprintf("--update %s: %v", source, err), source))
		}
	}
	return all, nil
}

func download(ctx context.Context, source string, options Options) (Files, error) {
	if needsConftest.MatchString(source) {
		return nil, errors.New("plangate downloads from a local path, git, HTTPS or an OCI registry; " +
			"fetch these policies with `conftest pull` in an earlier step, and name their folder with -p")
	}
	scratch, err := os.MkdirTemp("", "plangate-update-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	var files Files
	if reference, ok := ociReference(source); ok {
		files, err = pull(ctx, reference, scratch, options)
	} else {
		files, err = get(ctx, source, scratch)
	}
	if err != nil {
		return nil, err
	}
	// A login page or a wrong folder would otherwise leave the check with no rules.
	if !slices.ContainsFunc(slices.Collect(maps.Keys(files)), isLoaded) {
		return nil, errors.New("it holds no Rego and no data; a URL must end in .rego or in an archive's extension, " +
			"or have ?archive=tar.gz, and a repository needs git:: before its address")
	}
	return files, nil
}

// isLoaded reports whether -p or -d would read the file.
func isLoaded(name string) bool {
	return slices.Contains([]string{".rego", ".json", ".yaml", ".yml"}, path.Ext(name))
}

// add refuses to let one source replace the policies of another.
func (f Files) add(other Files) error {
	for _, name := range slices.Sorted(maps.Keys(other)) {
		earlier, taken := f[name]
		if taken && isLoaded(name) && !bytes.Equal(earlier, other[name]) {
			return fmt.Errorf("an earlier source has a different %s; rename one of the two", name)
		}
		f[name] = other[name]
	}
	return nil
}

// read returns the files below a folder of a download. It follows the links
// that stay inside the download, and refuses the others.
func read(download, folder string) (Files, error) {
	root, err := os.OpenRoot(download)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	tree, err := fs.Sub(root.FS(), folder)
	if err != nil {
		return nil, err
	}
	r := &reader{tree: tree, files: Files{}}
	return r.files, fs.WalkDir(tree, ".", r.visit)
}

type reader struct {
	tree  fs.FS
	files Files
	size  int64
}

func (r *reader) visit(name string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	if name != "." && isBookkeeping(entry.Name()) {
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}
	info, err := fs.Stat(r.tree, name)
	switch {
	case err != nil:
		return err
	case info.IsDir() && !entry.IsDir():
		return fs.WalkDir(r.tree, name, r.visit)
	case !info.Mode().IsRegular():
		return nil
	}
	r.size += info.Size()
	if r.size > maxBytes || len(r.files) == maxFiles {
		return fmt.Errorf("it is over the limit of %d MiB or %d files; name a folder in it after //", maxBytes>>20, maxFiles)
	}
	r.files[name], err = fs.ReadFile(r.tree, name)
	return err
}

// isBookkeeping matches what git, a Kubernetes volume and this package keep
// beside the policies.
func isBookkeeping(name string) bool {
	return name == ".git" || strings.HasPrefix(name, "..") || strings.HasPrefix(name, ownPrefix)
}
