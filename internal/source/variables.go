package source

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
)

// Values gives root variables their values, as one --var or --var-file does.
type Values struct {
	file model.Object
	// name and text are those of a --var, whose meaning depends on the
	// variable's type.
	name, text string
}

// Var reads NAME=VALUE.
func Var(assignment string) (Values, error) {
	name, text, ok := strings.Cut(assignment, "=")
	if !ok || name == "" {
		return Values{}, errors.New("a variable must be given as NAME=VALUE")
	}
	return Values{name: name, text: text}, nil
}

// VarFile reads a tfvars file that the operator names, wherever it is.
func VarFile(name string) (Values, error) {
	content, err := os.ReadFile(name)
	if err != nil {
		return Values{}, err
	}
	return varFile(name, content)
}

func varFile(name string, content []byte) (Values, error) {
	body, err := parse(name, content)
	if err != nil {
		return Values{}, err
	}
	file, err := arguments(name, body, strings.HasSuffix(name, ".json"))
	return Values{file: file}, err
}

// tfvars lists the files that Terraform loads by itself, in its order.
func (r *Reader) tfvars(dir string) []string {
	names, _ := r.tree.store.list(dir)
	var plain, auto []string
	for _, name := range names {
		if bare := strings.TrimSuffix(name, ".json"); bare == "terraform.tfvars" {
			plain = append(plain, path.Join(dir, name))
		} else if strings.HasSuffix(bare, ".auto.tfvars") {
			auto = append(auto, path.Join(dir, name))
		}
	}
	return slices.Concat(plain, auto)
}

func (r *Reader) variables(dir string, module *model.Module, given []Values) (map[string]model.Expr, error) {
	var all []Values
	for _, name := range r.tfvars(dir) {
		content, err := r.tree.ReadFile(name)
		if err != nil {
			return nil, failure(finding.Position{File: r.tree.Show(name)}, err)
		}
		values, err := varFile(r.tree.Show(name), content)
		if err != nil {
			return nil, err
		}
		all = append(all, values)
	}
	variables := map[string]model.Expr{}
	for _, values := range append(all, given...) {
		maps.Copy(variables, values.file)
		declared := module.Variables[values.name]
		switch {
		case declared == nil:
		case declared.Type == cty.NilType || declared.Type.IsPrimitiveType():
			variables[values.name] = model.Constant(cty.StringVal(values.text))
		default:
			expr, ok := expression(values.text)
			if !ok {
				return nil, fmt.Errorf("the value of --var %s is not valid HCL", values.name)
			}
			variables[values.name] = eval.Meter(expr)
		}
	}
	return variables, nil
}

const lockFile = ".terraform.lock.hcl"

// locked returns the lock file's versions, or none if there is no such file.
func (r *Reader) locked(dir string) (map[string]string, error) {
	name := path.Join(dir, lockFile)
	content, err := r.tree.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, failure(finding.Position{File: r.tree.Show(name)}, err)
	}
	entries, err := parseBlocks(r.tree.Show(name), content)
	versions := map[string]string{}
	for _, entry := range entries {
		if entry.kind == "provider" {
			versions[model.ParseProviderSource(entry.labels[0]).Type] = literal(entry.body["version"])
		}
	}
	return versions, err
}
