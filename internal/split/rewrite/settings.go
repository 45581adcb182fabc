package rewrite

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	stateBackend "github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/hcledit"
)

// Settings maps a backend's arguments to HCL expressions.
type Settings map[string]string

// flagSettings is what the values of a -backend-config flag say.
type flagSettings struct {
	// settings may be written, and withheld names the arguments that may not.
	settings Settings
	withheld []string
	// flags are the values that the manifest may hold.
	flags []string
}

// readFlags reads the values of a flag as terraform init does. KEY=VALUE counts as of the given origin.
func (w *writer) readFlags(flags []string, pairOrigin stateBackend.Origin) (flagSettings, error) {
	read := flagSettings{settings: Settings{}}
	for _, flag := range flags {
		arguments, err := stateBackend.ReadFlag(flag)
		if err != nil {
			return read, err
		}
		origin := pairOrigin
		if stateBackend.IsFile(flag) {
			origin = w.originOf(flag)
			flag = w.repo.FromTop(flag)
		}
		kept, withheld := arguments.WithoutSecrets(w.State.Backend, origin)
		for name, value := range kept {
			read.settings[name] = string(hclwrite.TokensForValue(value).Bytes())
		}
		read.withheld = append(read.withheld, withheld...)
		if stateBackend.IsFile(flag) || len(withheld) == 0 {
			read.flags = append(read.flags, flag)
		}
	}
	return read, nil
}

func (w *writer) originOf(onDisk string) stateBackend.Origin {
	name, err := w.repo.Path(onDisk)
	if err != nil || w.repo.Private(name) {
		return stateBackend.Private
	}
	return stateBackend.Public
}

func (s Settings) object() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		lines = append(lines, name+" = "+s[name])
	}
	return "{\n" + strings.Join(lines, "\n") + "\n}"
}

// constant returns the value of a setting that is a plain string, or nothing.
func (s Settings) constant(name string) string {
	expr, diagnostics := hclsyntax.ParseExpression([]byte(s[name]), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return ""
	}
	return hcledit.Constant(expr)
}
