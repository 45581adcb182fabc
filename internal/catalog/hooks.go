package catalog

import "sync"

// Hooks is what is known of Terragrunt's hooks. policies/catalog/hooks.yaml explains each pattern.
type Hooks struct {
	WritesCode Pattern `yaml:"writes_code"`
	Script     Pattern `yaml:"script"`
}

// BuiltinHooks is read on first use, since few units have a hook.
var BuiltinHooks = sync.OnceValue(func() *Hooks {
	hooks := &Hooks{}
	mustDecode("hooks", hooks)
	return hooks
})
