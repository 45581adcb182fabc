package source

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/parallel"
)

// Limits on one root module that count every copy of a file. Those in limits.go
// count equal files once, since they are parsed once.
const (
	maxCopiedSource = 1 << 30
	maxCopiedBlocks = 2_000_000
)

var errTooManyCopies = fmt.Errorf(
	"with every copy of a module, the source is larger than the limit of %d GiB or %d blocks",
	maxCopiedSource>>30, maxCopiedBlocks)

// folders decodes the folders of one root module, within the limits on it.
type folders struct {
	*Reader
	ctx      context.Context
	openTofu bool
	// sawTofu is set once a folder has had .tofu files.
	sawTofu bool

	byPath    map[string]*parsedFile
	byContent map[contentKey]*parsedFile
	// distinct counts equal files once.
	distinct                  load
	copiedBytes, copiedBlocks int
	// err is the limit that was passed. From then on nothing is parsed.
	err error
}

func (r *Reader) folders(ctx context.Context, openTofu bool) *folders {
	r.cache.age()
	return &folders{
		Reader:    r,
		ctx:       ctx,
		openTofu:  openTofu,
		byPath:    map[string]*parsedFile{},
		byContent: map[contentKey]*parsedFile{},
	}
}

// decode reads the module in one folder. If call is not the zero position,
// everything in the module is reported there.
func (f *folders) decode(dir string, call finding.Position) (decoded, error) {
	here := finding.Position{File: f.tree.Show(dir)}
	files, err := f.configFiles(dir)
	if err != nil {
		return decoded{}, failure(here, err)
	}
	if len(files) == 0 {
		return decoded{}, failure(here, ErrNoFiles)
	}
	if err := f.parseAll(files); err != nil {
		return decoded{}, failure(here, err)
	}

	var ordinary, overrides []block
	for _, name := range files {
		file := f.byPath[name]
		if file.err != nil {
			return decoded{}, f.relocated(file.err, name)
		}
		f.copiedBlocks += len(file.blocks)
		if f.copiedBlocks > maxCopiedBlocks {
			return decoded{}, failure(here, errTooManyCopies)
		}
		if IsOverrideFile(name) {
			overrides = append(overrides, f.placed(file.blocks, name, call)...)
		} else {
			ordinary = append(ordinary, f.placed(file.blocks, name, call)...)
		}
	}
	all, err := combine(ordinary, overrides)
	m := decode(all)
	m.Syntax = syntaxOf(f.tree, dir, files)
	return m, err
}

// placed gives shared blocks their positions in one copy of their file.
func (f *folders) placed(shared []block, name string, call finding.Position) []block {
	blocks := slices.Clone(shared)
	shown := f.tree.Show(name)
	isCopy := f.tree.HasOrigin()
	for i := range blocks {
		position := &blocks[i].position
		switch {
		case call.File != "":
			*position = call
		case isCopy:
			*position = f.tree.Position(name, position.Line)
		default:
			position.File = shown
		}
	}
	return blocks
}

// configFiles returns the paths of the files that make up the module in a folder.
func (f *folders) configFiles(dir string) ([]string, error) {
	names, err := f.tree.Names(dir)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !IsConfigFile(name) })
	f.sawTofu = f.sawTofu || slices.ContainsFunc(names, isTofu)
	var files []string
	for _, name := range selectFiles(names, f.openTofu) {
		file := path.Join(dir, name)
		if _, mode, _ := f.tree.Resolve(file); !mode.IsDir() {
			files = append(files, file)
		}
	}
	return files, nil
}

// parseAhead parses several folders side by side, since most modules have too
// few files to keep the cores busy. Decoding a folder later reports whatever
// went wrong here.
func (f *folders) parseAhead(dirs []string) {
	var all []string
	for _, dir := range dirs {
		files, _ := f.configFiles(dir)
		all = append(all, files...)
	}
	_ = f.parseAll(all)
}

// parseAll parses files side by side, and enters each in byPath.
func (f *folders) parseAll(files []string) error {
	var pending []func()
	for _, name := range files {
		f.err = cmp.Or(f.err, context.Cause(f.ctx))
		if f.err != nil || f.byPath[name] != nil {
			continue
		}
		content, err := f.tree.ReadFile(name)
		if err != nil {
			f.byPath[name] = &parsedFile{err: failure(finding.Position{}, err)}
			continue
		}
		file, isNew := f.admit(name, content)
		f.byPath[name] = file
		if isNew {
			pending = append(pending, func() { file.parse(name, content) })
		}
	}
	parallel.Each(pending, func(parse func()) {
		if f.err == nil && f.ctx.Err() == nil {
			parse()
		}
	})
	return cmp.Or(f.err, context.Cause(f.ctx))
}

// admit counts a file against the limits, and returns the entry that it shares
// with its copies.
func (f *folders) admit(name string, content []byte) (file *parsedFile, isNew bool) {
	f.copiedBytes += len(content)
	if f.copiedBytes > maxCopiedSource {
		f.err = errTooManyCopies
	}
	key := keyOf(name, content)
	if file := f.byContent[key]; file != nil {
		return file, false
	}
	file = f.cache.file(key, content)
	f.byContent[key] = file
	f.err = cmp.Or(f.err, f.distinct.add(file.load))
	return file, true
}

// IsConfigFile reports whether Terraform or OpenTofu loads a file of this name.
func IsConfigFile(name string) bool { return stem(path.Base(name)) != "" }

// IsOverrideFile reports whether a file's blocks amend those of other files.
func IsOverrideFile(name string) bool {
	bare := stem(path.Base(name))
	return bare == "override" || strings.HasSuffix(bare, "_override")
}

// stem returns a configuration file's name without its ending, or "" for any
// other file, an editor's hidden ones included.
func stem(name string) string {
	bare := strings.TrimSuffix(name, ".json")
	ending := path.Ext(bare)
	isConfig := ending == ".tf" || ending == ".tofu"
	if !isConfig || name[0] == '.' {
		return ""
	}
	return strings.TrimSuffix(bare, ending)
}

func isTofu(name string) bool { return path.Ext(strings.TrimSuffix(name, ".json")) == ".tofu" }

// selectFiles leaves out .tofu files for Terraform, and for OpenTofu the .tf
// files that have a .tofu namesake.
func selectFiles(names []string, openTofu bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if isTofu(name) {
			return !openTofu
		}
		namesake := stem(name) + ".tofu" + strings.TrimPrefix(name, stem(name)+".tf")
		_, shadowed := slices.BinarySearch(names, namesake)
		return openTofu && shadowed
	})
}
