package catalog

import "sync"

// Backend describes a type of backend. The comments in backends.yaml describe the fields.
type Backend struct {
	Place     []string `yaml:"place"`
	Required  []string `yaml:"required"`
	Location  string   `yaml:"location"`
	Default   string   `yaml:"default"`
	Separator string   `yaml:"separator"`
	Given     []string `yaml:"given"`
	StateName Pattern  `yaml:"state_name"`
	Safe      []string `yaml:"safe"`
	Secret    []string `yaml:"secret"`
}

// Backends returns the embedded backends by type.
var Backends = sync.OnceValue(func() map[string]Backend {
	backends := map[string]Backend{}
	mustDecode("backends", &backends)
	return backends
})
