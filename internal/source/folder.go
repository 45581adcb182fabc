package source

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/internal/finding"
)

// folder is the module in one folder, with what it took to read.
type folder struct {
	decoded
	load load
}

// decode reads one folder's files. It also returns the names of all that could
// have counted.
func (r *Reader) decode(ctx context.Context, dir string, openTofu bool) (folder, []string, error) {
	here := finding.Position{File: r.tree.Show(dir)}
	names, err := r.tree.store.list(dir)
	if err != nil {
		return folder{}, nil, failure(here, err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return stem(name) == "" })
	used := selectFiles(names, openTofu)
	files, err := r.parseAll(ctx, dir, used, &load{})
	if err != nil {
		return folder{}, names, failure(here, err)
	}

	var (
		result              folder
		ordinary, overrides []block
	)
	for i, file := range files {
		switch name := stem(used[i]); {
		case file == nil:
			continue
		case file.err != nil:
			return folder{}, names, file.err
		case name == "override" || strings.HasSuffix(name, "_override"):
			overrides = append(overrides, file.blocks...)
		default:
			ordinary = append(ordinary, file.blocks...)
		}
		if err := result.load.add(file.load); err != nil {
			return folder{}, names, failure(here, err)
		}
	}
	if result.load.files == 0 {
		return folder{}, names, failure(here, ErrNoFiles)
	}
	all, err := combine(ordinary, overrides)
	result.decoded = decode(all)
	return result, names, err
}

// parseAhead parses several folders side by side, as far as the total allows,
// since most modules have too few files to keep the cores busy. Decoding a
// folder later reports whatever went wrong here.
func (r *Reader) parseAhead(ctx context.Context, dirs []string, total *load) {
	var paths []string
	for _, dir := range dirs {
		names, _ := r.tree.store.list(dir)
		for _, name := range names {
			if stem(name) != "" {
				paths = append(paths, path.Join(dir, name))
			}
		}
	}
	_, _ = r.parseAll(ctx, ".", paths, total)
}

// parseAll parses the files side by side. A folder among them gives nil.
func (r *Reader) parseAll(ctx context.Context, dir string, names []string, total *load) ([]*parsedFile, error) {
	var group errgroup.Group
	group.SetLimit(4)
	files := make([]*parsedFile, len(names))
	for i, name := range names {
		name = path.Join(dir, name)
		if files[i] = r.files[name]; files[i] != nil {
			continue
		}
		if _, mode, _ := r.tree.resolve(name); mode.IsDir() {
			continue
		}
		content, err := r.tree.file(name)
		file, shown := &parsedFile{load: load{1, len(content), tokens(content)}}, r.tree.Show(name)
		if err := cmp.Or(total.add(file.load), context.Cause(ctx)); err != nil {
			return nil, errors.Join(group.Wait(), err)
		}
		files[i], r.files[name] = file, file
		r.kept += file.load.tokens
		if err != nil {
			file.err = failure(finding.Position{File: shown}, err)
			continue
		}
		group.Go(func() error {
			file.blocks, file.err = parseBlocks(shown, content)
			return nil
		})
		// Large files take turns, to bound the parser's memory.
		if file.load.tokens > maxFileTokens/10 {
			_ = group.Wait()
		}
	}
	return files, group.Wait()
}

func parseBlocks(name string, content []byte) (all []block, err error) {
	// A panic here would be on a goroutine that nothing else guards.
	defer func() {
		if recover() != nil {
			err = &Error{Position: finding.Position{File: name}, Cause: "the HCL parser failed on this file"}
		}
	}()
	body, err := parse(name, content)
	if err != nil {
		return nil, err
	}
	return blocks(name, body)
}

// stem returns a configuration file's name without its ending, or "" for any
// other file, an editor's hidden ones included.
func stem(name string) string {
	bare := strings.TrimSuffix(name, ".json")
	if ending := path.Ext(bare); (ending == ".tf" || ending == ".tofu") && name[0] != '.' {
		return strings.TrimSuffix(bare, ending)
	}
	return ""
}

func isTofu(name string) bool { return path.Ext(strings.TrimSuffix(name, ".json")) == ".tofu" }

func selectFiles(names []string, openTofu bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if isTofu(name) {
			return !openTofu
		}
		_, shadowed := slices.BinarySearch(names, stem(name)+".tofu"+strings.TrimPrefix(name, stem(name)+".tf"))
		return openTofu && shadowed
	})
}
