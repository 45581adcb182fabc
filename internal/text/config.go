package text

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"
)

// ReadConfig reads a file of flag values, in TOML if its name says so, and else in YAML or JSON.
func ReadConfig(name string) (values map[string]any, err error) {
	content, err := os.ReadFile(name)
	if err == nil {
		content, err = Decode(content)
	}
	if err != nil {
		return nil, err
	}
	unmarshal := yaml.Unmarshal
	if strings.EqualFold(filepath.Ext(name), ".toml") {
		unmarshal = toml.Unmarshal
	}
	err = unmarshal(content, &values)
	return values, err
}
