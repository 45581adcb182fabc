// Package custom runs users' own Rego as conftest would, except that it stops
// with an error wherever conftest would pass without having checked.
//
// It shares no compiler and no data with the built-in rules.
package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/loader"
	"github.com/open-policy-agent/opa/v1/version"

	"github.com/plangate/plangate/internal/text"
)

// Options say which policies to load, and how to run them.
type Options struct {
	Policies, Data []string
	// Namespaces may hold * wildcards. AllNamespaces overrides them.
	Namespaces    []string
	AllNamespaces bool
	RegoVersion   ast.RegoVersion
	// Capabilities names a file that limits the built-in functions.
	Capabilities  string
	Strict, Trace bool
	// BuiltinErrors makes an error in a built-in function an error of the check.
	BuiltinErrors bool
	// Network and Environment let policies reach those.
	Network, Environment bool
	// Timeout limits the evaluation of one plan.
	Timeout time.Duration
}

// Policies are compiled once, and are safe for concurrent use.
type Policies struct {
	options    Options
	modules    map[string]*ast.Module
	compiler   *ast.Compiler
	loaded     *loader.Result
	runtime    *ast.Term
	namespaces []namespace
	reads      reads
}

// Load compiles the policies and prepares their deny, violation and warn rules.
func Load(ctx context.Context, options Options) (*Policies, error) {
	p, err := compile(options)
	if err != nil {
		return nil, err
	}
	return p, p.prepare(ctx)
}

func compile(options Options) (*Policies, error) {
	capabilities, err := allowedBuiltins(options)
	if err != nil {
		return nil, err
	}
	modules := map[string]*ast.Module{}
	p := &Policies{options: options, modules: modules, runtime: runtimeInfo(options.Environment)}
	for _, path := range options.Policies {
		found, err := load(options, []string{path}, ".rego")
		if err != nil {
			return nil, fmt.Errorf("load policies: %w%s", err, versionHint(err, options))
		}
		if len(found.Modules) == 0 {
			return nil, fmt.Errorf("there is no .rego file in %s; if it is a volume, check that it is mounted", path)
		}
		maps.Copy(modules, found.ParsedModules())
	}
	if p.loaded, err = load(options, options.Data, ".json", ".yaml", ".yml"); err != nil {
		return nil, fmt.Errorf("load data: %w", err)
	}
	if _, taken := p.loaded.Documents[contextKey]; taken {
		return nil, errors.New("the data files define data.plangate, which is reserved; rename that key or folder")
	}
	for name, module := range modules {
		if module.Package.Path.HasPrefix(contextRef) {
			return nil, fmt.Errorf("%s: the package name plangate is reserved; rename the package", name)
		}
	}
	p.compiler = ast.NewCompiler().WithEnablePrintStatements(true).WithCapabilities(capabilities).WithStrict(options.Strict)
	if p.compiler.Compile(modules); p.compiler.Failed() {
		return nil, fmt.Errorf("compile policies: %w%s", p.compiler.Errors, networkHint(p.compiler.Errors, options))
	}
	return p, nil
}

// load refuses a file that was plainly meant to be loaded, and that OPA would
// skip for its name. It skips the hidden ..data folders of a Kubernetes volume,
// whose files are also linked from the volume's top.
func load(options Options, paths []string, extensions ...string) (*loader.Result, error) {
	var misnamed error
	result, err := loader.NewFileLoader().WithProcessAnnotation(true).WithRegoVersion(options.RegoVersion).
		Filtered(paths, func(path string, info fs.FileInfo, depth int) bool {
			extension := filepath.Ext(info.Name())
			switch {
			case depth > 0 && strings.HasPrefix(info.Name(), ".."):
				return true
			case info.IsDir() || slices.Contains(extensions, extension):
				return false
			case depth == 0 || slices.Contains(extensions, strings.ToLower(extension)):
				misnamed = fmt.Errorf("%s would be skipped; its name must end in %s, in lower case", path, strings.Join(extensions, " or "))
			}
			return true
		})
	return result, cmp.Or(err, misnamed)
}

func versionHint(err error, options Options) string {
	if options.RegoVersion == ast.RegoV1 && strings.Contains(err.Error(), "keyword is required") {
		return "\nfor policies in the old syntax, pass --rego-version v0"
	}
	return ""
}

// networkBuiltins can open a connection; a JSON schema does so through $ref.
var networkBuiltins = []string{"http.send", "net.lookup_ip_addr"}

func allowedBuiltins(options Options) (*ast.Capabilities, error) {
	capabilities := ast.CapabilitiesForThisVersion()
	if options.Capabilities != "" {
		var err error
		if capabilities, err = ast.LoadCapabilitiesFile(options.Capabilities); err != nil {
			return nil, fmt.Errorf("load capabilities: %w", err)
		}
	}
	if !options.Network {
		capabilities.AllowNet = []string{}
		capabilities.Builtins = slices.DeleteFunc(capabilities.Builtins, func(b *ast.Builtin) bool { return slices.Contains(networkBuiltins, b.Name) })
	}
	return capabilities, nil
}

func networkHint(err error, options Options) string {
	if !options.Network && slices.ContainsFunc(networkBuiltins, func(name string) bool { return strings.Contains(err.Error(), name) }) {
		return "\npolicies get no network here unless you pass --allow-network"
	}
	return ""
}

// runtimeInfo is the value of opa.runtime(). It never holds plangate's own
// variables, among which are the HMAC key and the database's password.
func runtimeInfo(withEnvironment bool) *ast.Term {
	env := ast.NewObject()
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); withEnvironment && !strings.HasPrefix(name, "PLANGATE_") {
			env.Insert(ast.StringTerm(name), ast.StringTerm(value))
		}
	}
	return ast.ObjectTerm(
		ast.Item(ast.StringTerm("env"), ast.NewTerm(env)),
		ast.Item(ast.StringTerm("version"), ast.StringTerm(version.Version)),
		ast.Item(ast.StringTerm("commit"), ast.StringTerm(version.Vcs)),
	)
}

func where(rule *ast.Rule) string {
	return text.Line(fmt.Sprintf("%s:%d", rule.Location.File, rule.Location.Row))
}
