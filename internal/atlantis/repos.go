// Package atlantis knows how an Atlantis server is configured and how it calls a
// policy check, and keeps the record of which plans were checked.
//
// It judges nothing. The doctor package says whether a configuration is sound.
package atlantis

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/text"
)

// DefaultWorkflow exists in every configuration, and may be defined again.
const DefaultWorkflow = "default"

// Config is the part of a server-side repos.yaml that bears on policy checks.
type Config struct {
	// Name is the file's, or that of the flag which gave the content.
	Name      string              `yaml:"-"`
	Entries   []Entry             `yaml:"repos"`
	Workflows map[string]Workflow `yaml:"workflows"`
	Policies  struct {
		ConftestVersion string      `yaml:"conftest_version"`
		Sets            []PolicySet `yaml:"policy_sets"`
	} `yaml:"policies"`
	ExternalStores struct {
		PlanStore struct{ Type string } `yaml:"plan_store"`
	} `yaml:"external_stores"`
}

// PolicySet is a folder of policies.
type PolicySet struct{ Name, Path, Source string }

// Entry is one item of repos. A nil field leaves what earlier entries said.
type Entry struct {
	ID                   string   `yaml:"id"`
	Workflow             *string  `yaml:"workflow"`
	AllowedOverrides     []string `yaml:"allowed_overrides"`
	AllowedWorkflows     []string `yaml:"allowed_workflows"`
	AllowCustomWorkflows *bool    `yaml:"allow_custom_workflows"`
	PolicyCheck          *bool    `yaml:"policy_check"`
	CustomPolicyCheck    *bool    `yaml:"custom_policy_check"`

	Line int `yaml:"-"`
	// pattern is nil for an exact ID.
	pattern *regexp.Regexp
}

// UnmarshalYAML keeps the entry's line, and compiles an ID that is between slashes.
func (e *Entry) UnmarshalYAML(node *yaml.Node) (err error) {
	type fields Entry
	if err := node.Decode((*fields)(e)); err != nil {
		return err
	}
	e.Line = node.Line
	if e.ID == "" {
		return fmt.Errorf("line %d: an entry needs an id", e.Line)
	}
	if len(e.ID) > 1 && strings.HasPrefix(e.ID, "/") && strings.HasSuffix(e.ID, "/") {
		e.pattern, err = regexp.Compile(e.ID[1 : len(e.ID)-1])
	}
	return err
}

// Matches reports whether the entry is for the repository, such as github.com/acme/infra.
func (e *Entry) Matches(id string) bool {
	if e.pattern == nil {
		return e.ID == id
	}
	return e.pattern.MatchString(id)
}

// LoadConfig reads a repos.yaml.
func LoadConfig(name string) (*Config, error) {
	content, err := os.ReadFile(name)
	if err == nil {
		content, err = text.Decode(content)
	}
	if err != nil {
		return nil, err
	}
	return ParseConfig(name, content)
}

// ParseConfig reads YAML or JSON. It refuses a workflow that is not defined, as Atlantis does.
func ParseConfig(name string, content []byte) (*Config, error) {
	c := &Config{Name: name}
	if err := yaml.Unmarshal(content, c); err != nil {
		return nil, fmt.Errorf("%s: %w", name, text.ExplainYAML(err))
	}
	for _, entry := range c.Entries {
		named := slices.Clip(entry.AllowedWorkflows)
		if entry.Workflow != nil {
			named = append(named, *entry.Workflow)
		}
		for _, workflow := range named {
			if !slices.Contains(c.workflowNames(), workflow) {
				return nil, fmt.Errorf("%s:%d: the workflow %q is not defined", name, entry.Line, workflow)
			}
		}
	}
	return c, nil
}

func (c *Config) workflowNames() []string {
	names := append(slices.Collect(maps.Keys(c.Workflows)), DefaultWorkflow)
	slices.Sort(names)
	return slices.Compact(names)
}

// LocalSets returns the policy sets that the policy_check step runs. It skips the others silently.
func (c *Config) LocalSets() []PolicySet {
	return slices.DeleteFunc(slices.Clone(c.Policies.Sets), func(set PolicySet) bool { return set.Source != "local" })
}

// Setting is a value, with the line of the entry that gave it. That is zero for a default.
type Setting[T bool | string | []string] struct {
	Value T
	Line  int
}

func (s *Setting[T]) take(value *T, line int) {
	if value != nil {
		*s = Setting[T]{Value: *value, Line: line}
	}
}

// Repo is what holds for one repository.
type Repo struct {
	Workflow                           Setting[string]
	AllowedOverrides, AllowedWorkflows Setting[[]string]
	AllowCustomWorkflows               Setting[bool]
	PolicyCheck, CustomPolicyCheck     Setting[bool]
}

// Resolve gives each key the value from the last entry that matches and sets it. It
// assumes a server with policy checks enabled. An entry's branch only picks the
// pull requests that Atlantis answers, and has no part in this.
func (c *Config) Resolve(id string) Repo {
	repo := Repo{Workflow: Setting[string]{Value: DefaultWorkflow}, PolicyCheck: Setting[bool]{Value: true}}
	for _, e := range c.Entries {
		if !e.Matches(id) {
			continue
		}
		repo.Workflow.take(e.Workflow, e.Line)
		repo.AllowCustomWorkflows.take(e.AllowCustomWorkflows, e.Line)
		repo.PolicyCheck.take(e.PolicyCheck, e.Line)
		repo.CustomPolicyCheck.take(e.CustomPolicyCheck, e.Line)
		if e.AllowedOverrides != nil {
			repo.AllowedOverrides.take(&e.AllowedOverrides, e.Line)
		}
		if e.AllowedWorkflows != nil {
			repo.AllowedWorkflows.take(&e.AllowedWorkflows, e.Line)
		}
	}
	return repo
}

// MayOverride reports whether a pull request's atlantis.yaml may set the key.
func (r Repo) MayOverride(key string) bool { return slices.Contains(r.AllowedOverrides.Value, key) }

// Alternatives returns the server's other workflows that a pull request may pick.
func (c *Config) Alternatives(repo Repo) []string {
	if !repo.MayOverride("workflow") {
		return nil
	}
	names := slices.Clone(repo.AllowedWorkflows.Value)
	if len(names) == 0 {
		names = c.workflowNames()
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == repo.Workflow.Value })
}
