package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
)

// Values gives root variables their values, as one --var or --var-file does.
type Values struct {
	file model.Object
	// unknown is set for what may give any variable a value, such as a file that the runner decrypts.
	unknown bool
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

// VarFrom is a --var whose value only a run could tell.
func VarFrom(name string, value model.Expr) Values { return Values{file: model.Object{name: value}} }

// UnknownValues is a tfvars file or a flag that cannot be seen at all.
func UnknownValues() Values { return Values{unknown: true} }

// IsUnknown reports whether the values could not be seen.
func (v Values) IsUnknown() bool { return v.unknown }

// Names lists what a file sets, in no order.
func (v Values) Names() []string { return slices.Collect(maps.Keys(v.file)) }

// SetsAny reports whether a file may set one of the variables.
func (v Values) SetsAny(variables map[string]bool) bool {
	for name := range variables {
		if v.unknown || v.file[name] != nil {
			return true
		}
	}
	return false
}

// IsVarFile reports whether a file has the name of a tfvars file, in either syntax.
func IsVarFile(name string) bool { return path.Ext(strings.TrimSuffix(name, ".json")) == ".tfvars" }

// IsLoadedVarFile reports whether Terraform loads a root's file of this name without being told to.
func IsLoadedVarFile(name string) bool {
	bare := strings.TrimSuffix(path.Base(name), ".json")
	return bare == "terraform.tfvars" || strings.HasSuffix(bare, ".auto.tfvars")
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
	if isEncrypted(content) {
		return UnknownValues(), nil
	}
	body, err := parse(name, content)
	if err != nil {
		return Values{}, err
	}
	file, err := arguments(name, body, strings.HasSuffix(name, ".json"))
	return Values{file: file}, err
}

const gitCryptHeader = "\x00GITCRYPT\x00"

// encryptedHeaders start the files that git-crypt, Ansible Vault, age, GnuPG, OpenSSL and Strongbox write.
var encryptedHeaders = []string{
	gitCryptHeader, "$ANSIBLE_VAULT;", "age-encryption.org/", "-----BEGIN AGE ENCRYPTED FILE", "-----BEGIN PGP MESSAGE",
	"Salted__", "U2FsdGVkX1", "# STRONGBOX ENCRYPTED",
}

func isEncrypted(content []byte) bool {
	// SOPS writes JSON, with its own key beside the encrypted values.
	bySOPS := bytes.Contains(content, []byte(`"sops"`)) && bytes.Contains(content, []byte("ENC[AES256_GCM,"))
	return bySOPS || slices.ContainsFunc(encryptedHeaders, func(header string) bool {
		return bytes.HasPrefix(content, []byte(header))
	})
}

// LoadedVarFiles lists the files that Terraform loads by itself, in its order.
func (r *Reader) LoadedVarFiles(dir string) []string {
	names, _ := r.tree.Names(dir)
	var plain, auto []string
	for _, name := range names {
		switch {
		case !IsLoadedVarFile(name):
		case strings.HasPrefix(name, "terraform.tfvars"):
			plain = append(plain, path.Join(dir, name))
		default:
			auto = append(auto, path.Join(dir, name))
		}
	}
	return slices.Concat(plain, auto)
}

// setVariables gives the root's variables their values, in Terraform's order.
func (r *Reader) setVariables(root *model.Root, dir string, given []Values) error {
	root.Variables = map[string]model.Expr{}
	for _, name := range r.LoadedVarFiles(dir) {
		content, err := r.tree.ReadFile(name)
		if err != nil {
			return failure(finding.Position{File: r.tree.Show(name)}, err)
		}
		values, err := varFile(r.tree.Show(name), content)
		if err != nil {
			return err
		}
		values.setFile(root)
	}
	for _, values := range given {
		values.setFile(root)
		if err := values.setFlag(root); err != nil {
			return err
		}
	}
	return nil
}

func (v Values) setFile(root *model.Root) {
	if v.unknown {
		// It may replace any value that came before it.
		clear(root.Variables)
		root.VariablesUnknown = true
	}
	maps.Copy(root.Variables, v.file)
}

// setFlag takes the text of a --var as it is for a primitive type, and as HCL for any other.
func (v Values) setFlag(root *model.Root) error {
	declared := root.Module.Variables[v.name]
	switch {
	case declared == nil:
	case declared.Type == cty.NilType || declared.Type.IsPrimitiveType():
		root.Variables[v.name] = model.Constant(cty.StringVal(v.text))
	default:
		expr, ok := expression(v.text)
		if !ok {
			return fmt.Errorf("the value of --var %s is not valid HCL", v.name)
		}
		root.Variables[v.name] = eval.Meter(expr)
	}
	return nil
}

const lockFile = ".terraform.lock.hcl"

// locked returns the lock file's versions, or none if there is no such file.
func (r *Reader) locked(dir string) (map[addr.ProviderSource]string, error) {
	name := path.Join(dir, lockFile)
	content, err := r.tree.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, failure(finding.Position{File: r.tree.Show(name)}, err)
	}
	entries, err := parseBlocks(r.tree.Show(name), content)
	versions := map[addr.ProviderSource]string{}
	for _, entry := range entries {
		if entry.kind == "provider" {
			versions[addr.ParseProviderSource(entry.labels[0])] = literal(entry.body["version"])
		}
	}
	return versions, err
}
