package rules

import (
	"fmt"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/policies"
)

// Help describes every rule, failing ones first. Callers must not change it.
var Help = sync.OnceValues(func() ([]finding.Help, error) {
	var file struct{ Levels []finding.Help }
	levels, err := policies.Rules.ReadFile("levels.yaml")
	if err == nil {
		err = yaml.Unmarshal(levels, &file)
	}
	for i := 0; i < len(file.Levels) && err == nil; i++ {
		err = describe(&file.Levels[i])
	}
	return file.Levels, err
})

// describe parses a rule's file only as far as its package, where the metadata is.
func describe(help *finding.Help) error {
	name := strings.ReplaceAll(string(help.Rule), "-", "_")
	content, err := policies.Rules.ReadFile("rules/" + name + "/" + name + ".rego")
	if err != nil {
		return err
	}
	declaration := "\npackage plangate.rules." + name + "\n"
	metadata, _, found := strings.Cut(strings.ReplaceAll(string(content), "\r\n", "\n"), declaration)
	module, err := ast.ParseModuleWithOpts(name, metadata+declaration, ast.ParserOptions{ProcessAnnotation: true, Capabilities: capabilities()})
	if !found || err != nil || len(module.Annotations) == 0 {
		return fmt.Errorf("rule %s has no package of its name with metadata", help.Rule)
	}
	help.Title = module.Annotations[0].Title
	help.Impact, _ = module.Annotations[0].Custom["impact"].(string)
	help.Fix, _ = module.Annotations[0].Custom["fix"].(string)
	return nil
}
