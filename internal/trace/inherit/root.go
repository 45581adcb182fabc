package inherit

import "github.com/plangate/plangate/internal/addr"

// InRoot lists the configurations that the root module has a block for.
func (x *Index) InRoot() []Config {
	root := x.evaluator.Root()
	var configs []Config
	for _, block := range root.Module.Providers {
		configs = append(configs, x.config(root, block).instances(addr.Every)...)
	}
	return configs
}
