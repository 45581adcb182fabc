package backend

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/source"
)

// DefaultWorkspace is the workspace that every backend has.
const DefaultWorkspace = "default"

// Config is a backend with its arguments.
type Config struct {
	// Type is the backend's type, or "cloud".
	Type      string
	Arguments Arguments
	// UsesVariables is set where an argument is not a constant, which OpenTofu allows.
	UsesVariables bool
}

// Declared returns the backend that a root's files declare, completed by values of -backend-config.
func Declared(dir string, flags []string) (Config, error) {
	config := Config{Type: "local", Arguments: Arguments{}}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return config, err
	}
	isOverridden := false
	for _, entry := range entries {
		isOverride := source.IsOverrideFile(entry.Name())
		isHCL := source.IsConfigFile(entry.Name()) && filepath.Ext(entry.Name()) != ".json"
		if !isHCL || entry.IsDir() || (isOverridden && !isOverride) {
			continue
		}
		block, err := blockIn(filepath.Join(dir, entry.Name()))
		if err != nil {
			return config, err
		}
		if block != nil {
			config = configOf(block)
			isOverridden = isOverride
		}
	}
	for _, flag := range flags {
		arguments, err := ReadFlag(flag)
		if err != nil {
			return config, err
		}
		maps.Copy(config.Arguments, arguments)
	}
	return config, nil
}

func blockIn(name string) (*hclsyntax.Block, error) {
	content, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	file, err := hcledit.Parse(name, content)
	if err != nil {
		return nil, err
	}
	for _, terraform := range hcledit.Blocks(file.Body, "terraform") {
		for _, block := range terraform.Body.Blocks {
			if block.Type == "backend" || block.Type == "cloud" {
				return block, nil
			}
		}
	}
	return nil, nil
}

func configOf(block *hclsyntax.Block) Config {
	config := Config{Type: block.Type, Arguments: constantsIn(block.Body)}
	if len(block.Labels) > 0 {
		config.Type = block.Labels[0]
	}
	for _, attribute := range block.Body.Attributes {
		config.UsesVariables = config.UsesVariables || len(attribute.Expr.Variables()) > 0
	}
	return config
}

// Initialised reads the backend from the terraform.tfstate that init leaves in .terraform.
func Initialised(content []byte) (Config, bool) {
	var saved struct {
		Backend struct {
			Type   string         `json:"type"`
			Config jsontext.Value `json:"config"`
		} `json:"backend"`
	}
	if json.Unmarshal(content, &saved) != nil {
		return Config{}, false
	}
	arguments, isObject := fromJSON(saved.Backend.Config)
	return Config{Type: saved.Backend.Type, Arguments: arguments}, isObject && saved.Backend.Type != ""
}

// OfRemoteState reads the backend and the workspace from the values of a terraform_remote_state data source.
func OfRemoteState(values []byte) (config Config, workspace string) {
	all, _ := fromJSON(values)
	return Config{Type: all.String("backend"), Arguments: all.Object("config")}, all.String("workspace")
}

// Object returns the members of an argument that is an object, but for those that are null.
func (a Arguments) Object(name string) Arguments {
	members := Arguments{}
	if value, isSet := a[name]; isSet && value.Type().IsObjectType() {
		maps.Copy(members, value.AsValueMap())
	}
	maps.DeleteFunc(members, func(_ string, value cty.Value) bool { return value.IsNull() })
	return members
}

// IsHCP reports whether HCP Terraform, or a server with its API, keeps the state.
func (c Config) IsHCP() bool { return c.Type == "cloud" || c.Type == "remote" }

// IsPartial reports whether an argument is missing without which the state cannot be found.
func (c Config) IsPartial() bool {
	isMissing := func(name string) bool { return c.Arguments.String(name) == "" }
	return !c.UsesVariables && slices.ContainsFunc(catalog.Backends()[c.Type].Required, isMissing)
}

// Place names the state of one workspace. It holds no secret, but differs where only a secret does.
func (c Config) Place(workspace string) string {
	names := catalog.Backends()[c.Type].Place
	if names == nil {
		names = slices.Sorted(maps.Keys(c.Arguments))
	}
	safe, _ := c.Arguments.WithoutSecrets(c.Type, Private)
	words := []string{c.Type}
	for _, name := range names {
		shown := safe.String(name)
		if endpoint := safe.Object(name).String(c.Type); endpoint != "" {
			shown = endpoint
		}
		if secret := c.Arguments.String(name); shown == "" && secret != "" {
			sum := sha256.Sum256([]byte(secret))
			shown = fmt.Sprintf("#%x", sum[:3])
		}
		if shown != "" {
			words = append(words, name+"="+shown)
		}
	}
	if workspace != DefaultWorkspace {
		words = append(words, "workspace="+workspace)
	}
	return strings.Join(words, " ")
}

// Contradicts reports whether two backends differ in their type, or in a text that both set and that is no secret.
func (c Config) Contradicts(other Config, among []string) bool {
	mine, _ := c.Arguments.WithoutSecrets(c.Type, Public)
	theirs, _ := other.Arguments.WithoutSecrets(other.Type, Public)
	return c.Type != other.Type || slices.ContainsFunc(among, func(name string) bool {
		isSetInBoth := mine.String(name) != "" && theirs.String(name) != ""
		return isSetInBoth && mine.String(name) != theirs.String(name)
	})
}
