package rules

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/plangate/plangate/internal/parallel"
	"github.com/plangate/plangate/policies"
)

// idleStages are the compiler's stages that only look for mistakes, or that serve a
// feature that the built-in rules do not use. They would double the time to compile.
// A test runs them, and shows that they find nothing and change nothing.
var idleStages = []ast.StageID{
	ast.StageCheckUnusedImports,
	ast.StageCheckKeywordOverrides,
	ast.StageCheckDuplicateImports,
	ast.StageCheckVoidCalls,
	ast.StageCheckRuleConflicts,
	ast.StageCheckUndefinedFuncs,
	ast.StageCheckSafetyRuleHeads,
	ast.StageCheckSafetyRuleBodies,
	ast.StageSetGraph,
	ast.StageCheckRecursion,
	ast.StageCheckTypes,
	ast.StageRewriteTemplateStrings,
	ast.StageRewritePrintCalls,
	ast.StageParseMetadataBlocks,
	ast.StageRewriteRegoMetadataCalls,
	ast.StageRewriteWithValues,
	ast.StageBuildComprehensionIndices,
}

var (
	capabilities = sync.OnceValue(func() *ast.Capabilities { return ast.CapabilitiesForThisVersion() })
	parsed       = sync.OnceValues(parseAll)
	compiled     = sync.OnceValues(prepareQuery)
)

// Prepare gets the rules ready ahead of Evaluate, which reports any error. It parses
// them on all cores. Compiling can use only one, so it goes on beside the caller's work.
func Prepare() {
	_, _ = parsed()
	go compiled() //nolint:errcheck // As above.
}

func prepareQuery() (rego.PreparedEvalQuery, error) {
	compiler, err := compile(idleStages)
	if err != nil {
		return rego.PreparedEvalQuery{}, err
	}
	return rego.New(
		rego.Compiler(compiler),
		rego.Capabilities(capabilities()),
		rego.Query("data.plangate.main.violations"),
		rego.StrictBuiltinErrors(true),
	).PrepareForEval(context.Background())
}

func compile(skipped []ast.StageID) (*ast.Compiler, error) {
	modules, err := parsed()
	if err != nil {
		return nil, err
	}
	compiler := ast.NewCompiler().WithCapabilities(capabilities()).WithSkipStages(skipped...)
	compiler.Compile(modules)
	if compiler.Failed() {
		return nil, compiler.Errors
	}
	return compiler, nil
}

// file is one file of built-in Rego, and the outcome of parsing it.
type file struct {
	name   string
	module *ast.Module
	err    error
}

func (f *file) parse() {
	var content []byte
	content, f.err = policies.Rules.ReadFile(f.name)
	if f.err == nil {
		f.module, f.err = ast.ParseModuleWithOpts(f.name, string(content), ast.ParserOptions{Capabilities: capabilities()})
	}
}

func parseAll() (map[string]*ast.Module, error) {
	var files []*file
	err := fs.WalkDir(policies.Rules, ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".rego") && !strings.HasSuffix(name, "_test.rego") {
			files = append(files, &file{name: name})
		}
		return err
	})
	parallel.Each(files, (*file).parse)
	modules := map[string]*ast.Module{}
	for _, f := range files {
		modules[f.name] = f.module
		err = errors.Join(err, f.err)
	}
	return modules, err
}
