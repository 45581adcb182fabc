package terragrunt

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

var errArguments = errors.New("unsuitable arguments")

// functionTable holds Terragrunt's own functions, and those of Terraform that
// depend on where the file is. The evaluator has Terraform's others, and takes any
// further function to be unknown.
//
// A function returns an error only where Terragrunt would meet one too, since try()
// then takes its fallback. What merely cannot be seen from here is unknown.
func (f *file) functionTable() map[string]eval.Function {
	return map[string]eval.Function{
		"get_terragrunt_dir":          constant(f.absolute(f.dir)),
		"get_original_terragrunt_dir": f.originalDir,
		"get_repo_root":               f.inWorkTree(f.absolute(".")),
		"get_path_from_repo_root":     f.inWorkTree(f.dir),
		"get_path_to_repo_root":       f.inWorkTree(tree.Relative(f.dir, ".")),
		"get_parent_terragrunt_dir":   f.ofInclude(f.absolute),
		"path_relative_to_include":    f.ofInclude(func(dir string) string { return tree.Relative(dir, f.dir) }),
		"path_relative_from_include":  f.ofInclude(func(dir string) string { return tree.Relative(f.dir, dir) }),
		"find_in_parent_folders":      f.findInParentFolders,
		"read_terragrunt_config":      returningUnknowns(f.readTerragruntConfig),
		"read_tfvars_file":            f.readTfvars,
		"mark_as_read":                ofPath(func(name string) string { return name }),

		"file":         f.readText,
		"fileexists":   f.fileExists,
		"templatefile": returningUnknowns(f.templateFile),
		"basename":     ofPath(path.Base),
		"dirname":      ofPath(path.Dir),
		"abspath":      onlyIfAbsolute,
		"pathexpand":   onlyIfAbsolute,
	}
}

func constant(value string) eval.Function {
	return func([]cty.Value) (cty.Value, error) { return cty.StringVal(value), nil }
}

// returningUnknowns adapts a function whose result may hold placeholders to HCL's own evaluation.
func returningUnknowns(function eval.Function) eval.Function {
	return func(args []cty.Value) (cty.Value, error) {
		value, err := function(args)
		return withUnknowns(value), err
	}
}

// firstText returns the first argument, if that is a known string.
func firstText(args []cty.Value) (string, bool) {
	if len(args) == 0 {
		return "", false
	}
	return knownText(args[0])
}

func ofPath(change func(string) string) eval.Function {
	return func(args []cty.Value) (cty.Value, error) {
		name, ok := firstText(args)
		if !ok {
			return cty.NilVal, errArguments
		}
		return cty.StringVal(change(name)), nil
	}
}

// onlyIfAbsolute leaves unknown what depends on the runner's home or working directory.
func onlyIfAbsolute(args []cty.Value) (cty.Value, error) {
	if name, _ := firstText(args); filepath.IsAbs(name) {
		return cty.StringVal(path.Clean(name)), nil
	}
	return cty.DynamicVal, nil
}

func (f *file) originalDir([]cty.Value) (cty.Value, error) {
	f.unshareable++
	return cty.StringVal(f.absolute(f.unit)), nil
}

// inWorkTree gives a value that holds only if the checkout's top is the repository's.
func (f *file) inWorkTree(value string) eval.Function {
	if f.seesOnlyTheUnit() {
		return func([]cty.Value) (cty.Value, error) { return cty.DynamicVal, nil }
	}
	return constant(value)
}

// ofInclude makes a function of the folder of the include that its argument names.
func (f *file) ofInclude(result func(dir string) string) eval.Function {
	return func(args []cty.Value) (cty.Value, error) {
		if f.isIncluded {
			return cty.StringVal(result(path.Dir(f.name))), nil
		}
		if len(f.included) == 0 {
			return cty.StringVal(result(f.dir)), nil
		}
		label, _ := firstText(args)
		for _, include := range f.included {
			isMeant := len(f.included) == 1 || include.label == label
			if isMeant && include.path != "" {
				return cty.StringVal(result(path.Dir(include.path))), nil
			}
		}
		return cty.DynamicVal, nil
	}
}

func (f *file) findInParentFolders(args []cty.Value) (cty.Value, error) {
	names := configNames
	if name, _ := firstText(args); name != "" {
		names = []string{name}
	}
	for dir := f.dir; dir != "."; {
		dir = path.Dir(dir)
		for _, name := range names {
			if candidate := path.Join(dir, name); f.exists(candidate) {
				return cty.StringVal(f.absolute(candidate)), nil
			}
		}
	}
	switch {
	case f.seesOnlyTheUnit():
		// The scan started inside the unit, and cannot see what is above it.
		return cty.DynamicVal, nil
	case len(args) == 2:
		return args[1], nil
	}
	return cty.NilVal, fs.ErrNotExist
}

// argumentPath returns the file that a function's first argument names.
func (f *file) argumentPath(args []cty.Value) (string, bool) {
	if len(args) == 0 {
		return "", false
	}
	return f.locate(path.Dir(f.name), args[0])
}

func (f *file) fileExists(args []cty.Value) (cty.Value, error) {
	name, ok := f.argumentPath(args)
	if !ok {
		return cty.DynamicVal, nil
	}
	return cty.BoolVal(f.exists(name)), nil
}

func (f *file) readText(args []cty.Value) (cty.Value, error) {
	name, ok := f.argumentPath(args)
	if !ok {
		return cty.DynamicVal, nil
	}
	return f.textAt(name)
}

func (r *reading) textAt(name string) (cty.Value, error) {
	r.noteRead(name)
	content, err := r.checkout.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return cty.NilVal, err
	}
	if err == nil {
		content, err = text.Decode(content)
	}
	if err != nil {
		return cty.DynamicVal, nil //nolint:nilerr // Terragrunt may well be able to read it.
	}
	return cty.StringVal(string(content)), nil
}

func (f *file) templateFile(args []cty.Value) (cty.Value, error) {
	if len(args) != 2 {
		return cty.NilVal, errArguments
	}
	name, ok := f.argumentPath(args)
	if !ok || f.rendering[name] {
		return unknown, nil
	}
	content, err := f.textAt(name)
	written, ok := textOf(content)
	if !ok {
		return unknown, err
	}
	template, err := source.ParseTemplate(f.checkout.Show(name), []byte(written))
	if err != nil {
		return cty.NilVal, err
	}
	inner := scope{file: f}
	for key, value := range attributes(args[1]) {
		inner = inner.with(key, value)
	}
	f.rendering[name] = true
	defer delete(f.rendering, name)
	return inner.value(template), nil
}

func (f *file) readTerragruntConfig(args []cty.Value) (cty.Value, error) {
	if len(args) == 0 {
		return cty.NilVal, errArguments
	}
	name, ok := f.locate(f.dir, args[0])
	if !ok {
		return unknown, nil
	}
	if inside := f.configIn(name); inside != "" {
		name = inside
	}
	if !f.exists(name) {
		if len(args) == 2 {
			return args[1], nil
		}
		return cty.NilVal, fs.ErrNotExist
	}
	return f.configAt(name), nil
}

// readConfig is a result of read_terragrunt_config, with the files that it came from.
type readConfig struct {
	value cty.Value
	reads []string
}

// configAt evaluates a file once for all units if it can, since most read the same few.
func (r *reading) configAt(name string) cty.Value {
	if own, ok := r.configs[name]; ok {
		r.unshareable++
		return own
	}
	if stored, ok := r.sharedConfigs.Load(name); ok {
		shared := stored.(readConfig)
		r.reads = append(r.reads, shared.reads...)
		return shared.value
	}
	readsBefore := len(r.reads)
	unshareableBefore := r.unshareable
	// A file that reads itself, directly or not, finds this value.
	r.configs[name] = unknown
	loaded, err := r.load(name, path.Dir(name), false)
	if err != nil {
		r.fail(err)
		return unknown
	}
	value := loaded.value()
	r.configs[name] = value
	isSameForAll := r.unshareable == unshareableBefore && r.evaluator.Err() == nil && !r.seesOnlyTheUnit()
	// A peek does not note the conditions that it meets, so its result must not be used again.
	if isSameForAll || r.peeking {
		delete(r.configs, name)
	}
	if isSameForAll {
		reads := slices.Compact(slices.Sorted(slices.Values(r.reads[readsBefore:])))
		r.sharedConfigs.Store(name, readConfig{value: value, reads: reads})
	}
	return value
}

// readTfvars gives a tfvars file as JSON text.
func (f *file) readTfvars(args []cty.Value) (cty.Value, error) {
	if len(args) == 0 {
		return cty.NilVal, errArguments
	}
	name, ok := f.locate(f.dir, args[0])
	if !ok {
		return cty.DynamicVal, nil
	}
	f.noteRead(name)
	body, err := f.parse(name)
	if err != nil {
		return cty.NilVal, err
	}
	value := scope{file: f}.value(body)
	encoded, err := ctyjson.Marshal(value, value.Type())
	if err != nil || hasPlaceholder(value) {
		return cty.DynamicVal, nil //nolint:nilerr // Terragrunt may well be able to read it.
	}
	return cty.StringVal(string(encoded)), nil
}
