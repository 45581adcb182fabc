// Package settings reads the operator's levels, ratchet, waivers, overrides, advisory
// list and catalogue additions, and applies them to findings.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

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
	// Overrides are in the file's order, whether or not they are in force.
	Overrides []*finding.Override
	// Advisory holds patterns of the workspaces in which the built-in rules stop nothing.
	Advisory []string
	// Contact says whom to ask about a failure. It may be empty.
	Contact string

	levels   map[finding.Rule]finding.Level
	existing Existing
	catalog  *catalog.Catalog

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
	Advisory      yaml.Node         `yaml:"advisory"`
	Contact       yaml.Node         `yaml:"contact"`
	Waivers       []waiverEntry     `yaml:"waivers"`
	Overrides     []overrideEntry   `yaml:"overrides"`
	ExternalRules []finding.Rule    `yaml:"external_rules"`
	Catalog       catalog.Additions `yaml:"catalog"`
}

// Parse reads the content of a settings file. Its error is a Faults, and starts with name:line.
func Parse(name string, content []byte, known Known) (*Settings, error) {
	s, err := parse(content, known)
	if err != nil {
		return nil, faultsIn(name, err)
	}
	s.setContent(content)
	return s, nil
}

// parse goes on after a mistake, so that one reading shows them all.
func parse(content []byte, known Known) (*Settings, error) {
	var f file
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	err := decoder.Decode(&f)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if _, isWellFormed := errors.AsType[*yaml.TypeError](err); err != nil && !isWellFormed {
		return nil, text.ExplainYAML(err)
	}
	known.external = f.ExternalRules

	s := &Settings{levels: map[finding.Rule]finding.Level{}}
	err = errors.Join(err,
		expectEnd(decoder),
		s.readExisting(&f.Existing),
		s.readLevels(&f.Rules, known),
		s.readAdvisory(&f.Advisory),
		s.readContact(&f.Contact),
		s.readWaivers(f.Waivers, known),
		s.readOverrides(f.Overrides),
		s.readCatalog(f.Catalog, known),
	)
	s.Undefined = known.undefined(s)
	return s, err
}

func expectEnd(decoder *yaml.Decoder) error {
	var second yaml.Node
	switch err := decoder.Decode(&second); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil || isEmpty(second.Content[0]):
		return err
	}
	return at(&second, "the settings must be one YAML document")
}

func (s *Settings) readExisting(node *yaml.Node) (err error) {
	s.existing, err = level(node, FailExisting, WarnExisting, FreezeExisting)
	return err
}

func (s *Settings) readContact(node *yaml.Node) error {
	s.Contact = strings.Join(strings.Fields(scalar(node)), " ")
	if s.Contact == "" && !node.IsZero() {
		return at(node, `contact must be one line of text; YAML needs quotes around one such as "#platform-help"`)
	}
	return nil
}

func (s *Settings) readLevels(rules *yaml.Node, known Known) error {
	if rules.Kind != yaml.MappingNode && !isEmpty(rules) {
		return at(rules, "rules must map each rule to fail, warn or off")
	}
	var errs []error
	for pair := range slices.Chunk(rules.Content, 2) {
		rule, ruleErr := known.rule(pair[0])
		if _, isRepeated := s.levels[rule]; isRepeated && ruleErr == nil {
			ruleErr = at(pair[0], fmt.Sprintf("the rule %s is given twice", rule))
		}
		chosen, levelErr := level(pair[1], finding.Fail, finding.Warn, Off)
		s.levels[rule] = chosen
		errs = append(errs, ruleErr, levelErr)
	}
	return errors.Join(errs...)
}

func isEmpty(node *yaml.Node) bool { return node.IsZero() || node.Tag == "!!null" }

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

// readCatalog refuses entries that could never match, or whose HCL is broken.
func (s *Settings) readCatalog(additions catalog.Additions, known Known) (err error) {
	var errs []error
	for i, module := range additions.Modules {
		if err := known.CheckStub(module); err != nil {
			errs = append(errs, fmt.Errorf("catalog module %d: %w", i+1, err))
		}
	}
	s.catalog, err = catalog.Builtin().With(additions)
	return errors.Join(append(errs, err)...)
}
