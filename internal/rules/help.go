package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/policies"
)

// metadata is the METADATA comment at the top of a rule's file.
type metadata struct {
	rule   finding.Rule
	Title  string `yaml:"title"`
	Custom struct {
		Level finding.Level `yaml:"level"`
		// Rank orders the rules of one level. A rule without one comes last.
		Rank         int    `yaml:"rank"`
		NeedsPlan    bool   `yaml:"needs_plan"`
		WrongCluster bool   `yaml:"wrong_cluster"`
		Impact       string `yaml:"impact"`
		Fix          string `yaml:"fix"`
	} `yaml:"custom"`
}

// Help describes every rule, failing ones first. Callers must not change it.
var Help = sync.OnceValues(func() ([]finding.Help, error) {
	folders, err := policies.Rules.ReadDir("rules")
	if err != nil {
		return nil, err
	}
	all := make([]metadata, len(folders))
	for i, folder := range folders {
		all[i], err = readMetadata(folder.Name())
		if err != nil {
			return nil, fmt.Errorf("built-in rule %s: %w", folder.Name(), err)
		}
	}
	slices.SortStableFunc(all, func(a, b metadata) int {
		return cmp.Or(cmp.Compare(a.Custom.Level, b.Custom.Level), cmp.Compare(a.Custom.Rank, b.Custom.Rank))
	})
	help := make([]finding.Help, len(all))
	for i, m := range all {
		help[i] = finding.Help{
			Rule:         m.rule,
			Level:        m.Custom.Level,
			Title:        m.Title,
			Impact:       m.Custom.Impact,
			Fix:          m.Custom.Fix,
			NeedsPlan:    m.Custom.NeedsPlan,
			WrongCluster: m.Custom.WrongCluster,
		}
	}
	return help, nil
})

// readMetadata reads the comment as YAML, which spares parsing the Rego below it.
func readMetadata(name string) (metadata, error) {
	m := metadata{rule: finding.Rule(strings.ReplaceAll(name, "_", "-"))}
	m.Custom.Rank = math.MaxInt
	content, err := policies.Rules.ReadFile("rules/" + name + "/" + name + ".rego")
	if err != nil {
		return m, err
	}
	comment, _, found := strings.Cut(string(content), "\npackage plangate.rules."+name)
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(comment, "\n#", "\n")), &m); err != nil {
		return m, err
	}
	if !found || (m.Custom.Level != finding.Fail && m.Custom.Level != finding.Warn) {
		return m, fmt.Errorf("its file needs metadata with a level, and then the package plangate.rules.%s", name)
	}
	return m, nil
}
