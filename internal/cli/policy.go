package cli

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
)

// gateFlags configure the gate, with the same meaning in every command.
type gateFlags struct {
	custom.Options
	regoVersion string
	settings    string
}

func (f *gateFlags) add(flags *pflag.FlagSet) {
	f.Network, f.Environment = true, true
	flags.StringSliceVarP(&f.Policies, "policy", "p", nil, "folder or file of your own Rego (repeatable)")
	flags.StringSliceVarP(&f.Data, "data", "d", nil, "folder or file of JSON or YAML data for your Rego (repeatable)")
	flags.StringSliceVarP(&f.Namespaces, "namespace", "n", []string{"main"}, "package of your Rego to evaluate; * is a wildcard")
	flags.BoolVar(&f.AllNamespaces, "all-namespaces", false, "evaluate every package of your Rego")
	flags.StringVar(&f.regoVersion, "rego-version", "v1", "syntax of your Rego: v0 or v1")
	flags.StringVar(&f.Capabilities, "capabilities", "", "OPA capabilities file that limits your Rego")
	flags.BoolVar(&f.Strict, "strict", false, "compile your Rego in strict mode")
	flags.BoolVar(&f.BuiltinErrors, "show-builtin-errors", false, "stop at an error in a Rego built-in function")
	flags.DurationVar(&f.Timeout, "timeout", time.Minute, "time limit of your Rego on one plan")
	flags.StringVar(&f.settings, "settings", "", "YAML file of levels, waivers and catalogue additions")
}

// addConftest adds what only the commands that stand in for conftest have.
func (f *gateFlags) addConftest(flags *pflag.FlagSet) {
	flags.StringP(configFlag, "c", "", "conftest.toml, .yaml or .json file of flag values")
	flags.BoolVar(&f.Trace, "trace", false, "print the trace of your Rego")
	addUnsupported(flags)
}

// useWorkingDirectory follows conftest's defaults as far as that is safe. The
// working directory is the code under review, so it cannot configure the gate.
func (f *gateFlags) useWorkingDirectory(flags *pflag.FlagSet) error {
	if len(f.Policies) > 0 {
		return nil
	}
	for _, name := range []string{"conftest.toml", "conftest.yaml", "conftest.yml", "conftest.json"} {
		if _, err := os.Stat(name); err == nil && !flags.Changed(configFlag) {
			return fmt.Errorf("%[1]s is here, and plangate reads it only when told to; pass `-c %[1]s`, or name the policies with -p", name)
		}
	}
	if isPolicyFolder("policy") {
		f.Policies = []string{"policy"}
	}
	return nil
}

// isPolicyFolder is false for a folder of other things, such as IAM policies.
// An empty one counts, since it may be a volume that failed to mount.
func isPolicyFolder(dir string) bool {
	entries, hasRego := 0, false
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		entries, hasRego = entries+1, hasRego || strings.HasSuffix(name, ".rego")
		return err
	})
	return hasRego || err == nil && entries == 1
}

func (f *gateFlags) options() (custom.Options, error) {
	options := f.Options
	var known bool
	if options.RegoVersion, known = map[string]ast.RegoVersion{"v0": ast.RegoV0, "v1": ast.RegoV1}[strings.ToLower(f.regoVersion)]; !known {
		return options, fmt.Errorf("--rego-version is %q; it must be v0 or v1", f.regoVersion)
	}
	return options, nil
}

// policies returns nil when there are none.
func (f *gateFlags) policies(ctx context.Context, flags *pflag.FlagSet) (*custom.Policies, error) {
	options, err := f.options()
	switch {
	case err != nil:
		return nil, err
	case len(f.Policies) > 0:
		return custom.Load(ctx, options)
	}
	for _, name := range []string{"namespace", "data"} {
		if flags.Changed(name) {
			return nil, fmt.Errorf("--%s is given, but there are no policies; name their folder with -p", name)
		}
	}
	return nil, nil
}

func knownRules(policies *custom.Policies) (settings.Known, error) {
	help, err := rules.Help()
	known := settings.Known{Builtin: help}
	if policies != nil {
		known.Custom = policies.Defined()
	}
	return known, err
}

func (f *gateFlags) gate(ctx context.Context, flags *pflag.FlagSet) (*gate.Gate, error) {
	rules.Prepare()
	policies, err := f.policies(ctx, flags)
	g := &gate.Gate{Policies: policies, Settings: &settings.Settings{}}
	if err != nil || !flags.Changed("settings") {
		return g, err
	}
	known, err := knownRules(policies)
	if err == nil {
		g.Settings, err = settings.Load(f.settings, known)
	}
	return g, err
}
