// Package flagfile reads the files in which conftest and Atlantis take the values of flags.
package flagfile

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/text"
)

// Read takes a file for TOML if its name says so, and else for YAML or JSON.
func Read(name string) (values map[string]any, err error) {
	content, err := os.ReadFile(name)
	if err == nil {
		content, err = text.Decode(content)
	}
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Ext(name), ".toml") {
		err = toml.Unmarshal(content, &values)
		return values, err
	}
	err = yaml.Unmarshal(content, &values)
	return values, text.ExplainYAML(err)
}
