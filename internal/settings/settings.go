// Package settings reads the operator's levels, ratchet, waivers, overrides and
// catalogue additions, and applies them to findings.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

const maxBytes = 4 << 20

// Off is the level of a rule whose findings are dropped.
const Off finding.Level = "off"

// Existing says what same-state-cluster does about a state that is already mixed.
type Existing string

// The choices. The zero value fails.
const (
	FailExisting Existing = "fail"
	WarnExisting Existing = "warn"
	// FreezeExisting warns too, unless the plan adds a workload to that state.
	FreezeExisting Existing = "freeze"
)

// Settings are immutable once read. The zero value is the defaults.
type Settings struct {
	// Waivers are in the file's order.
	Waivers []*Waiver
	// Undefined lists the rules that the file names and that are not loaded.
	Undefined []finding.Rule

	levels   map[finding.Rule]finding.Level
	existing Existing
	catalog  *catalog.Catalog

	overrides []*finding.Override

	content []byte
	digest  string
}

// Catalog returns the built-in catalogue with the file's additions.
func (s *Settings) Catalog() *catalog.Catalog {
	if s.catalog == nil {
		return catalog.Builtin()
	}
	return s.catalog
}

// Load reads a settings file.
func Load(path string, known Known) (*Settings, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, content, known)
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(text.Reader(f), maxBytes+1))
	if len(content) > maxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxBytes>>20)
	}
	return content, err
}

// file is the YAML form. Nodes keep their lines for error messages.
type file struct {
	Rules         yaml.Node         `yaml:"rules"`
	Existing      yaml.Node         `yaml:"existing"`
	Waivers       []waiverEntry     `yaml:"waivers"`
	Overrides     []overrideEntry   `yaml:"overrides"`
	ExternalRules []finding.Rule    `yaml:"external_rules"`
	Catalog       catalog.Additions `yaml:"catalog"`
}

var (
	linePrefix   = regexp.MustCompile(`^(yaml: )?(unmarshal errors:\s+)?line (\d+): `)
	unknownField = regexp.MustCompile(`field (\S+) not found in type \S+`)
	goType       = regexp.MustCompile(`cannot unmarshal !!(\w+).* into .*`)
)

// Parse reads the content of a settings file. An error starts with name:line.
func Parse(name string, content []byte, known Known) (*Settings, error) {
	s, err := parse(content, known)
	if err == nil {
		s.setContent(content)
		return s, nil
	}
	message, _, _ := strings.Cut(linePrefix.ReplaceAllString(err.Error(), "$3: "), "\n")
	if !linePrefix.MatchString(err.Error()) {
		message = " " + message
	}
	message = unknownField.ReplaceAllString(message, `there is no field "$1" here`)
	return nil, errors.New(text.Line(name + ":" + goType.ReplaceAllString(message, "a YAML $1 does not belong here")))
}

func parse(content []byte, known Known) (*Settings, error) {
	var f file
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(&f); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var second yaml.Node
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return nil, errors.Join(err, at(&second, "the settings must be one YAML document"))
	}
	known.external = f.ExternalRules

	s := &Settings{levels: map[finding.Rule]finding.Level{}}
	existing, err := level(&f.Existing, FailExisting, WarnExisting, FreezeExisting)
	if err != nil {
		return nil, err
	}
	s.existing = existing
	if err := s.readLevels(&f.Rules, known); err != nil {
		return nil, err
	}
	if err := s.readWaivers(f.Waivers, known); err != nil {
		return nil, err
	}
	s.Undefined = known.undefined(s)
	if s.overrides, err = readOverrides(f.Overrides, time.Now()); err != nil {
		return nil, err
	}
	s.catalog, err = known.extendCatalog(f.Catalog)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Settings) readLevels(rules *yaml.Node, known Known) error {
	if rules.Kind != yaml.MappingNode && !rules.IsZero() && rules.Tag != "!!null" {
		return at(rules, "rules must map each rule to fail, warn or off")
	}
	seen := map[finding.Rule]bool{}
	for pair := range slices.Chunk(rules.Content, 2) {
		rule, err := known.rule(pair[0])
		if err != nil {
			return err
		}
		if seen[rule] {
			return at(pair[0], fmt.Sprintf("the rule %s is given twice", rule))
		}
		seen[rule] = true
		chosen, err := level(pair[1], finding.Fail, finding.Warn, Off)
		if err != nil {
			return err
		}
		s.levels[rule] = chosen
	}
	return nil
}

func at(node *yaml.Node, problem string) error { return fmt.Errorf("line %d: %s", node.Line, problem) }

// scalar follows an alias.
func scalar(node *yaml.Node) string {
	if node.Alias != nil {
		node = node.Alias
	}
	if node.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(node.Value)
}

func level[T finding.Level | Existing](node *yaml.Node, allowed ...T) (T, error) {
	chosen := T(scalar(node))
	if !node.IsZero() && !slices.Contains(allowed, chosen) {
		return "", at(node, fmt.Sprintf("%q is not a level; use one of %v", chosen, allowed))
	}
	return chosen, nil
}

// extendCatalog refuses entries that could never match, or whose HCL is broken.
func (k Known) extendCatalog(additions catalog.Additions) (*catalog.Catalog, error) {
	for i, module := range additions.Modules {
		if err := k.CheckStub(module); err != nil {
			return nil, fmt.Errorf("catalog module %d: %w", i+1, err)
		}
	}
	return catalog.Builtin().With(additions)
}
