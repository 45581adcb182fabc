package terragrunt

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

var errArguments = errors.New("unsuitable arguments")

// function returns one of Terragrunt's own functions, or one of Terraform's that depends on
// where the file is. The evaluator has Terraform's others, and takes any further one to be unknown.
func (f *file) function(name string) eval.Function {
	switch name {
	case "get_terragrunt_dir":
		return constant(f.absolute(f.dir))
	case "get_original_terragrunt_dir":
		return constant(f.absolute(f.unit))
	case "get_repo_root":
		return f.inWorkTree(f.absolute("."))
	case "get_path_from_repo_root":
		return f.inWorkTree(f.dir)
	case "get_path_to_repo_root":
		return f.inWorkTree(tree.Relative(f.dir, "."))
	case "get_parent_terragrunt_dir":
		return f.ofInclude(f.absolute)
	case "path_relative_to_include":
		return f.ofInclude(func(dir string) string { return tree.Relative(dir, f.dir) })
	case "path_relative_from_include":
		return f.ofInclude(func(dir string) string { return tree.Relative(f.dir, dir) })
	case "find_in_parent_folders":
		return f.findInParentFolders
	case "get_env":
		return taking(1, f.getEnv)
	case "run_cmd":
		return runCommand
	case "sops_decrypt_file":
		return taking(1, unreadFile)
	case "read_terragrunt_config":
		return taking(1, f.readConfig)
	case "read_tfvars_file":
		return taking(1, f.readTfvars)
	case "mark_as_read":
		return taking(1, func(args []*eval.Term) (model.Expr, error) { return args[0], nil })
	case "deep_merge":
		return f.deepMerge
	case "file":
		return taking(1, f.readText)
	case "fileexists":
		return taking(1, f.fileExists)
	case "templatefile":
		return taking(2, f.templateFile)
	case "abspath", "pathexpand":
		return taking(1, onlyIfAbsolute)
	}
	return nil
}

func taking(least int, function eval.Function) eval.Function {
	return func(args []*eval.Term) (model.Expr, error) {
		if len(args) < least {
			return nil, errArguments
		}
		return function(args)
	}
}

func literal(value string) model.Expr { return model.Constant(cty.StringVal(value)) }

func constant(value string) eval.Function {
	return func([]*eval.Term) (model.Expr, error) { return literal(value), nil }
}

// onlyIfAbsolute leaves unknown what depends on the runner's home or working directory.
func onlyIfAbsolute(args []*eval.Term) (model.Expr, error) {
	if name, _ := args[0].Text(); filepath.IsAbs(name) {
		return literal(path.Clean(name)), nil
	}
	return unknown, nil
}

// getEnv is unknown even with a default, because the runner may set the variable.
func (f *file) getEnv(args []*eval.Term) (model.Expr, error) {
	if f.runner == withoutVariables && len(args) == 2 {
		return args[1], nil
	}
	return eval.Unknown(eval.Variable, "get_env("+strconv.Quote(args[0].Sketch())+")"), nil
}

func unreadFile(args []*eval.Term) (model.Expr, error) {
	return eval.Unknown(eval.File, args[0].Sketch()), nil
}

func runCommand(args []*eval.Term) (model.Expr, error) {
	return eval.Unknown(eval.Command, strings.Join(sketches(args), " ")), nil
}

func sketches(terms []*eval.Term) []string {
	words := make([]string, len(terms))
	for i, term := range terms {
		words[i] = term.Sketch()
	}
	return words
}

func (f *file) deepMerge(args []*eval.Term) (model.Expr, error) {
	all := f.Term(model.Object{})
	for _, arg := range args {
		all = eval.Merged(all, arg, true)
	}
	return all, nil
}

// inWorkTree gives a value that holds only if the checkout's top is the repository's.
func (f *file) inWorkTree(value string) eval.Function {
	if f.seesOnlyTheUnit() {
		return func([]*eval.Term) (model.Expr, error) { return unknown, nil }
	}
	return constant(value)
}

// ofInclude makes a function of the folder of the include that its argument names.
func (f *file) ofInclude(result func(dir string) string) eval.Function {
	return func(args []*eval.Term) (model.Expr, error) {
		if f.isIncluded {
			return literal(result(path.Dir(f.name))), nil
		}
		if len(f.included) == 0 {
			return literal(result(f.dir)), nil
		}
		for _, include := range f.included {
			isMeant := len(f.included) == 1 || slices.Contains(sketches(args), include.label)
			if isMeant && include.path != "" {
				return literal(result(path.Dir(include.path))), nil
			}
		}
		return unknown, nil
	}
}

func (f *file) findInParentFolders(args []*eval.Term) (model.Expr, error) {
	names := configNames
	if len(args) > 0 {
		name, isKnown := args[0].Text()
		if !isKnown {
			return unknown, nil
		}
		names = []string{name}
	}
	for dir := f.dir; dir != "."; {
		dir = path.Dir(dir)
		for _, name := range names {
			if candidate := path.Join(dir, name); f.noteRead(candidate) {
				return literal(f.absolute(candidate)), nil
			}
		}
	}
	switch {
	case f.seesOnlyTheUnit():
		// The scan started inside the unit, and cannot see what is above it.
		return unknown, nil
	case len(args) == 2:
		return args[1], nil
	case f.isSurelyAbsent(names[0]):
		return nil, fs.ErrNotExist
	}
	return unknown, nil
}

// isSurelyAbsent reports whether a file that the repository lacks is missing in a run too. That holds
// for code. Any other file is unknown, since the runner may write or decrypt it.
func (r *reading) isSurelyAbsent(name string) bool {
	isCode := source.IsConfigFile(name) || path.Ext(strings.TrimSuffix(name, ".json")) == ".hcl"
	return isCode || r.runner != anyRunner
}

func (f *file) fileExists(args []*eval.Term) (model.Expr, error) {
	name, ok := f.locate(path.Dir(f.name), args[0])
	switch {
	case ok && f.noteRead(name):
		return model.Constant(cty.True), nil
	case ok && f.isSurelyAbsent(name):
		return model.Constant(cty.False), nil
	}
	return eval.Unknown(eval.Opaque, "fileexists "+args[0].Sketch()), nil
}

func (f *file) readText(args []*eval.Term) (model.Expr, error) {
	if name, ok := f.locate(path.Dir(f.name), args[0]); ok {
		content, err := f.textAt(name)
		if err == nil {
			return content, nil
		}
		if errors.Is(err, fs.ErrNotExist) && f.runner != anyRunner {
			return nil, err
		}
	}
	return unreadFile(args)
}

// textAt returns a file's content, with its lines for a range.
func (r *reading) textAt(name string) (*hclsyntax.LiteralValueExpr, error) {
	original, shown := r.open(name)
	return once(&r.texts, original, func() (*hclsyntax.LiteralValueExpr, error) {
		content, err := r.files.ReadFile(name)
		if err == nil {
			content, err = text.Decode(content)
		}
		end := hcl.Pos{Line: strings.Count(string(content), "\n") + 1, Byte: len(content)}
		lines := hcl.Range{Filename: shown, Start: hcl.InitialPos, End: end}
		return &hclsyntax.LiteralValueExpr{Val: cty.StringVal(string(content)), SrcRange: lines}, err
	})
}

func (f *file) templateFile(args []*eval.Term) (model.Expr, error) {
	// A template may render itself.
	const deepest = 8
	name, ok := f.locate(path.Dir(f.name), args[0])
	if !ok || f.templateDepth == deepest {
		return nil, nil
	}
	content, err := f.textAt(name)
	if err != nil {
		return nil, nil //nolint:nilerr // The runner may have the file.
	}
	template, err := once(&f.templates, f.original(name), func() (model.Expr, error) {
		return source.ParseTemplate(content.SrcRange.Filename, []byte(content.Val.AsString()))
	})
	if err != nil {
		return nil, err
	}
	variables := model.Object{}
	for _, traversal := range template.Variables() {
		if name := traversal.RootName(); variables[name] == nil {
			if given := args[1].At(addr.Step(name)); given != nil {
				variables[name] = given
			}
		}
	}
	inner := *f
	inner.templateDepth++
	return f.evaluator.File(variables, inner.function).Term(template), nil
}

func (f *file) readConfig(args []*eval.Term) (model.Expr, error) {
	name, ok := f.locate(f.dir, args[0])
	if !ok {
		return eval.Unknown(eval.Opaque, "read_terragrunt_config "+args[0].Sketch()), nil
	}
	if inside := configIn(f.files, name); inside != "" {
		name = inside
	}
	switch {
	case f.configs[name] != nil:
	case f.noteRead(name):
		// A file that reads itself, directly or not, finds this value.
		f.configs[name] = unknown
		read, err := f.load(name, path.Dir(name), nil)
		f.fail(err)
		f.configs[name] = f.Term(read.exposed())
	case len(args) == 2:
		return args[1], nil
	default:
		return nil, fs.ErrNotExist
	}
	return f.configs[name], nil
}

// readTfvars gives a tfvars file as JSON text.
func (f *file) readTfvars(args []*eval.Term) (model.Expr, error) {
	if name, ok := f.locate(f.dir, args[0]); ok {
		if body, err := f.parse(name); err == nil {
			return f.evaluator.Apply("jsonencode", f.term(body)), nil
		}
	}
	return unreadFile(args)
}
