// Package custom runs users' own Rego as conftest would, except that it stops
// with an error wherever conftest would pass without having checked.
//
// It shares no compiler and no data with the built-in rules.
package custom

import (
	"errors"
	"fmt"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// Options say which policies to load, and how to run them.
type Options struct {
	// Policies are folders, Rego files and OPA bundles.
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
	// NoPlan says that the policies are for other files, which may have a run key.
	NoPlan bool
	// Reserved holds the built-in rules' names, which no ID may take.
	Reserved []finding.Rule
	// Snapshot, unless nil, is loaded in the place of the files.
	Snapshot *Snapshot
}

// Policies are compiled once, and are safe for concurrent use.
type Policies struct {
	options Options
	*files
	compiler *ast.Compiler
	store    storage.Store
	runtime  *ast.Term
	// packages holds every package, and namespaces those that a check evaluates.
	packages, namespaces []*namespace
	input                planInput
	notices              []string
}

// Load compiles the policies and prepares their deny, violation and warn rules.
func Load(options Options) (*Policies, error) {
	p, err := compile(options)
	if err != nil {
		return nil, err
	}
	if err := p.prepare(); err != nil {
		return nil, err
	}
	return p, nil
}

func compile(options Options) (*Policies, error) {
	loaded, err := loadFiles(options)
	if err != nil {
		return nil, err
	}
	capabilities, err := allowedBuiltins(loaded.capabilities, options)
	if err != nil {
		return nil, err
	}
	if _, taken := loaded.data[contextKey]; taken {
		return nil, errors.New("the data files define data.plangate, which is reserved; rename that key or folder")
	}
	for name, module := range loaded.modules {
		if module.Package.Path.HasPrefix(contextRef) {
			return nil, fmt.Errorf("%s: the package name plangate is reserved; rename the package", name)
		}
	}
	compiler := ast.NewCompiler().WithEnablePrintStatements(true).WithCapabilities(capabilities).WithStrict(options.Strict)
	compiler.Compile(loaded.modules)
	if compiler.Failed() {
		return nil, fmt.Errorf("compile policies: %w%s", compiler.Errors, networkHint(compiler.Errors, options))
	}
	p := &Policies{
		options:  options,
		files:    loaded,
		compiler: compiler,
		store:    inmem.NewFromObjectWithOpts(loaded.data, inmem.OptReturnASTValuesOnRead(true)),
		runtime:  runtimeInfo(options.Environment),
		packages: packagesOf(compiler),
	}
	p.namespaces, err = p.selected()
	return p, err
}

func where(rule *ast.Rule) string {
	return text.Line(fmt.Sprintf("%s:%d", rule.Location.File, rule.Location.Row))
}
